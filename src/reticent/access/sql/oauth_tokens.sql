-- An OAuth token works only while its own key does, and while the key of whoever consented can do all that it can.
CREATE OR REPLACE FUNCTION _is_live_token(t oauth_tokens) RETURNS boolean LANGUAGE sql STABLE
RETURN t.ends_at > _now() AND EXISTS (
    SELECT FROM keys k, keys maker
    WHERE (k.tenant, k.id, maker.tenant, maker.id) = (t.tenant, t.key_id, t.tenant, t.granted_by)
      AND k.revoked_at IS NULL AND maker.revoked_at IS NULL AND coalesce(least(k.expires_at, maker.expires_at) > _now(), true)
      AND t.scopes <@ k.rights AND t.scopes <@ maker.rights AND k.user_id IS NOT NULL
      AND (maker.user_id IS NULL OR maker.user_id = k.user_id)
      AND (maker.agent_id IS NULL OR maker.agent_id = k.agent_id)
      AND (maker.project_id IS NULL OR maker.project_id = k.project_id)
      AND (maker.rate_limit IS NULL OR maker.rate_limit >= k.rate_limit));

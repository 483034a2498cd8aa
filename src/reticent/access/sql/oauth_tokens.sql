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

-- An outside issuer's token is revoked if its user signed in before their tokens were, or if it does not say when. A
-- refreshed token keeps its `auth_time`. The compliance log is the record, since that follows merges and restores.
CREATE OR REPLACE FUNCTION _is_revoked_token(tenant_id text, person text, claims jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    signed_in numeric := (SELECT min(value::numeric) FROM jsonb_each(claims) WHERE key IN ('iat', 'auth_time') AND jsonb_typeof(value) = 'number');
BEGIN
    RETURN EXISTS (
        SELECT FROM compliance_log WHERE tenant = tenant_id AND action = 'user.revoke_tokens'
          AND subject = ANY ((SELECT _pseudonyms_of(tenant_id, 'user', person))::text[]) AND (signed_in > extract(epoch FROM at)) IS NOT TRUE);
END $$;

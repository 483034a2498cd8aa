-- oauth_signing_key --
SELECT sha256(secret || 'oauth client secrets') FROM reticent.hash_secret

-- add_oauth_code --
INSERT INTO reticent.oauth_tokens (digest, tenant, key_id, granted_by, client_id, kind, scopes, ends_at, code_challenge, redirect_uri)
VALUES (%(digest)s, %(tenant)s, %(key)s, %(granted_by)s, %(client_id)s, 'code', %(scopes)s,
        reticent._now() + %(seconds)s * interval '1 second', %(code_challenge)s, %(redirect_uri)s)

-- Exchanges for one grant take turns, whichever process serves them.
-- lock_oauth_grant --
SELECT FROM reticent.keys WHERE tenant = %(tenant)s AND id = %(key)s FOR NO KEY UPDATE

-- is_oauth_token_reused --
SELECT used_at IS NOT NULL AND (kind = 'code' OR used_at < reticent._now() - %(grace)s * interval '1 second')
FROM reticent.oauth_tokens t WHERE digest = %(digest)s AND reticent._is_live_token(t)

-- use_oauth_tokens --
UPDATE reticent.oauth_tokens SET used_at = reticent._now()
WHERE tenant = %(tenant)s AND key_id = %(key)s AND kind <> 'access' AND used_at IS NULL

-- Without `scopes`, it has those of the code or token that it was exchanged for.
-- add_oauth_token --
INSERT INTO reticent.oauth_tokens (digest, tenant, key_id, granted_by, client_id, kind, scopes, ends_at)
SELECT %(digest)s, tenant, key_id, granted_by, client_id, %(kind)s, coalesce(%(scopes)s::text[], scopes),
       reticent._now() + %(seconds)s * interval '1 second'
FROM reticent.oauth_tokens WHERE digest = %(source)s

-- delete_ended_oauth_tokens --
DELETE FROM reticent.oauth_tokens WHERE digest IN (
    SELECT digest FROM reticent.oauth_tokens WHERE tenant = %(tenant)s AND ends_at <= reticent._now() FOR UPDATE SKIP LOCKED)

-- oauth_grants --
SELECT {key} FROM reticent.keys k
WHERE tenant = %(tenant)s AND user_id = reticent._user_named(%(tenant)s, %(user)s) AND EXISTS (
    SELECT FROM reticent.oauth_tokens t WHERE (t.tenant, t.key_id) = (k.tenant, k.id) AND used_at IS NULL AND reticent._is_live_token(t))
ORDER BY created_at DESC, id

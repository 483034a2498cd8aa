-- keys --
SELECT {key} FROM reticent.keys WHERE tenant = %(tenant)s ORDER BY created_at, id

-- key_by_digest --
SELECT tenant, {key} FROM reticent.keys
WHERE digest = %(digest)s AND revoked_at IS NULL AND coalesce(expires_at > reticent._now(), true)

-- create_key --
INSERT INTO reticent.keys (
    tenant, name, digest, login, is_gateway, require_user, rights, user_id, agent_id, project_id, rate_limit, expires_at)
VALUES (%(tenant)s, %(name)s, %(digest)s, %(login)s, %(is_gateway)s, %(require_user)s, %(rights)s, %(user)s, %(agent)s,
        %(project)s, %(rate_limit)s, %(expires_at)s)
RETURNING {key}

-- change_key --
UPDATE reticent.keys SET (rights, user_id, agent_id, project_id, rate_limit, expires_at) =
    (%(rights)s, %(user)s, %(agent)s, %(project)s, %(rate_limit)s, %(expires_at)s)
WHERE tenant = %(tenant)s AND id = %(id)s RETURNING {key}

-- revoke_key --
UPDATE reticent.keys SET revoked_at = coalesce(revoked_at, now()) WHERE tenant = %(tenant)s AND id = %(id)s
RETURNING {key}

-- create_login --
SELECT reticent._create_login(%(login)s, %(verifier)s)

-- drop_login --
SELECT reticent._drop_login(%(login)s)

-- open_to_gateway --
SELECT reticent._open_to_gateway(%(login)s)

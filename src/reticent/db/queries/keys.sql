-- create_key --
INSERT INTO reticent.keys (tenant, name, digest) VALUES (%(tenant)s, %(name)s, %(digest)s)
RETURNING id, name, created_at, revoked_at

-- keys --
SELECT id, name, created_at, revoked_at FROM reticent.keys WHERE tenant = %(tenant)s ORDER BY created_at, id

-- revoke_key --
UPDATE reticent.keys SET revoked_at = coalesce(revoked_at, now()) WHERE tenant = %(tenant)s AND id::text = %(id)s
RETURNING id, name, created_at, revoked_at

-- tenant_of_key --
SELECT tenant FROM reticent.keys WHERE digest = %(digest)s AND revoked_at IS NULL

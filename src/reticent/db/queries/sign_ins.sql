-- add_sign_in --
WITH ended AS (DELETE FROM reticent.sign_ins WHERE tenant = %(tenant)s AND ends_at <= now())
INSERT INTO reticent.sign_ins VALUES (%(digest)s, %(tenant)s, %(key)s, %(is_link)s, now() + %(seconds)s * interval '1 second')

-- use_sign_in_link --
DELETE FROM reticent.sign_ins WHERE digest = %(digest)s AND is_link AND ends_at > now() RETURNING tenant, key_id

-- key_by_sign_in --
SELECT tenant, {key} FROM reticent.keys
WHERE (tenant, id) = (SELECT tenant, key_id FROM reticent.sign_ins WHERE digest = %(digest)s AND NOT is_link AND ends_at > now())
  AND revoked_at IS NULL AND (expires_at <= now()) IS NOT TRUE

-- end_sign_in --
DELETE FROM reticent.sign_ins WHERE digest = %(digest)s

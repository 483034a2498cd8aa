-- redacted_kinds --
SELECT coalesce((SELECT redact_stored FROM reticent.tenant_settings WHERE tenant = %(tenant)s), '{}')

-- set_redacted_kinds --
SELECT reticent._set_redacted_kinds(%(by)s, %(kinds)s::text[], %(adding)s)

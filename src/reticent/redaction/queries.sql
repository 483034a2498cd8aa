-- user_names --
-- With `since`, which an earlier run returned, it reads only the rows that may have been committed after that run.
SELECT pg_snapshot_xmin(pg_current_snapshot())::text, ARRAY(
    SELECT id FROM reticent.users
    WHERE tenant = %(tenant)s AND (%(since)s::text IS NULL OR age(xmin) <= (SELECT age(%(since)s::text::xid8::xid)))
    UNION ALL
    SELECT alias FROM reticent.aliases
    WHERE tenant = %(tenant)s AND (%(since)s::text IS NULL OR age(xmin) <= (SELECT age(%(since)s::text::xid8::xid)))
)

-- redacted_kinds --
SELECT coalesce((SELECT redact_stored FROM reticent.tenant_settings WHERE tenant = %(tenant)s), '{}')

-- set_redacted_kinds --
SELECT reticent._set_redacted_kinds(%(by)s, %(kinds)s::text[], %(adding)s)

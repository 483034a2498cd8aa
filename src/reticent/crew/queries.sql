-- crew_write --
SELECT is_new, is_waiting, entry, {memory}
FROM (SELECT is_new, is_waiting, (memory).* FROM reticent._crew_write(%(scope)s, %(draft)s, %(days)s)) written

-- crew_clear --
SELECT ids::text[], bytes, text_bytes FROM reticent._crew_clear(%(scope)s, %(days)s, %(dry_run)s)

-- crew_dimensions --
SELECT max(dimensions) FROM reticent.models WHERE tenant = %(tenant)s AND active

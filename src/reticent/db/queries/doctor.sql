-- These read the catalogue, since the schema and the debug role may be what is missing.

-- server_state --
SELECT current_setting('server_version_num')::integer, split_part(current_setting('server_version'), ' ', 1),
       current_setting('server_encoding'), current_setting('transaction_read_only')::boolean, pg_database_size(current_database()),
       (SELECT extversion FROM pg_extension WHERE extname = 'vector'),
       (SELECT default_version FROM pg_available_extensions WHERE name = 'vector')

-- Each fault, with the statement that mends it.
-- security_faults --
WITH roles AS (
    SELECT * FROM pg_roles WHERE rolname IN (reticent._scope_role(), reticent._caller_role(), reticent._debug_role())
), tables AS (
    SELECT * FROM pg_class WHERE relnamespace = 'reticent'::regnamespace AND relkind IN ('r', 'p')
)
SELECT format('The table %%I does not force row-level security.', relname),
       format('ALTER TABLE reticent.%%I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', relname)
FROM tables WHERE NOT (relrowsecurity AND relforcerowsecurity)
UNION ALL
SELECT format('The role %%I can bypass the policies or log in.', rolname), format('ALTER ROLE %%I NOSUPERUSER NOBYPASSRLS NOLOGIN', rolname)
FROM roles WHERE rolsuper OR rolbypassrls OR rolcanlogin
UNION ALL
SELECT format('The function %%I does not run as its restricted role.', proname),
       format('ALTER FUNCTION reticent.%%1$I SECURITY DEFINER; ALTER FUNCTION reticent.%%1$I OWNER TO %%2$I', proname, wanted)
FROM pg_proc p, LATERAL (SELECT CASE obj_description(p.oid, 'pg_proc')
    WHEN 'Runs as scope' THEN reticent._scope_role() WHEN 'Runs as debug' THEN reticent._debug_role() END) role (wanted)
WHERE pronamespace = 'reticent'::regnamespace AND wanted IS NOT NULL AND (pg_get_userbyid(proowner) <> wanted OR NOT prosecdef)
UNION ALL
SELECT format('The debug role can change the table %%I.', relname),
       format('REVOKE INSERT, UPDATE, DELETE, TRUNCATE ON reticent.%%I FROM PUBLIC, %%I', relname, rolname)
FROM tables t, roles r WHERE rolname = reticent._debug_role() AND NOT rolsuper
  AND (has_table_privilege(r.oid, t.oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(r.oid, t.oid, 'INSERT, UPDATE'))

-- leaking_tables --
SELECT * FROM reticent._leaking_tables()

-- model_state --
SELECT name, dimensions, active, (SELECT count(*) FROM reticent.unembedded WHERE model = m.id AND due_at <= reticent._now())
FROM reticent.models m WHERE tenant = %(tenant)s ORDER BY active DESC

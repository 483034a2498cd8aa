-- Everything that opens the database further than it should be. An upgrade may add nothing to this list.
WITH own AS (
    SELECT _scope_role()::regrole::oid AS scope, _debug_role()::regrole::oid AS debug
), tables AS (
    SELECT * FROM pg_class WHERE relnamespace = 'reticent'::regnamespace AND relkind IN ('r', 'p', 'S', 'v', 'm')
), routines AS (
    SELECT * FROM pg_proc p WHERE pronamespace = 'reticent'::regnamespace
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
), table_grants AS (
    SELECT relname::text AS name, relowner, given.* FROM tables, aclexplode(relacl) given
    UNION ALL
    SELECT relname || '.' || attname, relowner, given.* FROM tables t JOIN pg_attribute ON attrelid = t.oid, aclexplode(attacl) given
), grants (object, privilege, grantee) AS (
    SELECT name, privilege_type, grantee FROM table_grants, own
    WHERE grantee <> relowner AND NOT (grantee IN (scope, debug) AND privilege_type = 'SELECT')
      -- All that the scope role may write.
      AND NOT (grantee = scope AND (privilege_type, name) IN (
          ('INSERT', 'memories'), ('UPDATE', 'memories.forgotten_at'), ('UPDATE', 'memories.restored_at'), ('UPDATE', 'memories.expires_at'),
          ('USAGE', 'entry_numbers'), ('INSERT', 'links'), ('DELETE', 'links'), ('UPDATE', 'reviews.status')))
    UNION ALL
    SELECT proname, privilege_type, grantee FROM routines, aclexplode(coalesce(proacl, acldefault('f', proowner))), own
    WHERE grantee NOT IN (proowner, scope, debug) AND NOT (
        proname !~ '^(_|upkeep$)' AND pg_get_userbyid(grantee) IN (_caller_role(), 'authenticated', 'service_role'))
    UNION ALL
    SELECT 'the schema', privilege_type, grantee FROM pg_namespace, aclexplode(nspacl)
    WHERE nspname = 'reticent' AND privilege_type = 'CREATE' AND grantee <> nspowner AND pg_get_userbyid(grantee) <> current_user
)
SELECT format('The table %I does not force row-level security.', relname)
FROM tables WHERE relkind <> 'S' AND NOT (relrowsecurity AND relforcerowsecurity)
UNION ALL
SELECT format('The policy %I on %I does not depend on the scope.', polname, relname)
FROM pg_policy p JOIN tables t ON t.oid = polrelid
WHERE polpermissive AND polroles <> ARRAY[relowner] AND NOT EXISTS (
    SELECT FROM pg_depend JOIN routines r ON r.oid = refobjid
    WHERE classid = 'pg_policy'::regclass AND objid = p.oid AND proname IN ('_current_actor', '_readable', '_write_refusal', '_inspector'))
UNION ALL
SELECT format('The definer function %I does not set search_path to "reticent, pg_temp".', proname)
FROM routines WHERE prosecdef AND ('search_path=reticent, pg_temp' = ANY (proconfig)) IS NOT TRUE
UNION ALL
SELECT format('The function %I does not run as its restricted role.', proname)
FROM routines r, own, LATERAL (SELECT CASE obj_description(r.oid, 'pg_proc')
    WHEN 'Runs as scope' THEN scope WHEN 'Runs as debug' THEN debug END) role (wanted)
WHERE wanted IS NOT NULL AND (proowner <> wanted OR NOT prosecdef)
UNION ALL
SELECT format('%s has %s on %s.', CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, privilege, object) FROM grants
UNION ALL
SELECT format('The role %I can bypass the policies or log in.', rolname) FROM pg_roles
WHERE rolname IN (_scope_role(), _caller_role(), _debug_role()) AND (rolsuper OR rolbypassrls OR rolcanlogin)

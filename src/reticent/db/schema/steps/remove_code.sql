-- Removes the editable code, so that migrations can change any table and no outdated routine is left behind.
-- Row-level security stays forced, so the restricted roles read nothing meanwhile. Nothing is dropped with CASCADE.
DO $$
DECLARE
    statement text;
    detail text;
BEGIN
    FOR statement IN
        WITH tables AS (
            SELECT oid, relowner FROM pg_class
            WHERE relnamespace = 'reticent'::regnamespace AND relkind IN ('r', 'p')
        ), routines AS (
            SELECT oid FROM pg_proc p
            WHERE pronamespace = 'reticent'::regnamespace
              AND proname NOT IN ('_scope_role', '_caller_role', '_debug_role')
              AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
              -- Such as _now(), in a column's default.
              AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid = p.oid AND classid = 'pg_attrdef'::regclass)
        ), uses AS (
            SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid IN (SELECT oid FROM routines)
        ), steps (place, statement) AS (
            -- An operator's own policy is for a role of theirs, and uses none of our routines.
            SELECT 1, format('DROP POLICY %I ON %s', polname, polrelid::regclass) FROM pg_policy p
            WHERE polrelid IN (SELECT oid FROM tables) AND (('pg_policy'::regclass, p.oid) IN (SELECT * FROM uses)
                OR polpermissive AND polroles && ARRAY[0, _scope_role()::regrole, _debug_role()::regrole]::oid[])
            UNION ALL
            SELECT 2, format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass) FROM pg_trigger
            WHERE tgrelid IN (SELECT oid FROM tables) AND tgfoid IN (SELECT oid FROM routines) AND tgparentid = 0
            UNION ALL
            SELECT 3, format('REVOKE ALL ON ALL %s IN SCHEMA reticent FROM %I, %I', kind, _scope_role(), _debug_role())
            FROM unnest('{TABLES,SEQUENCES}'::text[]) kind
            UNION ALL
            SELECT 3, format('REVOKE ALL ON FUNCTION _now FROM %I', _debug_role()) WHERE to_regproc('_now') IS NOT NULL
            UNION ALL
            SELECT 4, 'DROP ROUTINE ' || string_agg(oid::regprocedure::text, ', ') FROM routines
            UNION ALL
            SELECT 5, 'DROP TYPE ' || string_agg(t.oid::regtype::text, ', ') FROM pg_type t JOIN pg_class c ON c.oid = typrelid
            WHERE typnamespace = 'reticent'::regnamespace AND relkind = 'c'
              AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid IN (SELECT oid FROM tables) AND atttypid IN (t.oid, t.typarray))
        )
        SELECT steps.statement FROM steps WHERE steps.statement IS NOT NULL ORDER BY place
    LOOP
        EXECUTE statement;
    END LOOP;
EXCEPTION WHEN dependent_objects_still_exist THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RAISE EXCEPTION USING ERRCODE = 'RT004', MESSAGE = format(
        'The upgrade replaces Reticent''s functions, and other objects depend on them: %s. Nothing was changed. Drop those objects, upgrade, and create them again.',
        replace(detail, E'\n', '; '));
END $$;

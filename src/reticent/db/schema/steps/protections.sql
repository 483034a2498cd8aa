-- What an upgrade must keep for as long as the routine or the table has its name. To change whose rights a routine
-- runs with, rename it.
SELECT proname::text AS object, format('The function %I no longer runs as %s.', proname, CASE
    WHEN NOT prosecdef THEN 'its caller' WHEN proowner = _scope_role()::regrole THEN 'the scope role'
    WHEN proowner = _debug_role()::regrole THEN 'the debug role' ELSE 'the owner' END) AS if_lost
FROM pg_proc WHERE pronamespace = 'reticent'::regnamespace
UNION ALL
SELECT relname, CASE WHEN tgname IS NOT NULL THEN format('The table %I has lost its trigger %I.', relname, tgname) END
FROM pg_class c LEFT JOIN pg_trigger ON tgrelid = c.oid AND starts_with(tgname, 'no_') AND tgenabled <> 'D'
WHERE relnamespace = 'reticent'::regnamespace AND relkind IN ('r', 'p')

-- Notes the state that check_security compares with, and who may call the public functions.
DO $$
BEGIN
    PERFORM set_config('reticent.before', jsonb_build_object(
        'weaknesses', ARRAY(:weaknesses),
        'protections', ARRAY(SELECT to_jsonb(p) FROM (:protections) p),
        'callers', ARRAY(
            SELECT jsonb_build_array(proname, grantee::regrole::text) FROM pg_proc, aclexplode(proacl)
            WHERE pronamespace = 'reticent'::regnamespace AND proname !~ '^_' AND grantee NOT IN (0, proowner)
              AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = pg_proc.oid AND deptype = 'e'))
    )::text, true);
END $$;

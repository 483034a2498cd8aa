DELETE FROM keys WHERE is_gateway;
DO $$
DECLARE
    name text;
BEGIN
    FOR name IN SELECT rolname FROM pg_roles WHERE rolname IN ('authenticated', 'service_role') LOOP
        EXECUTE format('REVOKE ALL ON SCHEMA reticent FROM %I', name);
    END LOOP;
END $$;

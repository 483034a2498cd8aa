SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION upkeep, forget, messages, recall, add_document, add_message, remember, _stored;
DROP TYPE hit, memory;
DELETE FROM keys WHERE is_gateway;
DO $$
DECLARE
    name text;
BEGIN
    FOR name IN SELECT rolname FROM pg_roles WHERE rolname IN ('authenticated', 'service_role') LOOP
        EXECUTE format('REVOKE ALL ON SCHEMA reticent FROM %I', name);
    END LOOP;
END $$;

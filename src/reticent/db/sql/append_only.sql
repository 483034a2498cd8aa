-- The triggers that keep the logs append-only, and the monthly partitions of the access log.

CREATE OR REPLACE FUNCTION _is_scratch(tenant text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN tenant ~ '^scratch-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$';

CREATE OR REPLACE FUNCTION _refuse_change() RETURNS trigger LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    -- `reticent eval` leaves nothing behind.
    IF TG_OP = 'DELETE' AND _is_scratch(OLD.tenant) THEN
        RETURN OLD;
    END IF;
    PERFORM _fail('Forbidden', 'The table %I is append-only.', TG_TABLE_NAME::text);
END $$;

-- Makes the partition for this moment's month, and says whether it was missing.
CREATE OR REPLACE FUNCTION _add_log_partition(moment timestamptz) RETURNS boolean
LANGUAGE plpgsql SET search_path = reticent, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' AS $$
DECLARE
    name text := to_char(moment, '"access_log_"YYYY_MM');
    first timestamptz := date_trunc('month', moment);
BEGIN
    -- This is the lock that attaching takes. It holds up no reader or writer.
    LOCK TABLE ONLY access_log IN SHARE UPDATE EXCLUSIVE MODE;
    IF to_regclass('reticent.' || name) IS NOT NULL THEN
        RETURN false;
    END IF;
    EXECUTE format('CREATE TABLE %I (LIKE access_log)', name);
    EXECUTE format('ALTER TABLE %I OWNER TO %s', name, (SELECT relowner::regrole FROM pg_class WHERE oid = 'access_log'::regclass));
    EXECUTE format('CREATE TRIGGER no_truncation BEFORE TRUNCATE ON %I EXECUTE FUNCTION _refuse_change()', name);
    CALL _seal_table(name::regclass);
    EXECUTE format('ALTER TABLE access_log ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)', name, first, first + interval '1 month');
    RETURN true;
END $$;

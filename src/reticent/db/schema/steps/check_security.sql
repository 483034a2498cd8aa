-- Gives the public functions their callers back, and fails if the database is more open than it was.
DO $$
DECLARE
    before CONSTANT jsonb := current_setting('reticent.before');
    caller jsonb;
    problems text;
BEGIN
    FOR caller IN SELECT c FROM jsonb_array_elements(before->'callers') c WHERE to_regproc(c->>0) IS NOT NULL LOOP
        EXECUTE format('GRANT EXECUTE ON FUNCTION %I TO %s', caller->>0, caller->>1);
    END LOOP;
    -- A data migration may have entered a scope.
    PERFORM set_config('reticent.' || name, '', true) FROM unnest('{actor,readable,held,inspector}'::text[]) name;
    WITH kept AS (:protections)
    SELECT string_agg(problem, ' ' ORDER BY problem) INTO problems FROM (
        (:weaknesses)
        EXCEPT SELECT jsonb_array_elements_text(before->'weaknesses')
        UNION
        SELECT if_lost FROM jsonb_to_recordset(before->'protections') had (object text, if_lost text)
        WHERE had.object IN (SELECT object FROM kept) AND NOT EXISTS (SELECT FROM kept WHERE kept.if_lost = had.if_lost)
        UNION
        SELECT format('Outside any scope, the restricted role can read %I.', name) FROM _leaking_tables() name
    ) listed (problem);
    IF problems IS NOT NULL THEN
        PERFORM _fail('Conflict', 'The upgrade would weaken the database''s security, so nothing was changed. %s', problems);
    END IF;
END $$;

-- The job library's queue.

-- The job library's tables hold nothing that lasts, so they are made anew for each of its releases.
CREATE OR REPLACE FUNCTION _drop_job_queue() RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP TABLE IF EXISTS %I CASCADE', relname) FROM pg_class
        WHERE relnamespace = 'reticent'::regnamespace AND relkind = 'r' AND starts_with(relname, 'procrastinate_')
        UNION ALL
        SELECT format('DROP FUNCTION IF EXISTS %I CASCADE', proname) FROM pg_proc
        WHERE pronamespace = 'reticent'::regnamespace AND starts_with(proname, 'procrastinate_')
        UNION ALL
        SELECT format('DROP TYPE IF EXISTS %I CASCADE', typname) FROM pg_type
        WHERE typnamespace = 'reticent'::regnamespace AND starts_with(typname, 'procrastinate_')
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

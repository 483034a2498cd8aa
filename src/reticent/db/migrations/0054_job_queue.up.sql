-- Workers of 0.1.0 installed the queue of the library procrastinate. It held nothing that job_runs does not.
-- Its functions and triggers have gone with the editable code by now.
DO $$
DECLARE
    tables text := (SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
                    WHERE relnamespace = 'reticent'::regnamespace AND relkind = 'r' AND starts_with(relname, 'procrastinate_'));
    enums text := (SELECT string_agg(oid::regtype::text, ', ') FROM pg_type
                   WHERE typnamespace = 'reticent'::regnamespace AND typtype = 'e' AND starts_with(typname, 'procrastinate_'));
BEGIN
    IF tables IS NOT NULL THEN
        EXECUTE 'DROP TABLE ' || tables;
    END IF;
    IF enums IS NOT NULL THEN
        EXECUTE 'DROP TYPE ' || enums;
    END IF;
END $$;

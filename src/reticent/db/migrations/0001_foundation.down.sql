DO $$
DECLARE
    roles text[] := ARRAY[_scope_role(), _caller_role(), _debug_role()];
    restricted text;
BEGIN
    IF EXISTS (SELECT FROM pg_extension WHERE extname = 'vector' AND extnamespace = 'reticent'::regnamespace) THEN
        DROP EXTENSION vector;
    END IF;
    DROP TABLE migrations;
    DROP ROUTINE _caller_role, _debug_role, _scope_role;
    DROP SCHEMA reticent;
    FOREACH restricted IN ARRAY roles LOOP
        BEGIN
            EXECUTE format('DROP ROLE %I', restricted);
        EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN
            NULL;  -- Another database still uses it, or a superuser made it for us.
        END;
    END LOOP;
END $$;

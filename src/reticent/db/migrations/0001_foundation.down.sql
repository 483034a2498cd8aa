SET LOCAL search_path = reticent, pg_temp;

DO $$
DECLARE
    roles text[] := ARRAY[_scope_role(), _caller_role(), _debug_role()];
    restricted text;
BEGIN
    IF _pgvector_schema() = 'reticent' THEN
        DROP EXTENSION vector;
    END IF;
    DROP TABLE migrations;
    DROP ROUTINE _seal, _strangers_in, _seal_table, _run_as_scope, _plan_by_index, _grant_to_scope, _caller_role,
        _debug_role, _scope_role, _pgvector_schema, _now, _fail;
    DROP SCHEMA reticent;
    FOREACH restricted IN ARRAY roles LOOP
        BEGIN
            EXECUTE format('DROP ROLE %I', restricted);
        EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN
            NULL;  -- Another database still uses it, or a superuser made it for us.
        END;
    END LOOP;
END $$;

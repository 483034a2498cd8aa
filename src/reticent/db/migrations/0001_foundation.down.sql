SET LOCAL search_path = reticent, pg_temp;

DO $$
DECLARE
    restricted text := _scope_role();
BEGIN
    IF _pgvector_schema() = 'reticent' THEN
        DROP EXTENSION vector;
    END IF;
    DROP TABLE migrations;
    DROP ROUTINE _seal, _run_as_scope, _plan_by_index, _grant_to_scope, _scope_role, _pgvector_schema, _fail;
    DROP SCHEMA reticent;
    BEGIN
        EXECUTE format('DROP ROLE %I', restricted);
    EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN
        NULL;  -- Another database still uses it, or a superuser made it for us.
    END;
END $$;

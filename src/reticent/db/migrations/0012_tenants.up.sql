-- Removing a whole tenant, as `reticent eval` does with its scratch one.
SET LOCAL search_path = reticent, pg_temp;

CREATE FUNCTION _drop_tenant(tenant_id text) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    its_spaces bigint[];
    name text;
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => true);
    its_spaces := ARRAY(SELECT id FROM spaces WHERE tenant = tenant_id);
    PERFORM _drop_model(id) FROM models WHERE tenant = tenant_id;
    FOREACH name IN ARRAY '{postings,entries,tallies,memories}'::text[] LOOP
        EXECUTE format('DELETE FROM %I WHERE space = ANY ($1)', name) USING its_spaces;
    END LOOP;
    FOREACH name IN ARRAY '{spaces,keys,tags,chats,projects,agents,users}'::text[] LOOP
        EXECUTE format('DELETE FROM %I WHERE tenant = $1', name) USING tenant_id;
    END LOOP;
END $$;

CALL _seal();

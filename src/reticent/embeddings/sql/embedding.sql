-- The queue of texts that wait for vectors, and the move from one embedding model to another.

-- The tenant's model of this name, or the one that has no name yet.
CREATE OR REPLACE FUNCTION _model(tenant_id text, model_name text) RETURNS models
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    model models;
BEGIN
    SELECT * INTO model FROM models WHERE tenant = tenant_id AND (name = model_name OR name IS NULL)
    ORDER BY active LIMIT 1;
    RETURN model;
END $$;

-- The tenant's active model, or null if the caller's model differs. For a bare vector, only the length is checked.
CREATE OR REPLACE FUNCTION _active_model(tenant_id text, model_name text, size integer) RETURNS models
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    model models;
BEGIN
    SELECT * INTO model FROM models WHERE tenant = tenant_id AND active;
    model.id := coalesce(model.id, 0);
    IF model_name IS NULL AND model.dimensions <> size THEN
        PERFORM _fail('InvalidInput', 'The vector has %s numbers, and those of this store''s model%s have %s. Embed it with that model.',
            size::text, coalesce(' (' || model.name || ')', ''), model.dimensions::text);
    END IF;
    RETURN CASE WHEN (model.name <> model_name OR model.dimensions <> size) IS NOT TRUE THEN model END;
END $$;

CREATE OR REPLACE FUNCTION _has_pending_embeddings(model_id integer) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    RETURN EXISTS (SELECT FROM unembedded WHERE model = model_id AND due_at <= _now());
END $$;
CALL _plan_by_index('_has_pending_embeddings');

-- Leases texts that are due, for a minute.
CREATE OR REPLACE FUNCTION _take_unembedded(tenant_id text, model_name text, max_count integer)
RETURNS TABLE (entry bigint, text text, speaker text)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    model_id integer := (_model(tenant_id, model_name)).id;
    taken bigint[] := ARRAY(
        SELECT u.entry FROM unembedded u WHERE u.model = model_id AND u.due_at <= _now()
        ORDER BY u.due_at LIMIT max_count FOR UPDATE SKIP LOCKED);
BEGIN
    PERFORM set_config('synchronous_commit', 'off', true);
    UPDATE unembedded u SET due_at = _now() + interval '1 minute' WHERE u.entry = ANY (taken) AND u.model = model_id;
    RETURN QUERY SELECT m.entry, m.text, m.speaker FROM memories m WHERE m.entry = ANY (taken) ORDER BY m.entry;
END $$;
CALL _plan_by_index('_take_unembedded');

-- `numbers` holds the vectors concatenated, those of one entry together and in order. Returns the count of entries.
CREATE OR REPLACE FUNCTION _store_vectors(tenant_id text, model_name text, model_revision text, size integer, part_of bigint[], numbers real[])
RETURNS integer LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    target models := _model(tenant_id, model_name);
    stored bigint[];
BEGIN
    -- A crash that loses this commit also puts the texts back in the queue.
    PERFORM set_config('synchronous_commit', 'off', true);
    IF target.name IS NULL OR target.dimensions IS NULL THEN
        UPDATE models SET name = model_name, dimensions = size
        WHERE id = target.id AND coalesce(dimensions, size) = size AND coalesce(name, model_name) IS NOT DISTINCT FROM model_name;
        target := _model(tenant_id, model_name);
    END IF;
    -- Release the leases for other models, whose vectors this writer will not make.
    UPDATE unembedded SET due_at = _now()
    WHERE entry = ANY (part_of) AND model IS DISTINCT FROM target.id AND due_at > _now();
    IF target.id IS NULL THEN
        RETURN 0;  -- The store has moved to another model.
    ELSIF target.dimensions <> size THEN
        PERFORM _fail('Conflict', 'The embedder %L now gives %s dimensions, and this store''s vectors have %s. Run: reticent reembed',
            model_name, size::text, target.dimensions::text);
    END IF;
    IF target.revision IS NULL AND model_revision IS NOT NULL THEN
        UPDATE models SET revision = model_revision WHERE id = target.id AND revision IS NULL;
    END IF;
    -- Wait for any transaction that is moving or forgetting one of these memories.
    PERFORM FROM memories WHERE entry = ANY (part_of) FOR SHARE;
    WITH done AS (DELETE FROM unembedded WHERE entry = ANY (part_of) AND model = target.id RETURNING entry)
    SELECT array_agg(entry) INTO stored FROM done;
    INSERT INTO vectors (entry, space, model, part, embedding)
    SELECT p.entry, (SELECT space FROM entries WHERE entry = p.entry), target.id,
           p.position - array_position(part_of, p.entry), _halfvec(numbers[(p.position - 1) * size + 1:p.position * size])
    FROM unnest(part_of) WITH ORDINALITY p (entry, position) WHERE p.entry = ANY (stored);
    PERFORM _tie_answers(tenant_id, stored, are_new => false);
    RETURN coalesce(cardinality(stored), 0);
END $$;
CALL _plan_by_index('_store_vectors');

-- Copies to each new entry the vectors of an original with the same text, and takes the new one off the queue.
CREATE OR REPLACE FUNCTION _reuse_vectors(new_entries bigint[], originals bigint[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    WITH served AS (
        DELETE FROM unembedded u USING unnest(new_entries, originals) pair (entry, original)
        WHERE u.entry = pair.entry AND EXISTS (SELECT FROM vectors WHERE entry = original AND model = u.model)
        RETURNING u.entry, u.model, original
    )
    INSERT INTO vectors (entry, space, model, part, embedding)
    SELECT served.entry, (SELECT space FROM entries WHERE entry = served.entry), v.model, v.part, v.embedding
    FROM served, LATERAL (SELECT * FROM vectors WHERE entry = original AND model = served.model OFFSET 0) v;
END $$;
CALL _plan_by_index('_reuse_vectors');

CREATE OR REPLACE FUNCTION _drop_model(model_id integer) RETURNS void LANGUAGE sql
BEGIN ATOMIC
    DELETE FROM unembedded WHERE model = model_id;
    DELETE FROM vectors
    WHERE model = model_id AND space = ANY ((SELECT _indexed_spaces(tenant) FROM models WHERE id = model_id)::bigint[]);
    DELETE FROM models WHERE id = model_id;
END;

-- Queues every memory for the new model, unless the move has begun.
CREATE OR REPLACE FUNCTION _begin_reembed(tenant_id text, model_name text, size integer) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    target integer;
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => true);
    PERFORM _drop_model(id) FROM models
    WHERE tenant = tenant_id AND NOT active AND (name, dimensions) <> (model_name, size);
    UPDATE models SET name = model_name, dimensions = size WHERE tenant = tenant_id AND dimensions IS NULL;
    SELECT id INTO target FROM models WHERE tenant = tenant_id AND (name, dimensions) = (model_name, size);
    IF NOT FOUND THEN
        INSERT INTO models (tenant, active, name, dimensions)
        VALUES (tenant_id, NOT EXISTS (SELECT FROM models WHERE tenant = tenant_id), model_name, size)
        RETURNING id INTO target;
        INSERT INTO unembedded
        SELECT entry, target, _now() FROM entries WHERE space = ANY (_indexed_spaces(tenant_id));
    END IF;
END $$;

-- Like _begin_reembed, unless someone has chosen a model since the move was found due. Returns whether it goes ahead.
CREATE OR REPLACE FUNCTION _begin_language_move(tenant_id text, model_name text, size integer, usual_unrelated real, usual_related real)
RETURNS boolean LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => true);
    IF EXISTS (SELECT FROM models WHERE tenant = tenant_id AND CASE WHEN active THEN chosen_by IS NOT NULL ELSE chosen_by IS DISTINCT FROM 'language' END) THEN
        RETURN false;
    END IF;
    PERFORM _begin_reembed(tenant_id, model_name, size);
    UPDATE models SET chosen_by = 'language', unrelated = usual_unrelated, related = usual_related WHERE tenant = tenant_id AND name = model_name;
    RETURN true;
END $$;

-- Keeps the tenant from moving to another model by itself, and abandons such a move if it has begun.
CREATE OR REPLACE FUNCTION _keep_model(tenant_id text, reason text) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM models WHERE tenant = tenant_id AND active AND chosen_by IN (reason, 'vectors', 'language')) THEN
        INSERT INTO models (tenant, active, chosen_by) VALUES (tenant_id, true, reason)
        ON CONFLICT (tenant, active) DO UPDATE SET chosen_by = reason;
        PERFORM _drop_model(id) FROM models WHERE tenant = tenant_id AND NOT active AND chosen_by = 'language';
    END IF;
END $$;

-- Switches to the new model if its queue is empty, and returns whether the move is complete.
CREATE OR REPLACE FUNCTION _finish_reembed(tenant_id text, model_name text) RETURNS boolean
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    target models;
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => true);
    target := _model(tenant_id, model_name);
    IF target.id IS NULL THEN
        PERFORM _fail('Conflict', 'A later reembed chose another model than %L. Let that one finish.', model_name);
    ELSIF EXISTS (SELECT FROM unembedded WHERE model = target.id) THEN
        RETURN false;
    ELSIF NOT target.active THEN
        PERFORM _drop_model(id) FROM models WHERE tenant = tenant_id AND active;
        UPDATE models SET active = true WHERE id = target.id;
    END IF;
    RETURN true;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _active_model, _has_pending_embeddings, _reuse_vectors');

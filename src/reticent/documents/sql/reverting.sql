-- Going back to the version of a document that the current one replaced. Its own chunks become current again, so they keep
-- their owner, and what was forgotten or erased of them stays so.

-- The chunks of the current version that this one is part of, if the scope may change them.
CREATE OR REPLACE FUNCTION _chunks_with(chunk_id uuid) RETURNS SETOF memories LANGUAGE plpgsql STABLE AS $$
DECLARE
    a _actor := _current_actor();
BEGIN
    RETURN QUERY
    SELECT c.* FROM memories m JOIN memories c USING (tenant, line, document, thread)
    WHERE m.id = chunk_id AND tenant = a.tenant AND m.replaced_at IS NULL AND m.valid_until IS NULL AND m.hidden_from > _now()
      AND m.branch IS NULL AND a.branch IS NULL AND _may_change(m, a, _readable()) AND c.branch IS NULL AND c.replaced_at IS NULL;
END $$;

-- The chunks that this version replaced last, hidden ones too.
CREATE OR REPLACE FUNCTION _replaced_chunks(chunk_id uuid) RETURNS SETOF memories LANGUAGE plpgsql STABLE AS $$
DECLARE
    successors uuid[] := ARRAY(SELECT id FROM _chunks_with(chunk_id));
BEGIN
    RETURN QUERY
    SELECT (c).* FROM (
        SELECT c, rank() OVER (ORDER BY e.known_at DESC) AS place
        FROM memories m JOIN memories c USING (tenant, line, document), unnest(c.endings) e
        WHERE m.id = successors[1] AND tenant = (_current_actor()).tenant AND m.replaced_at IS NULL
          AND c.branch IS NULL AND c.replaced_at IS NULL AND e.branch IS NULL AND e.successor IN (SELECT unnest(successors))
          AND c.thread <> m.thread) ended
    WHERE place = 1;
END $$;

-- When the version that the scope may go back to was stored, and how many chunks each of the two has. No row if there is none.
CREATE OR REPLACE FUNCTION _replaced_version(scope jsonb, chunk_id uuid) RETURNS TABLE (stored_at timestamptz, chunks bigint, current_chunks bigint)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope || '{"projects": "*", "chats": "*"}');
    a _actor := _current_actor();
BEGIN
    RETURN QUERY
    SELECT min(c.arrived_at), count(*), (SELECT count(*) FROM _chunks_with(chunk_id) WHERE hidden_from > _now() AND valid_until IS NULL)
    FROM _replaced_chunks(chunk_id) c WHERE c.hidden_from > _now() HAVING bool_and(_may_change(c, a, readable));
END $$;

-- Returns the ids of the chunks that are current again. Calling it for one of those goes forward again.
CREATE OR REPLACE FUNCTION _revert_document(scope jsonb, chunk_id uuid) RETURNS uuid[] LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter := _enter_to_change(scope);
    tenant_id text := scope->>'tenant';
    current memories[];
    current_ids uuid[];
    earlier memories[];
    first memories;
    shown memories;
    freed uuid[];
BEGIN
    PERFORM _lock_keys(tenant_id, ARRAY[document]) FROM memories WHERE id = chunk_id AND tenant = tenant_id AND replaced_at IS NULL AND document IS NOT NULL;
    IF NOT EXISTS (SELECT FROM _replaced_version(scope, chunk_id)) THEN
        PERFORM _fail('Conflict', 'This is not a document''s current version, or it has no other version that you may bring back. Open it from the list of documents.');
    END IF;
    SELECT array_agg(c), array_agg(c.id) INTO current, current_ids FROM _chunks_with(chunk_id) c;
    SELECT * INTO shown FROM unnest(current) WHERE id = chunk_id;
    earlier := ARRAY(SELECT c FROM _replaced_chunks(chunk_id) c ORDER BY arrived_at);
    SELECT * INTO first FROM unnest(earlier) WHERE hidden_from > _now() LIMIT 1;
    IF EXISTS (SELECT FROM _current_chunks(first, f) WHERE thread <> shown.thread AND space = ANY (_readable())) THEN
        PERFORM _fail('Conflict', 'Another document is called %L now, so the earlier version cannot come back. Forget that one first.', first.document);
    END IF;

    PERFORM _set_endings(c, ARRAY(SELECT e FROM unnest(c.endings) e WHERE e.branch IS NOT NULL OR e.successor <> ALL (current_ids))) FROM unnest(earlier) c;
    -- A version for fewer readers had narrowed those before it.
    WITH changed AS (
        UPDATE memories SET derived_from = ARRAY(SELECT source_id FROM unnest(derived_from) source_id WHERE source_id <> ALL (current_ids))
        WHERE line = first.line AND document = first.document AND tenant = tenant_id AND derived_from && current_ids RETURNING id)
    SELECT coalesce(array_agg(id), '{}') INTO freed FROM changed;
    PERFORM _resettle(tenant_id, freed);
    SELECT * INTO first FROM memories WHERE entry = first.entry;
    PERFORM set_config('reticent.held', ARRAY[first.id]::text, true);
    PERFORM _fail('Forbidden', '%s', refusal) FROM _write_refusal(first) refusal WHERE refusal IS NOT NULL;
    PERFORM set_config('reticent.held', '', true);
    PERFORM _log_widening(scope, shown, first) WHERE _is_wider(first, shown);

    first.recorded_at := greatest(_now(), shown.recorded_at + interval '1 microsecond');
    PERFORM _end_chunks(ARRAY(SELECT entry FROM unnest(current)), first, f);
    PERFORM _record_event('reverted', first, shown.entry, first.recorded_at);
    PERFORM _check_quota(tenant_id, first.agent_id) WHERE first.agent_id IS NOT NULL;
    RETURN ARRAY(SELECT id FROM unnest(earlier) WHERE hidden_from > _now());
END $$;

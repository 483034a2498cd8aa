-- Undoing the narrowing of an import, one step at a time.

-- If this changes by other means, as when two chats are merged, the saved readers no longer fit the version.
CREATE OR REPLACE FUNCTION _narrowing_outcome(m memories) RETURNS bigint LANGUAGE sql STABLE
RETURN hashtextextended(jsonb_build_array(m.visibility, cardinality(m.tags), m.chat_id)::text, 0);

CREATE OR REPLACE FUNCTION _before_narrowing(m memories, n narrowings) RETURNS memories LANGUAGE plpgsql STABLE AS $$
BEGIN
    -- A legal hold on the owner keeps covering what they took over.
    m.user_id := CASE WHEN n.had_owner OR _legal_hold_on(m) IS NOT NULL THEN m.user_id END;
    m.visibility := n.visibility;
    m.audience := n.audience;
    m.period := n.period;
    m.tags := m.tags[:n.tag_count];
    RETURN m;
END $$;

-- The imported memories whose last change was a narrowing, and which the scope may change. After a revision, the text
-- may be meant for the fewer readers.
CREATE OR REPLACE FUNCTION _narrowed_members(import uuid) RETURNS TABLE (import_id uuid, version memories, saved narrowings)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    a _actor := _current_actor();
    readable bigint[] := _readable();
BEGIN
    RETURN QUERY
    SELECT (member).import_id, latest, newest.n FROM _forgettable_members(import),
        LATERAL (SELECT n FROM narrowings n WHERE n.entry = (latest).entry ORDER BY n.number DESC LIMIT 1) newest
    WHERE (newest.n).outcome = _narrowing_outcome(latest) AND (a.user_id IS NULL OR _may_change(latest, a, readable));
END $$;

CREATE OR REPLACE FUNCTION _narrowed_imports(scope jsonb) RETURNS SETOF text LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _enter(scope || '{"for_owner": true, "projects": "*", "chats": "*"}');
    RETURN QUERY SELECT DISTINCT import_id::text FROM _narrowed_members(NULL);
END $$;

-- Undoes an import's last narrowing. `left_narrow` counts the memories of that step which have changed since.
CREATE OR REPLACE FUNCTION _undo_narrowing(scope jsonb, import uuid, OUT ids uuid[], OUT left_narrow integer)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    tenant_id text := scope->>'tenant';
    last_step uuid;
    one record;
    wide memories;
    refusal text;
BEGIN
    PERFORM _lock_import(scope, import);
    SELECT (saved).step INTO last_step FROM _narrowed_members(import) ORDER BY (saved).number DESC LIMIT 1;
    IF NOT FOUND THEN
        PERFORM _fail('Conflict', 'This import has no narrowing that you can undo. To share a memory more widely, revise it.');
    END IF;
    ids := '{}';
    FOR one IN SELECT * FROM _narrowed_members(import) WHERE (saved).step = last_step LOOP
        wide := _before_narrowing(one.version, one.saved);
        refusal := _narrowing_refusal(one.version, wide);
        IF refusal IS NOT NULL THEN
            PERFORM _fail('Forbidden', '%s', refusal);
        END IF;
        ids := ids || wide.id;
    END LOOP;
    WITH undone AS (
        DELETE FROM narrowings n USING memories v
        WHERE v.id IN (SELECT unnest(ids)) AND v.tenant = tenant_id AND (n.entry, n.step) = (v.entry, last_step) RETURNING n)
    UPDATE memories m SET (visibility, audience, period, tags, user_id) = (
        SELECT b.visibility, b.audience, b.period, b.tags, b.user_id FROM _before_narrowing(m, undone.n) b)
    FROM undone WHERE m.entry = (undone.n).entry AND (undone.n).outcome = _narrowing_outcome(m);
    PERFORM _set_replay_marks(tenant_id, id) FROM memories
    WHERE id IN (SELECT unnest(ids)) AND tenant = tenant_id AND replaced_at IS NULL AND forgotten_at IS NOT NULL;
    SELECT count(*) INTO left_narrow FROM _forgettable_members(import) JOIN narrowings n ON (n.entry, n.step) = ((member).entry, last_step);
    PERFORM _attest(
        jsonb_build_object('tenant', tenant_id, 'credential', coalesce(scope->>'credential', scope->>'credential_id', 'database'), 'user', (_current_actor()).user_id),
        'memory.widen', jsonb_build_object('reference', import, 'memory_ids', array_to_string(ids, ','), 'details', '{"undoes": "narrowing"}'::jsonb));
    PERFORM _refresh_after_move(tenant_id, ids[at:at + 499]) FROM generate_series(1, cardinality(ids), 500) at;
END $$;

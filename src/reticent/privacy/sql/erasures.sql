-- An erasure request, from its preview to its execution. The execution hides the data, and can be undone until the purge.

CREATE OR REPLACE FUNCTION _takes_all(e erasures) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN num_nonnulls(e.types, e.before, e.confidence_below) = 0;

CREATE OR REPLACE FUNCTION _names_of(e erasures) RETURNS text[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT alias FROM aliases WHERE tenant = e.tenant AND user_id = e.subject AND e.subject_kind = 'user') || e.subject;

-- Records in `erased` the subject's matching memories, and all that was derived from them. The subject's memories are chosen only
-- once, at the execution, so what the subject writes later is kept.
CREATE OR REPLACE FUNCTION _find_erased(e erasures) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    level uuid[] := ARRAY(
        SELECT DISTINCT id FROM _versions_of(e.tenant, e.subject_kind, e.subject) m
        WHERE _takes_all(e) AND (e.status IN ('executed', 'purging')) IS NOT TRUE
           OR e.executed_at IS NULL AND replaced_at IS NULL AND (e.types IS NULL OR type = ANY (e.types))
          AND (e.before IS NULL OR least(valid_from, recorded_at) < e.before)
          AND (e.confidence_below IS NULL OR (_age_of(m)).confidence < e.confidence_below)
        -- Answers whose purged sources were in the subject's spaces.
        UNION SELECT id FROM memories WHERE _takes_all(e) AND tenant = e.tenant AND source_spaces <> '{}' AND source_spaces && ARRAY(
            SELECT id FROM spaces s WHERE tenant = e.tenant AND to_jsonb(s)->>(e.subject_kind || '_id') = e.subject)
        UNION SELECT id FROM erased WHERE erasure = e.id AND is_whole AND stage <> 'purged');
    batch uuid[];
    next_level uuid[];
BEGIN
    PERFORM _tie_replies_to(e.tenant, level);
    WHILE level <> '{}' LOOP
        INSERT INTO erased AS x SELECT e.id, entry, id, space, thread, _belongs_to(m, e.subject_kind, e.subject), true
        FROM memories m WHERE id IN (SELECT unnest(level)) AND tenant = e.tenant
        ON CONFLICT (erasure, entry) DO UPDATE SET is_whole = true WHERE NOT x.is_whole;
        next_level := '{}';
        FOR at IN 1..cardinality(level) BY 200 LOOP
            batch := level[at:at + 199];
            WITH dependent AS (
                INSERT INTO erased SELECT e.id, entry, id, space, thread, _belongs_to(m, e.subject_kind, e.subject), false
                FROM memories m WHERE id = ANY (_derived_from(e.tenant, batch)) AND tenant = e.tenant
                  AND ((derived_from || tied_to) && batch OR forked_from = ANY (batch))
                ON CONFLICT DO NOTHING RETURNING entry)
            SELECT next_level || array_agg(id) INTO next_level FROM dependent JOIN memories USING (entry) WHERE replaced_at IS NULL;
        END LOOP;
        level := next_level;
    END LOOP;
END $$;

-- Records all that the erasure covers, and removes a user's revisions from other people's memories.
CREATE OR REPLACE FUNCTION _select_erased(e erasures) RETURNS erasures LANGUAGE plpgsql AS $$
BEGIN
    IF e.subject_kind = 'user' AND _takes_all(e) THEN
        PERFORM _take_revisions(e);
    END IF;
    PERFORM _find_erased(e);
    RETURN _counted(e);
END $$;

-- For a full erasure, counts the memories that the subject has written or revised since the execution.
CREATE OR REPLACE FUNCTION _written_since(e erasures) RETURNS integer LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN (
        SELECT count(DISTINCT id) FROM (
            SELECT id, entry FROM _versions_of(e.tenant, e.subject_kind, e.subject)
            UNION ALL
            SELECT id, entry FROM revisers r JOIN memories m USING (entry)
            WHERE e.subject_kind = 'user' AND r.tenant = e.tenant AND r.user_id = e.subject AND m.recorded_at > e.executed_at
        ) written WHERE _takes_all(e) AND NOT EXISTS (SELECT FROM erased WHERE erasure = e.id AND entry = written.entry));
END $$;

CREATE OR REPLACE FUNCTION _has_written_since(e erasures) RETURNS boolean LANGUAGE sql STABLE RETURN _written_since(e) > 0;

CREATE OR REPLACE FUNCTION _counted(e erasures) RETURNS erasures LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT count(*) FILTER (WHERE is_own), count(*) FILTER (WHERE NOT is_own) INTO e.memories, e.derived
    FROM (SELECT bool_or(is_own) FROM erased WHERE erasure = e.id GROUP BY id) each (is_own);
    e.revisions := greatest(e.revisions, (SELECT count(*) FROM erased_revisions WHERE erasure = e.id AND is_own));
    RETURN e;
END $$;

-- Returns a legal hold on the subject, or on any memory that the erasure deletes or changes.
CREATE OR REPLACE FUNCTION _blocking_hold(e erasures) RETURNS uuid LANGUAGE sql STABLE
RETURN coalesce(
    (SELECT id FROM holds WHERE (tenant, subject_kind, subject) = (e.tenant, e.subject_kind, e.subject) LIMIT 1),
    (SELECT _legal_hold_on(m) FROM erased x JOIN memories m USING (entry)
     WHERE x.erasure = e.id AND EXISTS (SELECT FROM holds WHERE tenant = e.tenant) AND _legal_hold_on(m) IS NOT NULL LIMIT 1),
    (SELECT _legal_hold_on(m) FROM erased_revisions r JOIN memories m USING (entry) WHERE r.erasure = e.id AND _legal_hold_on(m) IS NOT NULL LIMIT 1));

CREATE OR REPLACE FUNCTION _new_erasure(caller jsonb, selection jsonb) RETURNS erasures LANGUAGE plpgsql AS $$
DECLARE
    e erasures := jsonb_populate_record(NULL::erasures, selection);
BEGIN
    e.tenant := caller->>'tenant';
    e.id := gen_random_uuid();
    e.subject := _resolve_subject(e.tenant, e.subject_kind, e.subject);
    e.before := _now() - (selection->'older_than_days')::float8 * interval '24 hours';
    RETURN e;
END $$;

-- Call it in a transaction that is rolled back.
CREATE OR REPLACE FUNCTION _preview_erasure(caller jsonb, selection jsonb, with_mentions boolean,
                                 OUT memories integer, OUT derived integer, OUT tables jsonb, OUT mentions uuid[], OUT hold uuid,
                                 OUT revisions integer, OUT stranger_chats text[])
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    e erasures := _new_erasure(caller, selection);
BEGIN
    e := _select_erased(e);
    revisions := e.revisions;
    memories := e.memories;
    derived := e.derived;
    tables := _traces(e);
    mentions := CASE WHEN with_mentions THEN _mentions(e) END;
    hold := _blocking_hold(e);
    stranger_chats := _stranger_chats(e);
END $$;

-- Adds a row to the compliance log. An execution's row has what is needed to replay it after a backup is restored: the memories'
-- ids, and every pseudonym of a merged subject.
CREATE OR REPLACE FUNCTION _attest_erasure(caller jsonb, verb text, e erasures) RETURNS erasures LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _attest(caller, 'erasure.' || verb, jsonb_build_object(
        'pseudonym', e.pseudonym, 'reference', e.id, 'framework', e.framework,
        'memory_ids', (SELECT string_agg(DISTINCT id::text, ',') FROM erased WHERE verb = 'execute' AND erasure = e.id AND is_whole),
        'details', jsonb_strip_nulls(jsonb_build_object(
            'whole', _takes_all(e), 'memories', e.memories, 'derived', e.derived,
            'also', (SELECT jsonb_agg(known ORDER BY known) FROM unnest(_names_of(e)) name, unnest(_pseudonyms_of(e.tenant, e.subject_kind, name)) known
                     WHERE verb = 'execute' AND known <> e.pseudonym)))));
    RETURN e;
END $$;

CREATE OR REPLACE FUNCTION _request_erasure(caller jsonb, selection jsonb, days integer) RETURNS erasures
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    e erasures;
BEGIN
    -- With this lock, a concurrent merge or purge of the subject has either ended, or will see the request.
    PERFORM _lock_tenant(caller->>'tenant', alone => false);
    e := _new_erasure(caller, selection);
    INSERT INTO erasures (tenant, id, subject_kind, subject, pseudonym, reason, legal_basis, framework, types, before,
                          confidence_below, requested_by, requester, due_at, other_names)
    VALUES (e.tenant, e.id, e.subject_kind, e.subject, _pseudonym(e.tenant, e.subject_kind, e.subject), e.reason, e.legal_basis,
            e.framework, e.types, e.before, e.confidence_below, caller->>'credential', _pseudonym(e.tenant, 'user', caller->>'user'),
            _now() + days * interval '24 hours', e.other_names)
    RETURNING * INTO e;
    RETURN _attest_erasure(caller, 'request', e);
END $$;

-- Locks a request, which must have one of these statuses.
CREATE OR REPLACE FUNCTION _lock_erasure(verb text, caller jsonb, erasure_id uuid, VARIADIC statuses text[]) RETURNS erasures LANGUAGE plpgsql AS $$
DECLARE
    e erasures;
BEGIN
    SELECT * INTO e FROM erasures WHERE tenant = caller->>'tenant' AND id = erasure_id FOR UPDATE;
    IF NOT FOUND THEN
        PERFORM _fail('NotFound', 'There is no erasure %L. List the erasures to find its id.', erasure_id::text);
    ELSIF e.status <> ALL (statuses) THEN
        PERFORM _fail('Conflict', 'This erasure is %s, and only one that is %s can be %s.', e.status, statuses[1], verb);
    END IF;
    RETURN e;
END $$;

-- `self_approval` is for the database's own credentials, which could bypass the two-person rule anyway.
CREATE OR REPLACE FUNCTION _decide_erasure(caller jsonb, erasure_id uuid, approve boolean, self_approval boolean) RETURNS erasures
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    e erasures := CASE WHEN approve THEN _lock_erasure('approved', caller, erasure_id, 'requested')
                       ELSE _lock_erasure('rejected', caller, erasure_id, 'requested', 'approved') END;
BEGIN
    IF approve AND NOT self_approval AND (e.requested_by = caller->>'credential' OR e.requester = ANY (_pseudonyms_of(e.tenant, 'user', caller->>'user'))) THEN
        PERFORM _fail('Forbidden', 'Whoever requested an erasure cannot approve it. Use a second credential with the right compliance.');
    END IF;
    UPDATE erasures SET status = CASE WHEN approve THEN 'approved' ELSE 'rejected' END, decided_at = _now(), decided_by = caller->>'credential'
    WHERE tenant = e.tenant AND id = e.id RETURNING * INTO e;
    RETURN _attest_erasure(caller, CASE WHEN approve THEN 'approve' ELSE 'reject' END, e);
END $$;

-- Hides the recorded memories in one step, however many there are. The index is cleared afterwards, in batches.
CREATE OR REPLACE FUNCTION _hide_erased(e erasures) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    versions bigint[] := ARRAY(SELECT entry FROM erased WHERE erasure = e.id AND stage = 'found');
BEGIN
    UPDATE memories SET erased_at = coalesce(erased_at, _now()), hidden_from = '-infinity' WHERE entry = ANY (versions);
    UPDATE entries SET live_until = '-infinity' WHERE entry = ANY (versions);
    -- No scope can read space 0. Restoring the erasure moves the events back.
    UPDATE events SET space = 0 WHERE entry = ANY (versions);
    DELETE FROM unembedded WHERE entry = ANY (versions);
    UPDATE erased SET stage = 'hidden' WHERE erasure = e.id AND stage = 'found';
    DELETE FROM exports WHERE (tenant, subject_kind, subject) = (e.tenant, e.subject_kind, e.subject);
END $$;

CREATE OR REPLACE FUNCTION _execute_erasure(caller jsonb, erasure_id uuid, immediately boolean) RETURNS erasures
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    e erasures;
BEGIN
    PERFORM _lock_tenant(caller->>'tenant', alone => true);
    e := _lock_erasure('executed', caller, erasure_id, VARIADIC CASE WHEN immediately THEN '{approved,executed,purging}' ELSE '{approved}' END::text[]);
    IF e.status = 'approved' THEN
        e := _select_erased(e);
        IF e.subject_kind = 'user' AND _takes_all(e) THEN
            e.goal := (SELECT goal FROM users WHERE tenant = e.tenant AND id = e.subject);
            UPDATE users SET goal = NULL WHERE tenant = e.tenant AND id = e.subject;
        END IF;
        UPDATE erasures SET (status, executed_at, purge_at, memories, derived, revisions, goal, mentions, found, stranger_chats) =
            ('executed', _now(), _now() + interval '720 hours', e.memories, e.derived, e.revisions, e.goal, _mentions(e), _traces(e), _stranger_chats(e))
        WHERE tenant = e.tenant AND id = e.id RETURNING * INTO e;
        PERFORM _hide_erased(e);
        PERFORM _attest_erasure(caller, 'execute', e);
    END IF;
    IF immediately THEN
        PERFORM _refuse_for_hold(_blocking_hold(e));
        UPDATE erasures SET purge_at = least(purge_at, _now()) WHERE tenant = e.tenant AND id = e.id RETURNING * INTO e;
    END IF;
    RETURN e;
END $$;

-- Removes a batch from the index, and returns whether there was one.
CREATE OR REPLACE FUNCTION _unindex_erased(tenant_id text, erasure_id uuid) RETURNS boolean LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    ids uuid[];
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => false);
    PERFORM FROM erasures WHERE tenant = tenant_id AND id = erasure_id FOR UPDATE;
    WITH batch AS (
        UPDATE erased SET stage = 'unindexed' WHERE erasure = erasure_id AND entry = ANY (ARRAY(
            SELECT entry FROM erased WHERE erasure = erasure_id AND stage = 'hidden' LIMIT 500))
        RETURNING id)
    SELECT coalesce(array_agg(DISTINCT id), '{}') INTO ids FROM batch;
    PERFORM _reindex(tenant_id, ids, _now());
    RETURN ids <> '{}';
END $$;
CALL _plan_by_index('_unindex_erased');

-- Other people's sessions whose summary was erased, in the same form as the consolidation job lists sessions.
CREATE OR REPLACE FUNCTION _summaries_to_rebuild(erasure_id uuid) RETURNS TABLE (thread bigint, space bigint, is_running boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT m.thread, m.space, max(m.valid_from) >= _now() - interval '720 hours' FROM memories m
    WHERE (m.thread, m.space) IN (
        SELECT s.thread, s.space FROM erased x JOIN memories s USING (entry)
        WHERE x.erasure = erasure_id AND s.kind = 'summary' AND s.forgotten_at IS NULL)
      AND m.replaced_at IS NULL AND m.hidden_from > _now()
    GROUP BY m.thread, m.space HAVING bool_and(m.kind = 'message');
END;

CREATE OR REPLACE FUNCTION _restore_erasure(caller jsonb, erasure_id uuid) RETURNS erasures LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    e erasures;
    ids uuid[];
BEGIN
    PERFORM _lock_tenant(caller->>'tenant', alone => true);
    e := _lock_erasure('restored', caller, erasure_id, 'executed');
    IF e.purge_at <= _now() AND _blocking_hold(e) IS NULL THEN
        PERFORM _fail('Conflict', 'This erasure can no longer be restored: its purge is due.');
    END IF;
    -- Delete the summaries that were rebuilt without the subject, since the original ones come back.
    PERFORM _purge(e.tenant, ARRAY(
        SELECT m.id FROM erased x JOIN memories s USING (entry) JOIN memories m ON (m.thread, m.space) = (s.thread, s.space)
        WHERE x.erasure = e.id AND s.kind = 'summary' AND m.kind = 'summary' AND m.recorded_at >= e.executed_at AND m.version = 1
          AND m.replaced_at IS NULL AND m.forgotten_at IS NULL AND _derived_from(e.tenant, ARRAY[m.id]) = '{}' AND _legal_hold_on(m) IS NULL));
    PERFORM _restore_revisions(e);
    WITH released AS (DELETE FROM erased WHERE erasure = e.id RETURNING id)
    SELECT coalesce(array_agg(DISTINCT id), '{}') INTO ids FROM released;
    UPDATE memories m SET erased_at = NULL
    WHERE id IN (SELECT unnest(ids)) AND tenant = e.tenant AND NOT EXISTS (SELECT FROM erased WHERE entry = m.entry);
    PERFORM _resettle(e.tenant, ids[at:at + 499]) FROM generate_series(1, cardinality(ids), 500) at;
    -- Restore the events of memories that were already forgotten, which the step above did not move.
    UPDATE events v SET space = m.space FROM memories m WHERE v.space = 0 AND m.entry = v.entry AND m.tenant = e.tenant AND m.erased_at IS NULL;
    UPDATE users SET goal = e.goal WHERE tenant = e.tenant AND id = e.subject AND goal IS NULL AND e.goal IS NOT NULL;
    UPDATE erasures SET status = 'restored', goal = NULL, purge_at = NULL, mentions = NULL, found = NULL, stranger_chats = NULL
    WHERE tenant = e.tenant AND id = e.id RETURNING * INTO e;
    RETURN _attest_erasure(caller, 'restore', e);
END $$;

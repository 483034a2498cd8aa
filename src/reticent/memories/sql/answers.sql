-- The lifetime of stored answers. An assistant's message is readable only where all its sources are. But it is
-- forgotten or expires only with the memories in its `tied_to`: the message that it replied to, and the memories whose
-- content it reveals (see likeness.sql).
--
-- An answer is compared with a memory only once that memory is forgotten or due to expire, so most writes compare
-- nothing.

-- Whether `said` is a message before this answer, with a compatible agent, project and branch. Callers match the
-- thread.
CREATE OR REPLACE FUNCTION _is_same_conversation(answer memories, said memories) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN said.tenant = answer.tenant AND said.kind = 'message' AND said.replaced_at IS NULL AND said.forked_from IS NULL
    AND (said.valid_from, said.arrived_at) < (answer.valid_from, answer.arrived_at)
    AND (said.agent_id IS NULL OR said.agent_id IS NOT DISTINCT FROM answer.agent_id)
    AND (said.project_id IS NULL OR said.project_id IS NOT DISTINCT FROM answer.project_id)
    AND (said.branch IS NULL OR said.branch IS NOT DISTINCT FROM answer.branch);

-- The message that an answer replies to, which is its user's last one. If that had ended before the answer arrived, it
-- counts only for `ask` and the proxy. Those always store their question, so it must be the right one.
CREATE OR REPLACE FUNCTION _question_of(answer memories) RETURNS uuid[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp
RETURN (
    SELECT ARRAY[id] FROM (
        SELECT id, coalesce(forgotten_at, erased_at, nullif(hidden_from, '-infinity')) AS ended_at FROM memories said
        WHERE thread = answer.thread AND valid_from <= answer.valid_from AND role = 'user'
          AND user_id IS NOT DISTINCT FROM answer.user_id AND _is_same_conversation(answer, said)
        ORDER BY valid_from DESC, arrived_at DESC LIMIT 1) last
    WHERE ended_at > answer.recorded_at OR answer.metadata ? 'template_version');

-- Given parallel arrays of answer versions and memory ids, returns the pairs in which the answer reveals any version of
-- the memory.
CREATE OR REPLACE FUNCTION _revealing_pairs(tenant_id text, answers bigint[], ids uuid[]) RETURNS TABLE (answer bigint, memory_id uuid)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    WITH said AS MATERIALIZED (
        SELECT m.entry, _features_of(m) AS features,
               ARRAY(SELECT unnest(ARRAY[word, coalesce(_stem(word), word)]) FROM _words(concat_ws(' ', m.user_id, m.speaker)) word) AS own_names
        FROM memories m WHERE m.entry = ANY (answers)
    ), stored AS MATERIALIZED (
        SELECT m.id, m.entry, m.speaker, _features_of(m) AS features FROM memories m WHERE m.id = ANY (ids) AND m.tenant = tenant_id
    )
    SELECT DISTINCT pair.entry, pair.id
    FROM (SELECT DISTINCT * FROM unnest(answers, ids)) pair (entry, id) JOIN said USING (entry) JOIN stored USING (id)
    WHERE _reveals(said.features, stored.features, _max_similarity(said.entry, stored.entry), said.own_names, stored.speaker IS NOT NULL,
        EXISTS (SELECT FROM models WHERE tenant = tenant_id AND active AND name LIKE '%multilingual%'));
END $$;

-- Ties each answer to the memory at the same position, if it reveals that memory. Returns the answers that changed, for
-- `_resettle`.
CREATE OR REPLACE FUNCTION _tie(tenant_id text, answers bigint[], ids uuid[]) RETURNS uuid[] LANGUAGE plpgsql AS $$
DECLARE
    tied uuid[];
BEGIN
    IF answers IS NULL THEN
        RETURN '{}';
    END IF;
    WITH changed AS (
        UPDATE memories m SET tied_to = m.tied_to || shown.ids
        FROM (SELECT answer, array_agg(memory_id) FROM _revealing_pairs(tenant_id, answers, ids) GROUP BY answer) shown (entry, ids)
        WHERE m.entry = shown.entry RETURNING m.id)
    SELECT coalesce(array_agg(DISTINCT id), '{}') INTO tied FROM changed;
    RETURN tied;
END $$;

-- Whether the answer could outlive the memory and is not tied to it yet, so that the two must be compared. A forgotten
-- memory is compared with hidden answers too, since those may be restored.
CREATE OR REPLACE FUNCTION _may_outlive(answer memories, m memories) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN answer.role = 'assistant' AND answer.erased_at IS NULL AND answer.id <> m.id AND answer.forked_from IS DISTINCT FROM m.id
    AND (m.id = ANY (answer.tied_to)) IS NOT TRUE AND (_end_for_answers(m) = '-infinity' OR answer.hidden_from > _end_for_answers(m))
    AND (answer.arrived_at > least(m.forgotten_at, m.lapses_at) AND answer.recorded_at > least(m.forgotten_at, m.lapses_at)) IS NOT TRUE;

-- The later messages in this one's session, which may repeat it without naming it as a source. Forgetting checks the
-- next 200, and the whole session for its long numbers. Expiry and erasure cover many messages at once, so they check
-- only the next 20.
CREATE OR REPLACE FUNCTION _later_replies(m memories) RETURNS SETOF bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
    numbers text := CASE WHEN m.forgotten_at IS NOT NULL THEN (
        SELECT string_agg(number[1], '|') FROM (SELECT regexp_matches(m.text, '[0-9]{4,}', 'g') LIMIT 50) runs (number)) END;
BEGIN
    RETURN QUERY
    SELECT (later.a).entry FROM (
        (SELECT a FROM memories a WHERE thread = m.thread AND (valid_from, arrived_at) > (m.valid_from, m.arrived_at)
         ORDER BY valid_from, arrived_at LIMIT CASE WHEN m.forgotten_at IS NULL THEN 20 ELSE 200 END)
        UNION ALL
        SELECT a FROM memories a WHERE numbers IS NOT NULL AND thread = m.thread AND valid_from >= m.valid_from AND text ~ numbers
    ) later WHERE _is_same_conversation(later.a, m) AND (later.a).tied_to IS DISTINCT FROM '{}';  -- A detached answer has an empty list.
END $$;

-- Ties answers to these memories, which were just forgotten or given an expiry. Call it while they still have their
-- vectors. Returns the answers that now end with them.
CREATE OR REPLACE FUNCTION _tie_answers_to(tenant_id text, ending uuid[]) RETURNS uuid[] LANGUAGE plpgsql AS $$
DECLARE
    answers bigint[];
    ids uuid[];
BEGIN
    SELECT array_agg(a.entry), array_agg(m.id) INTO answers, ids
    FROM memories m, LATERAL (
        SELECT entry FROM memories WHERE tenant = tenant_id AND id = ANY (CASE WHEN m.kind = 'message' AND m.forgotten_at IS NULL
            THEN _derived_from(tenant_id, ARRAY[m.id]) ELSE _with_descendants(tenant_id, ARRAY[m.id]) END)
          AND (derived_from <> '{}' OR tied_to <> '{}')
        UNION SELECT _later_replies(m) WHERE m.kind = 'message') candidate (entry)
    JOIN memories a USING (entry)
    WHERE m.id = ANY (ending) AND m.tenant = tenant_id AND m.replaced_at IS NULL AND _end_for_answers(m) < 'infinity' AND _may_outlive(a, m);
    RETURN _tie(tenant_id, answers, ids);
END $$;

-- Before an erasure: ties the replies that repeat these messages and name no source, so that they count as derived.
CREATE OR REPLACE FUNCTION _tie_replies_to(tenant_id text, removed_ids uuid[]) RETURNS void LANGUAGE sql
BEGIN ATOMIC
    SELECT _tie(tenant_id, array_agg(a.entry), array_agg(m.id))
    FROM memories m, _later_replies(m) later (entry) JOIN memories a USING (entry)
    WHERE m.id IN (SELECT unnest(removed_ids)) AND m.tenant = tenant_id AND m.kind = 'message' AND m.replaced_at IS NULL AND m.erased_at IS NULL
      AND a.role = 'assistant' AND a.erased_at IS NULL AND (m.id = ANY (a.tied_to)) IS NOT TRUE
      AND NOT EXISTS (SELECT FROM unnest(removed_ids) taken WHERE taken = a.id);
END;

-- Ties the answers among these versions to the memories that they reveal and that are due to expire. Call it when the
-- versions are written, and again when they get their vectors. With `are_new`, an answer is also tied to each source
-- that has already ended, without a comparison, because that source's vectors are gone.
CREATE OR REPLACE FUNCTION _tie_answers(tenant_id text, versions bigint[], are_new boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    answers bigint[];
    ids uuid[];
    tied uuid[] := '{}';
BEGIN
    versions := ARRAY(SELECT entry FROM memories WHERE entry = ANY (versions) AND tenant = tenant_id AND role = 'assistant');
    IF versions = '{}' OR NOT EXISTS (SELECT FROM memories WHERE tenant = tenant_id AND hidden_from < 'infinity') THEN
        RETURN;
    END IF;
    IF are_new THEN
        WITH changed AS (
            UPDATE memories m SET tied_to = m.tied_to || ended.ids FROM (
                SELECT a.entry, array_agg(s.id) FROM memories a JOIN memories s ON s.id = ANY (a.derived_from) AND s.tenant = a.tenant
                WHERE a.entry = ANY (versions) AND a.version = 1 AND s.replaced_at IS NULL AND _end_for_answers(s) <= _now()
                  AND (s.id = ANY (a.tied_to)) IS NOT TRUE GROUP BY a.entry) ended (entry, ids)
            WHERE m.entry = ended.entry RETURNING m.id)
        SELECT coalesce(array_agg(id), '{}') INTO tied FROM changed;
    END IF;
    SELECT array_agg(a.entry), array_agg(m.id) INTO answers, ids
    FROM memories a, LATERAL (
        -- An answer may repeat what an earlier answer revealed.
        SELECT DISTINCT unnest(near.tied_to || near.id) FROM (
            SELECT id, tied_to FROM memories WHERE id = ANY (a.derived_from) AND tenant = tenant_id
            UNION ALL
            (SELECT id, NULL FROM memories said
             WHERE thread = a.thread AND valid_from <= a.valid_from AND _is_same_conversation(a, said) AND a.tied_to IS DISTINCT FROM '{}'
             ORDER BY valid_from DESC, arrived_at DESC LIMIT 20)) near) candidate (id)
    JOIN memories m USING (id)
    WHERE a.entry = ANY (versions) AND m.tenant = tenant_id AND m.replaced_at IS NULL
      AND _end_for_answers(m) > _now() AND _may_outlive(a, m);
    PERFORM _resettle(tenant_id, tied || _tie(tenant_id, answers, ids));
END $$;

-- A model that keeps its own history still knows what was forgotten meanwhile. Its answers give the Unix time at which
-- that history began, as the metadata `history_since`. This ties each to what its user has forgotten since. If that was
-- said in the session or was a source of its answers, no comparison could rule out a paraphrase, so none is made. Any
-- other memory counts if the answer reveals it, or an answer that went with it.
CREATE OR REPLACE FUNCTION _tie_to_forgotten(versions bigint[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    actor _actor := _current_actor();
    a memories;
    shown uuid[];
    forgotten uuid[];
BEGIN
    FOR a IN SELECT * FROM memories WHERE entry = ANY (versions) AND tenant = actor.tenant AND role = 'assistant'
        AND user_id = actor.user_id AND chat_id IS NULL AND jsonb_typeof(metadata->'history_since') = 'number'
    LOOP
        SELECT array_agg(known.id), array_agg(m.id) INTO shown, forgotten
        FROM memories m, LATERAL (
            SELECT m.id UNION SELECT id FROM memories
            WHERE thread = a.thread AND m.id = ANY (tied_to) AND arrived_at < m.forgotten_at) known
        WHERE m.tenant = a.tenant AND m.user_id = a.user_id AND m.replaced_at IS NULL AND m.space = ANY (_readable())
          AND m.forgotten_at >= to_timestamp(least(greatest((a.metadata->'history_since')::numeric, 0), 1e11));
        CONTINUE WHEN shown IS NULL;
        forgotten := ARRAY(
            SELECT DISTINCT pair.id FROM unnest(shown, forgotten) pair (memory_id, id)
            JOIN _revealing_pairs(a.tenant, array_fill(a.entry, ARRAY[cardinality(shown)]), shown) USING (memory_id)
            UNION SELECT known FROM memories said, unnest(said.derived_from || said.id) known
            WHERE said.thread = a.thread AND said.tenant = a.tenant AND known = ANY (forgotten)
              -- A note that was only withdrawn leaves the message that asked for it.
              AND NOT EXISTS (SELECT FROM memories note JOIN memories s ON s.id = ANY (note.derived_from) AND s.tenant = note.tenant
                  WHERE note.id = known AND note.tenant = a.tenant AND note.kind = 'note'
                  HAVING bool_and(s.forgotten_at IS NULL)));
        CONTINUE WHEN forgotten = '{}';
        UPDATE memories SET tied_to = tied_to || forgotten WHERE entry = a.entry;
        PERFORM _resettle(a.tenant, ARRAY[a.id]);
    END LOOP;
END $$;

-- Migrates answers from release 0.1.0, which had no ties and ended with any of their sources. Those that were hidden
-- stay hidden.
CREATE OR REPLACE FUNCTION _tie_older_answers(tenant_id text, versions bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    a memories;
    ids uuid[] := '{}';
BEGIN
    FOR a IN SELECT * FROM memories WHERE entry = ANY (versions) AND role = 'assistant'
        AND (derived_from <> '{}' OR metadata ? 'template_version') ORDER BY arrived_at, version
    LOOP
        UPDATE memories SET tied_to = nullif(ARRAY(
            SELECT unnest(_question_of(a))
            UNION SELECT m.id FROM memories s JOIN memories m ON m.id = ANY (s.tied_to || s.id) AND m.tenant = s.tenant
            WHERE s.id = ANY (a.derived_from) AND s.tenant = tenant_id AND m.replaced_at IS NULL AND _end_for_answers(m) <= _now()), '{}')
        WHERE entry = a.entry;
        ids := ids || a.id;
    END LOOP;
    PERFORM _resettle(tenant_id, ids);
    PERFORM _tie_answers(tenant_id, versions, are_new => false);
    PERFORM _resettle(tenant_id, _tie_answers_to(tenant_id, ARRAY(
        SELECT id FROM memories WHERE tenant = tenant_id AND hidden_from < 'infinity' AND hidden_from <= _now() AND kind = 'message'
          AND thread IN (SELECT thread FROM memories WHERE entry = ANY (versions) AND role = 'assistant'))));
END $$;

-- Before these memories are purged, detaches the answers that outlive them. Such an answer keeps the audience limits of
-- those memories, in `source_spaces`, and inherits those of their sources that it reveals. An answer that would be
-- limited to another person's private space is not detached, and is purged too.
CREATE OR REPLACE FUNCTION _release_answers(tenant_id text, removed_ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    a memories;
    needed bigint[];
    further uuid[];
BEGIN
    FOR a IN SELECT * FROM memories m
        WHERE id = ANY (_derived_from(tenant_id, removed_ids)) AND tenant = tenant_id AND role = 'assistant' AND id <> ALL (removed_ids)
          AND derived_from || tied_to && removed_ids AND NOT EXISTS (
              SELECT FROM memories s WHERE s.id = ANY (m.tied_to) AND s.id = ANY (removed_ids) AND s.tenant = tenant_id
                AND s.replaced_at IS NULL AND _end_for_answers(s) <= _now())
        FOR UPDATE
    LOOP
        needed := ARRAY(
            SELECT unnest(p.requires || coalesce(p.base, p.id)) FROM memories s JOIN spaces p ON p.id = s.space
            WHERE s.id = ANY (removed_ids) AND s.id = ANY (a.derived_from || a.tied_to) AND s.tenant = tenant_id
            INTERSECT SELECT unnest(requires || coalesce(base, id)) FROM spaces WHERE id = a.space);
        CONTINUE WHEN EXISTS (SELECT FROM spaces WHERE id = ANY (needed) AND visibility = 'private' AND user_id IS DISTINCT FROM a.user_id);
        further := ARRAY(
            SELECT unnest(derived_from) FROM memories WHERE id = ANY (removed_ids) AND id = ANY (a.derived_from) AND tenant = tenant_id
            EXCEPT SELECT unnest(removed_ids || a.derived_from));
        further := ARRAY(SELECT memory_id FROM _revealing_pairs(tenant_id, array_fill(a.entry, ARRAY[cardinality(further)]), further));
        UPDATE memories SET
            derived_from = ARRAY(SELECT id FROM unnest(derived_from) id WHERE id <> ALL (removed_ids)) || further,
            tied_to = nullif(ARRAY(SELECT id FROM unnest(tied_to) id WHERE id <> ALL (removed_ids)), '{}'),
            source_spaces = ARRAY(SELECT DISTINCT unnest(source_spaces || needed))
        WHERE entry = a.entry;
    END LOOP;
END $$;

-- An answer's `source_spaces` as JSON. A private space is always that of the answer's owner.
CREATE OR REPLACE FUNCTION _source_audiences(m memories) RETURNS jsonb LANGUAGE sql STABLE
RETURN (
    SELECT coalesce(jsonb_agg(jsonb_build_object(
        'visibility', coalesce(s.visibility, 'private'), 'chat', s.chat_id, 'agent', s.agent_id, 'project', s.project_id,
        'restricted_tags', coalesce(s.restricted_tags, '{}'), 'period', s.period, 'admits', s.admits) ORDER BY needed), '[]')
    FROM unnest(m.source_spaces) needed LEFT JOIN spaces s ON s.id = needed);

-- The inverse of `_source_audiences`.
CREATE OR REPLACE FUNCTION _spaces_for(m memories, audiences jsonb) RETURNS bigint[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN nullif(ARRAY(
        SELECT _space(jsonb_populate_record(NULL::spaces, jsonb_build_object(
            'tenant', m.tenant, 'visibility', one->'visibility', 'requires', '[]'::jsonb,
            'user_id', CASE WHEN one->>'visibility' = 'private' THEN m.user_id END,
            'chat_id', CASE WHEN one->>'visibility' = 'chat' THEN one->'chat' END,
            'agent_id', one->'agent', 'project_id', one->'project', 'restricted_tags', one->'restricted_tags',
            'period', one->'period', 'admits', one->'admits')))
        FROM jsonb_array_elements(audiences) one), '{}');
END $$;

-- Forgets a memory. `total` counts the other memories that were hidden with it, and `derived` lists those of them that
-- the room could read.
CREATE OR REPLACE FUNCTION _forget(scope jsonb, memory_id uuid, OUT derived uuid[], OUT total integer)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    tenant_id text := scope->>'tenant';
    hidden uuid[] := ARRAY(
        SELECT id FROM memories WHERE id = ANY (_with_descendants(tenant_id, ARRAY[memory_id])) AND tenant = tenant_id
          AND replaced_at IS NULL AND hidden_from <= _now());
BEGIN
    PERFORM _set_forgotten(scope, memory_id, true);
    SELECT coalesce(array_agg(id ORDER BY arrived_at) FILTER (WHERE space = ANY (_readable())), '{}'), count(*) INTO derived, total
    FROM memories WHERE id = ANY (_with_descendants(tenant_id, ARRAY[memory_id])) AND tenant = tenant_id AND replaced_at IS NULL
      AND hidden_from <= _now() AND id <> ALL (hidden || memory_id) AND forked_from IS NULL
      AND forgotten_at IS NULL AND (lapses_at <= _now()) IS NOT TRUE;
END $$;

CALL _plan_by_index('_tie_answers', '_forget');
CALL _grant_to_scope('EXECUTE ON FUNCTION _question_of, _tie_answers, _tie_to_forgotten');

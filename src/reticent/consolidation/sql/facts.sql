-- The queue of messages for fact extraction, and the storing of their facts.

-- Only users' messages are queued, because an assistant repeats its instructions and what it recalled.
CREATE OR REPLACE FUNCTION _queue_extraction(tenant_id text, ids uuid[]) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = reticent, pg_temp
BEGIN ATOMIC
    INSERT INTO unextracted (entry, tenant, due_at)
    SELECT entry, tenant, _now() FROM memories
    WHERE id = ANY (ids) AND tenant = tenant_id AND replaced_at IS NULL AND role = 'user' AND derived_from = '{}'
    ON CONFLICT DO NOTHING;
END;

-- Leases the next batch for five minutes. A batch is one user's messages in one session and space.
CREATE OR REPLACE FUNCTION _take_unextracted(tenant_id text, max_messages integer, max_characters integer) RETURNS SETOF memories
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    first memories;
    has_failed boolean;
    taken bigint[];
BEGIN
    DELETE FROM unextracted u USING memories m
    WHERE u.tenant = tenant_id AND u.due_at <= _now() AND m.entry = u.entry
      AND (m.replaced_at IS NOT NULL OR m.hidden_from <= _now()
           OR EXISTS (SELECT FROM agents WHERE tenant = tenant_id AND id = m.agent_id AND NOT memory));
    SELECT m.* INTO first FROM unextracted u JOIN memories m USING (entry)
    WHERE u.tenant = tenant_id AND u.due_at <= _now() ORDER BY u.due_at, entry LIMIT 1 FOR UPDATE OF u SKIP LOCKED;
    has_failed := (SELECT failures > 2 FROM unextracted WHERE entry = first.entry);
    taken := ARRAY(
        SELECT entry FROM (
            SELECT entry, sum(length(text)) OVER (ORDER BY entry) AS characters FROM (
                SELECT entry, m.text FROM unextracted u JOIN memories m USING (entry)
                WHERE u.tenant = tenant_id AND u.due_at <= _now() AND entry >= first.entry
                  AND (m.thread, m.space, m.user_id) IS NOT DISTINCT FROM (first.thread, first.space, first.user_id)
                -- After several failures messages are taken one at a time, so that one text cannot hold up the rest.
                ORDER BY entry LIMIT CASE WHEN has_failed THEN 1 ELSE max_messages END FOR UPDATE OF u SKIP LOCKED) next
        ) sized WHERE entry = first.entry OR characters <= max_characters);
    UPDATE unextracted SET due_at = _now() + interval '5 minutes' WHERE entry = ANY (taken);
    RETURN QUERY SELECT * FROM memories WHERE entry = ANY (taken) ORDER BY valid_from, arrived_at;
END $$;

-- A batch of messages in order, with up to ten turns before it and twenty within it that all of its readers may read.
CREATE OR REPLACE FUNCTION _turns_around(tenant_id text, batch bigint[]) RETURNS SETOF memories
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    messages memories[] := ARRAY(SELECT m FROM memories m WHERE entry = ANY (batch) AND tenant = tenant_id ORDER BY valid_from, arrived_at);
    first memories := messages[1];
    last memories := messages[cardinality(messages)];
    open bigint[] := _open_to_readers_of(first.space);
BEGIN
    IF cardinality(messages) < cardinality(batch) THEN
        PERFORM _fail('NotFound', 'A message was purged before its facts were extracted.');
    END IF;
    RETURN QUERY
    WITH others AS NOT MATERIALIZED (
        SELECT * FROM memories WHERE thread = first.thread AND space = ANY (open) AND kind = 'message' AND role IN ('user', 'assistant')
          AND replaced_at IS NULL AND hidden_from > _now() AND text <> '' AND entry <> ALL (batch)
    )
    SELECT * FROM (
        SELECT * FROM unnest(messages)
        UNION ALL
        (SELECT * FROM others WHERE (valid_from, arrived_at) < (first.valid_from, first.arrived_at) ORDER BY valid_from DESC, arrived_at DESC LIMIT 10)
        UNION ALL
        (SELECT * FROM others WHERE (valid_from, arrived_at) > (first.valid_from, first.arrived_at)
           AND (valid_from, arrived_at) < (last.valid_from, last.arrived_at) ORDER BY valid_from DESC, arrived_at DESC LIMIT 20)
    ) turns ORDER BY valid_from, arrived_at;
END $$;

CREATE OR REPLACE FUNCTION _facts_in(space_ids bigint[]) RETURNS SETOF memories LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM memories WHERE space = ANY (space_ids) AND key IS NOT NULL AND source = 'extraction' AND cardinality(derived_from) > 0;
END;

-- The current facts of a batch's audience. `is_shared` says whether all of the batch's readers may read one. Of each
-- sort there are up to 100, within 16,000 characters: first those that share most words with the batch, then the latest.
CREATE OR REPLACE FUNCTION _current_facts(space_id bigint, batch bigint[])
RETURNS TABLE (fact_id uuid, fact_key text, content text, said timestamptz, is_shared boolean)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    open bigint[] := _open_to_readers_of(space_id);
    fact_spaces bigint[] := open || _same_audience(space_id);
    words integer[] := ARRAY(SELECT DISTINCT term FROM entries e, _unpacked(e.terms) WHERE entry = ANY (batch));
BEGIN
    RETURN QUERY
    SELECT id, key, shown, valid_from, space = ANY (open) FROM (
        SELECT m.id, m.key, m.valid_from, m.space, shown, row_number() OVER best AS place, sum(length(shown)) OVER best AS characters
        FROM _facts_in(fact_spaces) m, left(m.text, 1000) shown, LATERAL (
            SELECT count(*) AS common FROM entries e, _unpacked(e.terms) WHERE e.entry = m.entry AND term = ANY (words)) overlap
        WHERE replaced_at IS NULL AND hidden_from > _now() AND valid_until IS NULL
        WINDOW best AS (PARTITION BY m.space = ANY (open) ORDER BY common DESC, m.entry DESC)
    ) facts WHERE place <= 100 AND characters <= 16000 ORDER BY valid_from, id;
END $$;

-- Puts a stored fact in time order with those of its audience that have its key or that it replaces, whoever stated
-- them. Its own author's with that key are in order already.
CREATE OR REPLACE FUNCTION _succeed_facts(fact bigint, replaced uuid[], f _filter) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    m memories := (SELECT stored FROM memories stored WHERE entry = fact);
    audience_spaces bigint[] := _same_audience(m.space);
    other memories;
BEGIN
    FOR other IN
        SELECT * FROM memories o WHERE NOT _is_void(o, f) AND entry = ANY (ARRAY(
            SELECT entry FROM _facts_in(audience_spaces) WHERE (key = m.key OR id = ANY (replaced)) AND line <> m.line))
        ORDER BY valid_from FOR NO KEY UPDATE
    LOOP
        IF other.valid_from > m.valid_from THEN
            PERFORM _end(m, other, f, m.recorded_at);
            EXIT;
        END IF;
        PERFORM _end(other, m, f, greatest(m.recorded_at, other.recorded_at));
    END LOOP;
END $$;

-- A model may use context without citing it, and the fact would then outlive that text's erasure. So for each rare word,
-- name or number that the fact's sources lack, the latest of the `shown` memories that has it becomes a source too.
CREATE OR REPLACE FUNCTION _with_borrowed_sources(tenant_id text, d _draft, shown uuid[]) RETURNS _draft LANGUAGE plpgsql STABLE AS $$
DECLARE
    borrowed text[] := ARRAY(
        SELECT stem FROM _stems(d.text) WHERE stem !~ '^[0-9]{1,2}$|^20[0-9][0-9]$' AND NOT _common_stems() ? stem
        UNION SELECT _stem(name) FROM unnest((_features_of(jsonb_populate_record(NULL::memories, jsonb_build_object('text', d.text)))).names) name
        EXCEPT SELECT stem FROM memories m, _stems(concat_ws(' ', m.speaker, m.text))
        WHERE id = ANY (d.derived_from) AND tenant = tenant_id AND replaced_at IS NULL);
BEGIN
    d.derived_from := d.derived_from || ARRAY(
        SELECT DISTINCT id FROM (
            SELECT DISTINCT ON (stem) id FROM memories m, _stems(concat_ws(' ', m.speaker, m.text))
            WHERE borrowed <> '{}' AND id = ANY (shown) AND tenant = tenant_id AND replaced_at IS NULL AND stem = ANY (borrowed)
            ORDER BY stem, entry DESC) latest);
    RETURN d;
END $$;

-- Stores facts with the owner and the readers of the messages that they are derived from. No scope could write them:
-- since a message was stored, its chat may have gained a newcomer or lost its author.
CREATE OR REPLACE FUNCTION _add_facts(tenant_id text, drafts jsonb) RETURNS SETOF _memory_result
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    items _draft[] := ARRAY(
        SELECT _with_borrowed_sources(tenant_id, jsonb_populate_record(NULL::_draft, draft), ARRAY(SELECT jsonb_array_elements_text(draft->'shown')::uuid))
        FROM jsonb_array_elements(drafts) draft);
    sources uuid[] := ARRAY(SELECT DISTINCT unnest(derived_from) FROM unnest(items));
    remaining uuid[];  -- the sources that were not forgotten while the model worked
    said memories;
    scope jsonb;
    a _actor;
    f _filter;
    skip_reasons text[];
    m memories;
    results bigint[] := '{}';
    added uuid[] := '{}';
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => false);
    PERFORM _lock_keys(tenant_id, ARRAY(SELECT key FROM unnest(items)));
    PERFORM FROM memories WHERE id = ANY (sources) AND tenant = tenant_id FOR SHARE;
    remaining := ARRAY(SELECT id FROM memories WHERE id = ANY (sources) AND tenant = tenant_id AND replaced_at IS NULL AND hidden_from > _now());
    SELECT * INTO said FROM memories WHERE tenant = tenant_id AND replaced_at IS NULL
      AND id = (SELECT i.derived_from[1] FROM unnest(items) i WHERE i.derived_from <@ remaining LIMIT 1);
    IF NOT FOUND THEN
        PERFORM _no_such_memory(source_id::text) FROM unnest(sources) source_id WHERE source_id <> ALL (remaining);
    END IF;
    scope := jsonb_build_object('tenant', tenant_id, 'agent', said.agent_id, 'project', said.project_id, 'branch', said.branch);
    PERFORM _require_redacted(scope, drafts);
    PERFORM _enter(scope);
    a := _current_actor();
    a.user_id := said.user_id;
    a.chat_id := said.chat_id;
    PERFORM set_config('reticent.actor', a::text, true);
    f := _parse_filter('{}');
    skip_reasons := _skip_reasons(scope, drafts);
    FOR place IN 1..cardinality(items) LOOP
        CONTINUE WHEN skip_reasons[place] IS NOT NULL OR NOT (items[place]).derived_from <@ remaining;
        m := _with_readers_of(_build_memory(items[place], a), said);
        m.fingerprint := _fingerprint(m);
        m.line := _line(m);
        SELECT * INTO m.space, m.hidden_from, m.lapses_at FROM _placement(m);
        -- A batch is extracted again if its worker dies, and a message if it is edited.
        CONTINUE WHEN EXISTS (
            SELECT FROM memories o WHERE o.fingerprint = m.fingerprint AND o.hidden_from > _now()
              AND (o.space, o.text, o.key, o.valid_from, o.derived_from) = (m.space, m.text, m.key, m.valid_from, m.derived_from)
              AND o.valid_until IS DISTINCT FROM o.valid_from);
        PERFORM _store(m, false, 'created', NULL, f);
        PERFORM _remove_as_from_sources(m);
        PERFORM _succeed_facts(m.entry, (items[place]).supersedes, f);
        results := results || m.entry;
        added := added || m.id;
    END LOOP;
    PERFORM _reindex(tenant_id, added, _now());
    PERFORM _check_quota(tenant_id, a.agent_id) WHERE a.agent_id IS NOT NULL AND added <> '{}';
    RETURN QUERY SELECT * FROM _read_written(results, f);
END $$;
CALL _plan_by_index('_add_facts');

CALL _grant_to_scope('EXECUTE ON FUNCTION _queue_extraction');

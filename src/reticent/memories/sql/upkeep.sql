-- The SQL of the scheduled jobs: expiry, purging, archiving and summaries. These functions run as the owner.

-- Deletes these versions permanently. If a memory has no version left, its usage, links and reviews are deleted too.
CREATE OR REPLACE FUNCTION _purge_versions(tenant_id text, versions bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    ids uuid[];
    gone uuid[];
BEGIN
    PERFORM _refuse_for_hold(_legal_hold_on(m)) FROM memories m WHERE entry = ANY (versions);
    WITH hidden AS (UPDATE memories SET hidden_from = '-infinity' WHERE entry = ANY (versions) RETURNING id)
    SELECT coalesce(array_agg(DISTINCT id), '{}') INTO ids FROM hidden;
    PERFORM _reindex(tenant_id, ids, _now());
    INSERT INTO declined_summaries SELECT space, thread FROM memories m
    WHERE entry = ANY (versions) AND kind = 'summary' AND forgotten_at IS NOT NULL AND thread IS NOT NULL
      AND EXISTS (SELECT FROM spaces WHERE id = m.space)
    ON CONFLICT DO NOTHING;
    DELETE FROM events WHERE entry = ANY (versions);
    DELETE FROM memories WHERE entry = ANY (versions);
    gone := ARRAY(SELECT unnest(ids) EXCEPT SELECT id FROM memories WHERE id = ANY (ids) AND tenant = tenant_id);
    DELETE FROM usage WHERE id = ANY (gone) AND tenant = tenant_id;
    DELETE FROM links WHERE source = ANY (gone) AND tenant = tenant_id;
    DELETE FROM links WHERE target = ANY (gone) AND tenant = tenant_id;
    DELETE FROM reviews WHERE tenant = tenant_id AND memory_ids && gone;
END $$;

-- Purges these memories and those derived from them. A memory that was detached from its sources loses only its earlier
-- versions.
CREATE OR REPLACE FUNCTION _purge(tenant_id text, ids uuid[]) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    purged integer := 0;
    dependents uuid[];
BEGIN
    WHILE ids <> '{}' LOOP
        purged := purged + cardinality(ids);
        PERFORM _release_answers(tenant_id, ids);
        dependents := ARRAY(SELECT unnest(_derived_from(tenant_id, ids)) EXCEPT SELECT unnest(ids));
        PERFORM _purge_versions(tenant_id, ARRAY(
            SELECT entry FROM memories WHERE id = ANY (ids) AND tenant = tenant_id
            UNION SELECT entry FROM memories WHERE id = ANY (dependents) AND tenant = tenant_id AND replaced_at IS NOT NULL AND (derived_from || tied_to) && ids));
        ids := ARRAY(SELECT id FROM memories WHERE id = ANY (dependents) AND tenant = tenant_id AND replaced_at IS NULL
                     AND ((derived_from || tied_to) && ids OR forked_from = ANY (ids)));
    END LOOP;
    RETURN purged;
END $$;

-- Processes one batch: removes expired memories from the index, and purges those that can no longer be restored.
CREATE OR REPLACE FUNCTION _expire(tenant_id text, most integer, OUT expired integer, OUT purged integer)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    ids uuid[];
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => false);
    ids := ARRAY(
        SELECT DISTINCT id FROM (
            SELECT id FROM memories m WHERE tenant = tenant_id AND hidden_from < 'infinity' AND hidden_from <= _now()
              AND EXISTS (SELECT FROM entries WHERE entry = m.entry) LIMIT most FOR UPDATE) lapsed);
    PERFORM _resettle(tenant_id, _tie_answers_to(tenant_id, ids));
    PERFORM _reindex(tenant_id, ids, _now());
    expired := cardinality(ids);
    purged := _purge(tenant_id, ARRAY(
        SELECT id FROM memories m WHERE tenant = tenant_id AND hidden_from < 'infinity' AND hidden_from <= _now()
          AND replaced_at IS NULL AND _purge_time(m) <= _now() LIMIT most FOR UPDATE));
    PERFORM _purge_forgettings(tenant_id);
    DELETE FROM rate_windows WHERE tenant = tenant_id AND ends_at <= _now();
    DELETE FROM tombstones WHERE tenant = tenant_id AND until <= _now();
    DELETE FROM exports WHERE tenant = tenant_id AND expires_at <= _now();
END $$;
CALL _plan_by_index('_expire');

CREATE OR REPLACE FUNCTION _latest_in(tenant_id text) RETURNS SETOF memories LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM memories WHERE space = ANY (ARRAY(SELECT id FROM spaces WHERE tenant = tenant_id))
      AND replaced_at IS NULL AND hidden_from > _now();
END;

-- Flags the memories that have been unused for a year as archived. They are still recalled, and a use clears the flag.
CREATE OR REPLACE FUNCTION _archive(tenant_id text) RETURNS integer LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    long_ago CONSTANT timestamptz := _now() - interval '8760 hours';
    marked integer;
BEGIN
    INSERT INTO usage AS u (id, tenant, confidence, archived_at)
    SELECT id, tenant, confidence, _now() FROM _latest_in(tenant_id) m
    WHERE recorded_at <= long_ago AND forked_from IS NULL AND NOT EXISTS (
        SELECT FROM usage WHERE id = m.id AND tenant = m.tenant AND (archived_at IS NOT NULL OR last_used_at > long_ago))
    ORDER BY id
    ON CONFLICT (id, tenant) DO UPDATE SET archived_at = _now() WHERE (u.last_used_at > long_ago) IS NOT TRUE;
    GET DIAGNOSTICS marked = ROW_COUNT;
    RETURN marked;
END $$;

-- Moves decisions that were superseded over 90 days ago out of the index of current memories. `as_of` still finds them.
CREATE OR REPLACE FUNCTION _move_to_cold_index(tenant_id text) RETURNS integer LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    ids uuid[];
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => false);
    WITH cooled AS (
        UPDATE memories m SET is_cold = true
        WHERE space = ANY (ARRAY(SELECT id FROM spaces WHERE tenant = tenant_id)) AND status IS NOT NULL AND NOT is_cold
          AND endings IS NOT NULL AND (_ending_in(m, NULL)).ends_at < _now() - interval '2160 hours'
        RETURNING id)
    SELECT coalesce(array_agg(DISTINCT id), '{}') INTO ids FROM cooled;
    PERFORM _reindex(tenant_id, ids, _now());
    RETURN cardinality(ids);
END $$;

-- The sessions that need a summary, with one row for each audience and each period of a chat. A session needs one after
-- 30 days without a message. One that has been running for over a week needs a new one for every 50 messages, and a
-- last one for each period that has ended.
CREATE OR REPLACE FUNCTION _sessions_to_summarise(tenant_id text) RETURNS TABLE (thread bigint, space bigint, is_running boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH parts AS (
        SELECT m.thread, m.space, count(*) FILTER (WHERE kind = 'message' AND text <> '') AS messages,
               max(recorded_at) FILTER (WHERE kind = 'message') AS written_at,
               max(recorded_at) FILTER (WHERE kind = 'summary') AS summarised_at,
               min(valid_from) AS began_at, max((metadata->'messages')::bigint) FILTER (WHERE kind = 'summary' AND version = 1) AS covered,
               max(max(valid_from) FILTER (WHERE kind = 'message')) OVER (PARTITION BY m.thread) AS said_at,
               bool_or(CASE WHEN visibility = 'chat' THEN period < _current_period(tenant_id, chat_id) ELSE false END) AS has_ended
        FROM _latest_in(tenant_id) m
        WHERE session IS NOT NULL AND branch IS NULL AND (kind = 'summary' OR role IN ('user', 'assistant'))
          AND NOT EXISTS (SELECT FROM agents WHERE tenant = tenant_id AND id = m.agent_id AND NOT memory)
        GROUP BY m.thread, m.space)
    SELECT parts.thread, parts.space, is_running AND NOT has_ended FROM parts, LATERAL (SELECT said_at >= _now() - interval '720 hours') state (is_running)
    WHERE messages > 1 AND (summarised_at >= written_at) IS NOT TRUE
      AND (NOT is_running OR said_at - began_at > interval '168 hours' AND (has_ended OR messages >= coalesce(covered, 0) + 50))
      -- Someone who forgot a summary does not want it back.
      AND NOT EXISTS (SELECT FROM memories m WHERE (m.thread, m.space) = (parts.thread, parts.space)
                      AND kind = 'summary' AND forgotten_at IS NOT NULL)
      AND NOT EXISTS (SELECT FROM declined_summaries d WHERE (d.thread, d.space) = (parts.thread, parts.space));
END;

-- Gives a summary or a fact exactly the readers of its source, so that the two share a space.
CREATE OR REPLACE FUNCTION _with_readers_of(m memories, source memories) RETURNS memories LANGUAGE plpgsql STABLE AS $$
BEGIN
    m.visibility := source.visibility;
    m.audience := source.audience;
    m.period := source.period;
    m.tags := ARRAY(SELECT tag FROM unnest(source.tags) tag WHERE _tag_key(tag) = ANY (_restricted_tags(source.space)));
    RETURN m;
END $$;

-- Stores a summary of these messages, in place of their session's last one. It has the same audience as the messages.
CREATE OR REPLACE FUNCTION _add_summary(tenant_id text, sources uuid[], content text, facts jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    m memories;
    last memories;
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => false);
    PERFORM set_config('reticent.actor', '', true);
    PERFORM FROM memories WHERE id = ANY (sources) AND tenant = tenant_id FOR SHARE;
    IF cardinality(sources) > (
        SELECT count(*) FROM memories WHERE id = ANY (sources) AND tenant = tenant_id AND replaced_at IS NULL AND hidden_from > _now()
          AND recorded_at <= (facts->>'read_at')::timestamptz) THEN
        RETURN false;  -- One was forgotten or edited while the summary was being made.
    END IF;
    SELECT * INTO last FROM memories WHERE id = ANY (sources) AND tenant = tenant_id AND replaced_at IS NULL ORDER BY valid_from DESC LIMIT 1;
    PERFORM _purge(tenant_id, ARRAY(
        SELECT id FROM memories old WHERE thread = last.thread AND space = last.space AND kind = 'summary' AND version = 1
          AND replaced_at IS NULL AND erased_at IS NULL AND _legal_hold_on(old) IS NULL AND _derived_from(tenant_id, ARRAY[id]) = '{}'));
    m := jsonb_populate_record(m, jsonb_build_object(
        'entry', nextval('entry_numbers'), 'id', gen_random_uuid(), 'version', 1, 'is_cold', false, 'kind', 'summary',
        'tenant', tenant_id, 'thread', last.thread, 'session', last.session,
        'user_id', CASE WHEN last.visibility IN ('private', 'shared') THEN last.user_id END, 'agent_id', last.agent_id,
        'project_id', last.project_id, 'chat_id', last.chat_id, 'confidence', 0.95,
        'metadata', facts - 'read_at', 'text', content, 'derived_from', sources, 'valid_from', last.valid_from,
        'recorded_at', _now(), 'arrived_at', clock_timestamp()));
    m := _with_readers_of(m, last);
    SELECT * INTO m.space, m.hidden_from, m.lapses_at FROM _placement(m);
    PERFORM _store(m, false, 'created', NULL, NULL);
    PERFORM _remove_as_from_sources(m);
    PERFORM _reindex(tenant_id, ARRAY[m.id], _now());
    RETURN true;
END $$;
CALL _plan_by_index('_add_summary');

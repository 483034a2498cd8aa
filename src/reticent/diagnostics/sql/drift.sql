-- Finds derived data that disagrees with the memories or the access log, as the debug role, and repairs it, as the owner.

CALL _show_to_debug('imported_usage', 'tenant = (SELECT (_inspector()).tenant)');
CALL _show_to_debug('postings', '(SELECT (_inspector()).tenant IS NOT NULL)');
CALL _show_to_debug('tallies', '(SELECT (_inspector()).tenant IS NOT NULL)');
CALL _show_to_debug('events', '(SELECT (_inspector()).tenant IS NOT NULL)', 'space, entry, memory_id');
CALL _show_to_debug('links', 'tenant = (SELECT (_inspector()).tenant)', 'tenant, source, target');
CALL _show_to_debug('reviews', 'tenant = (SELECT (_inspector()).tenant)', 'tenant, memory_ids');

-- Recomputes usage from the access log, by replaying each memory's uses in order since any import. `ids` is null for all.
CREATE OR REPLACE FUNCTION _usage_from_log(tenant_id text, ids uuid[]) RETURNS SETOF usage LANGUAGE plpgsql STABLE AS $$
DECLARE
    step record;
    u usage;
BEGIN
    FOR step IN
        WITH imported AS (
            SELECT m.id, i.at, i.usage FROM imported_usage i JOIN memories m USING (entry) WHERE i.tenant = tenant_id
        )
        SELECT m.id, m.confidence, m.recorded_at, l.at, i.usage AS start FROM (
            SELECT DISTINCT unnest(memory_ids[:uses]) AS id, number, at FROM access_log WHERE tenant = tenant_id AND uses > 0
            UNION ALL SELECT id, NULL, NULL FROM imported WHERE (usage).id IS NOT NULL
        ) l JOIN memories m ON m.id = l.id LEFT JOIN imported i ON i.id = m.id
        WHERE m.tenant = tenant_id AND m.replaced_at IS NULL AND (ids IS NULL OR m.id = ANY (ids)) AND (l.at < i.at) IS NOT TRUE
        ORDER BY m.id, l.number
    LOOP
        IF step.id IS DISTINCT FROM u.id THEN
            IF u.id IS NOT NULL THEN
                RETURN NEXT u;
            END IF;
            u := coalesce(step.start, (step.id, NULL, NULL, step.confidence, 0, 0, false, tenant_id)::usage);
        END IF;
        CONTINUE WHEN step.at IS NULL;
        u := _update_usage(u, true, step.recorded_at, step.at);
    END LOOP;
    IF u.id IS NOT NULL THEN
        RETURN NEXT u;
    END IF;
END $$;

-- The hash is small, so that a sum of many does not overflow.
CREATE OR REPLACE FUNCTION _posting_hash(space bigint, term integer, frequency integer, length integer) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN hashint8extended(term * 65536::bigint + frequency, space * 65536 + length) >> 24;

-- Every finding that needs no embedder, from one snapshot. `place` is the table that is wrong.
CREATE OR REPLACE FUNCTION _drift(caller jsonb) RETURNS TABLE (kind text, place text, entry bigint, memory_id uuid)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp SET enable_nestloop = off AS $$
#variable_conflict use_column
DECLARE
    tenant_id text := caller->>'tenant';
    own bigint[];
    own_models integer[];
    -- The job `expire` runs once a day.
    overdue timestamptz := _now() - interval '25 hours';
BEGIN
    PERFORM _begin_debug(caller);
    own := _indexed_spaces(tenant_id);
    own_models := ARRAY(SELECT id FROM models);

    RETURN QUERY
    SELECT CASE WHEN coalesce(u.uses, 0) <> coalesce(r.uses, 0) THEN 'uses' ELSE 'confidence' END, 'usage', m.entry, m.id
    FROM memories m LEFT JOIN usage u ON u.id = m.id LEFT JOIN _usage_from_log(tenant_id, NULL) r ON r.id = m.id
    WHERE m.space = ANY (own) AND m.replaced_at IS NULL AND (coalesce(u.uses, 0) <> coalesce(r.uses, 0)
        OR abs(coalesce(u.confidence, m.confidence) - coalesce(r.confidence, m.confidence)) > 1e-9 OR m.id IN (SELECT _misrated()));

    RETURN QUERY
    WITH stored AS MATERIALIZED (
        -- Erased memories leave the index in batches, so they count as overdue only a day later.
        SELECT entry, id, CASE WHEN is_cold THEN -space ELSE space END AS space, coalesce(erased_at, hidden_from) AS hidden_from, valid_from,
               least(valid_until, hidden_from) AS live_until, int8send(hashtextextended(text, 0)) AS digest
        FROM memories WHERE space = ANY (own)
    ), indexed AS MATERIALIZED (
        SELECT entry, space, live_from, live_until, substr(traits, 41, 8) AS digest, (
            SELECT coalesce(sum(_posting_hash(space, term, frequency, least(length, 32767))), 0) FROM _unpacked(terms)
        ) + (SELECT coalesce(sum(DISTINCT _posting_hash(space, mark, 0, 0)), 0) FROM unnest(_speaker_marks(traits)) mark) AS checksum
        FROM entries WHERE space = ANY (own)
    ), posted AS MATERIALIZED (
        SELECT entry, sum(_posting_hash(space, term, frequency, length)) AS checksum FROM postings WHERE space = ANY (own) GROUP BY entry
    ), embedded AS MATERIALIZED (
        SELECT entry, model, min(space) AS least_space, max(space) AS greatest_space,
               max(part) + 1 = count(*) AND bool_and(length(_vector_bytes(embedding)) = 2 * coalesce(dimensions, 0)) AS is_whole
        FROM vectors v LEFT JOIN models ON models.id = v.model WHERE space = ANY (own) GROUP BY entry, model
    ), queued AS MATERIALIZED (
        SELECT entry, model FROM unembedded WHERE model = ANY (own_models)
    )
    SELECT 'postings', 'postings', s.entry, s.id FROM stored s LEFT JOIN indexed i USING (entry) LEFT JOIN posted p USING (entry)
    WHERE s.hidden_from > _now() AND (s.space, s.valid_from, s.live_until, s.digest, coalesce(p.checksum, 0))
        IS DISTINCT FROM (i.space, i.live_from, i.live_until, i.digest, i.checksum)
    UNION
    SELECT 'vectors', 'vectors', s.entry, s.id FROM stored s JOIN embedded v USING (entry)
    WHERE s.hidden_from > _now() AND NOT (v.is_whole AND v.least_space = s.space AND v.greatest_space = s.space)
    UNION
    SELECT 'vectors', 'vectors', s.entry, s.id FROM stored s JOIN (
        SELECT entry, unnest(own_models) FROM stored EXCEPT SELECT entry, model FROM embedded EXCEPT SELECT entry, model FROM queued
    ) missing USING (entry) WHERE s.hidden_from > _now()
    UNION
    -- A forgotten memory leaves the index at once, and an expired one at the job's next run.
    SELECT CASE WHEN s.hidden_from > '-infinity' THEN 'expired' ELSE 'orphans' END,
           CASE WHEN s.hidden_from > '-infinity' THEN 'entries' ELSE held.place END, held.entry, s.id
    FROM (SELECT 'entries', entry FROM indexed UNION ALL SELECT 'postings', entry FROM posted
          UNION ALL SELECT 'vectors', entry FROM embedded UNION ALL SELECT 'unembedded', entry FROM queued) held (place, entry)
    LEFT JOIN stored s USING (entry)
    WHERE coalesce(s.hidden_from, '-infinity') <= overdue
    UNION
    SELECT 'orphans', 'events', e.entry, e.memory_id FROM events e
    WHERE e.space = ANY (own) AND NOT EXISTS (SELECT FROM stored s WHERE s.entry = e.entry)
    UNION
    SELECT 'orphans', named.place, NULL, named.id FROM (
        SELECT 'usage', id FROM usage UNION ALL SELECT 'links', unnest(ARRAY[source, target]) FROM links
        UNION ALL SELECT 'reviews', unnest(memory_ids) FROM reviews) named (place, id)
    WHERE named.id IS NOT NULL AND NOT EXISTS (SELECT FROM stored s WHERE s.id = named.id);

    RETURN QUERY
    SELECT 'tallies', 'tallies', space, NULL::uuid FROM (
        SELECT space, entries, length FROM tallies WHERE space = ANY (own)
        UNION ALL SELECT space, -1, -length FROM entries WHERE space = ANY (own)) sizes
    GROUP BY space HAVING sum(entries) <> 0 OR sum(length) <> 0;

    RETURN QUERY
    SELECT 'expired', 'memories', entry, id FROM memories m
    WHERE tenant = tenant_id AND hidden_from < 'infinity' AND hidden_from <= _now() AND replaced_at IS NULL AND _purge_time(m) <= overdue;
END $$;
CALL _run_as_debug('_drift');

-- The searchable versions, in an order that changes each day: a repair looks at the sample that `drift` did.
CREATE OR REPLACE FUNCTION _drift_sample(caller jsonb) RETURNS bigint[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    day bigint := floor(date_part('epoch', _now()) / 86400);
BEGIN
    PERFORM _begin_debug(caller);
    RETURN ARRAY(SELECT entry FROM memories WHERE space IN (SELECT id FROM spaces) AND hidden_from > _now()
                 ORDER BY hashint8extended(entry, day));
END $$;
CALL _run_as_debug('_drift_sample');

-- What the embedder needs to check these versions, and whether their terms are those of their text.
CREATE OR REPLACE FUNCTION _drift_texts(caller jsonb, wanted bigint[])
RETURNS TABLE (entry bigint, memory_id uuid, text text, speaker text, vectors bytea[], has_its_terms boolean)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _begin_debug(caller);
    RETURN QUERY
    SELECT m.entry, m.id, m.text, m.speaker,
           ARRAY(SELECT _vector_bytes(embedding) FROM vectors v
                 WHERE v.entry = m.entry AND model = (SELECT id FROM models WHERE active) ORDER BY part),
           ARRAY(SELECT (term, frequency) FROM _terms(m.text) ORDER BY term) = ARRAY(SELECT (term, frequency) FROM _unpacked(e.terms) ORDER BY term)
           AND substr(e.traits, 49, 12) = _speaker_terms(m.speaker)
    FROM memories m JOIN entries e USING (entry) WHERE m.entry = ANY (wanted) AND m.hidden_from > _now();
END $$;
CALL _run_as_debug('_drift_texts');

-- Each repair recomputes what it writes, so a finding that is out of date does no harm.
CREATE OR REPLACE FUNCTION _repair_usage(tenant_id text, ids uuid[]) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => false);
    INSERT INTO usage (id, tenant, confidence)
    SELECT id, tenant, confidence FROM memories WHERE id = ANY (ids) AND tenant = tenant_id AND replaced_at IS NULL ORDER BY id
    ON CONFLICT DO NOTHING;
    -- A use that is being logged concurrently is counted after this repair.
    PERFORM FROM usage WHERE id = ANY (ids) AND tenant = tenant_id ORDER BY id FOR UPDATE;
    PERFORM _repair_ratings(tenant_id, ids);
    -- A tier is never lowered, since that could expire the memory.
    UPDATE usage u SET (confidence, uses, last_used_at, tier, is_valued) = (
        coalesce(r.confidence, m.confidence), coalesce(r.uses, 0), r.last_used_at, greatest(u.tier, r.tier), u.is_valued OR r.is_valued IS TRUE)
    FROM memories m LEFT JOIN _usage_from_log(tenant_id, ids) r USING (id, tenant)
    WHERE m.id = ANY (ids) AND m.tenant = tenant_id AND m.replaced_at IS NULL AND (u.id, u.tenant) = (m.id, m.tenant);
    PERFORM _resettle(tenant_id, ids);
END $$;

-- Rebuilds these versions' index rows from scratch. Those in `stale` lose their vectors too.
CREATE OR REPLACE FUNCTION _repair_index(tenant_id text, wanted bigint[], stale bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    own bigint[];
    ids uuid[];
    versions bigint[];
    gone bigint[];
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => true);
    own := _indexed_spaces(tenant_id);
    SELECT coalesce(array_agg(DISTINCT id), '{}'), coalesce(array_agg(entry), '{}') INTO ids, versions
    FROM memories WHERE entry = ANY (wanted) AND tenant = tenant_id;
    gone := ARRAY(SELECT unnest(wanted) EXCEPT SELECT unnest(versions));
    DELETE FROM postings WHERE space = ANY (own) AND entry = ANY (wanted);
    DELETE FROM entries WHERE space = ANY (own) AND entry = ANY (wanted);
    DELETE FROM vectors WHERE entry = ANY (stale) AND entry = ANY (versions) OR entry = ANY (gone) AND space = ANY (own);
    DELETE FROM unembedded WHERE entry = ANY (gone) AND model IN (SELECT id FROM models WHERE tenant = tenant_id);
    DELETE FROM events WHERE entry = ANY (gone) AND space = ANY (own);
    PERFORM _reindex(tenant_id, ids, _now());
    DELETE FROM tallies WHERE space = ANY (own);
    INSERT INTO tallies SELECT space, count(*), sum(length) FROM entries WHERE space = ANY (own) GROUP BY space;
END $$;

CREATE OR REPLACE FUNCTION _repair_orphans(tenant_id text, ids uuid[]) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    gone uuid[] := ARRAY(SELECT unnest(ids) EXCEPT SELECT id FROM memories WHERE id = ANY (ids) AND tenant = tenant_id);
BEGIN
    DELETE FROM usage WHERE id = ANY (gone) AND tenant = tenant_id;
    DELETE FROM links WHERE (source = ANY (gone) OR target = ANY (gone)) AND tenant = tenant_id;
    DELETE FROM reviews WHERE tenant = tenant_id AND memory_ids && gone;
END $$;

-- The tables of which the scope role sees a row though it has entered no scope. `doctor` expects none.
CREATE OR REPLACE FUNCTION _leaking_tables() RETURNS SETOF text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    name text;
    leaks boolean;
BEGIN
    FOREACH name IN ARRAY '{memories,entries,postings,tallies,vectors,events,links,reviews}'::text[] LOOP
        -- Check only the first rows, or a healthy table would be read to its end.
        EXECUTE format('SELECT EXISTS (SELECT FROM %I WHERE ctid < ''(64,0)'')', name) INTO leaks;
        IF leaks THEN
            RETURN NEXT name;
        END IF;
    END LOOP;
END $$;
CALL _set_scope_owner('_leaking_tables');

-- The policies that apply to every role call the last three.
CALL _grant_to_debug('EXECUTE ON FUNCTION _unaccented, _words, _stem, _stems, _terms, _speaker_terms, _vector_bytes, _integer_at, '
    '_unpacked, _speaker_marks, _update_usage, _usage_from_log, _posting_hash, _project_of, _is_readable, _versions');

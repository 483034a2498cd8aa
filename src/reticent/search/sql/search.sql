-- Hybrid search. _gather finds keyword candidates, _compare adds vector candidates, Python ranks them, and _fetch
-- reads the top hits. For a small scope, _gather returns every entry, and Python computes the cosines.

CREATE OR REPLACE FUNCTION _pack_ids(entries bigint[]) RETURNS bytea LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    RETURN (SELECT coalesce(string_agg(int8send(entry), ''), '') FROM unnest(entries) entry);
END $$;

-- The initial candidates and the two entries on each side of each, except those that the caller already has.
CREATE OR REPLACE FUNCTION _candidate_batch(initial bigint[], known bigint[], f _filter,
                          OUT entry_ids bigint[], OUT traits bytea, OUT terms bytea, OUT allowed bytea)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    moment timestamptz := coalesce(f.as_of, _now());
BEGIN
    SELECT coalesce(array_agg(entry), '{}'), string_agg(near.traits, ''), string_agg(near.terms, '')
    INTO entry_ids, traits, terms
    FROM (
        SELECT DISTINCT ON (nearby.entry) nearby.* FROM entries origin, LATERAL (
            SELECT origin.entry, origin.traits, origin.terms
            UNION ALL
            (SELECT entry, e.traits, e.terms FROM entries e
             WHERE thread = origin.thread AND (live_from, arrived_at) < (origin.live_from, origin.arrived_at) AND live_until > moment
             ORDER BY live_from DESC, arrived_at DESC LIMIT 2)
            UNION ALL
            (SELECT entry, e.traits, e.terms FROM entries e
             WHERE thread = origin.thread AND (live_from, arrived_at) > (origin.live_from, origin.arrived_at)
               AND live_from <= moment AND live_until > moment
             ORDER BY live_from, arrived_at LIMIT 2)
        ) nearby
        WHERE origin.entry = ANY (initial) AND nearby.entry NOT IN (SELECT unnest(known))
    ) near;
    -- For a composite, this means that some field is set. IS NOT NULL would require all of them.
    IF NOT f IS NULL THEN
        allowed := _pack_ids(_first_passing(entry_ids, f, NULL));
    END IF;
END $$;

-- Adds the neighbours of the first few, so that their own neighbours follow, and ranking sees more of those passages.
CREATE OR REPLACE FUNCTION _with_passages(initial bigint[]) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN initial || (_candidate_batch(initial[:8], initial, NULL)).entry_ids;
END $$;

-- Returns the candidates, and the statistics that BM25 needs. `traits` and `terms` are the entries' packed ranking
-- features and terms, concatenated. `allowed` has the ids that pass the filter, and is null without one. `initial`
-- has the keyword candidates without their neighbours. `unrelated` and `related` are the model's reference cosines.
-- The table `tallies` holds each space's counts of entries and terms.
CREATE OR REPLACE FUNCTION _gather(
    scope jsonb, filters jsonb, query text, framing text, vector_size integer, small_scope_limit bigint, min_initial integer,
    OUT traits bytea, OUT terms bytea, OUT allowed bytea, OUT initial bytea,
    OUT query_terms integer[], OUT framing_terms integer[], OUT query_digest bigint,
    OUT model_id integer, OUT model_name text, OUT dimensions integer, OUT unrelated real, OUT related real, OUT lacks_vectors boolean,
    OUT timezone text, OUT date_words text,
    -- The rest is null when the whole scope is returned.
    OUT size bigint, OUT total_length bigint, OUT term_counts bigint[], OUT large_spaces bigint[],
    OUT speakers integer[], OUT initial_limit integer)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    moment timestamptz := _now();
    f _filter;
    space_count bigint;
    best bigint[];
    active models;
    parsed record;
    speaker_matches record;
    batch record;
BEGIN
    f := _parse_filter(filters);
    parsed := _query_terms(query, framing);
    query_terms := parsed.terms;
    framing_terms := parsed.framing_terms;
    date_words := parsed.date_words;
    query_digest := hashtextextended(query, 0);
    active := _active_model(scope->>'tenant', NULL, vector_size);
    model_id := active.id;
    model_name := active.name;
    dimensions := active.dimensions;
    unrelated := active.unrelated;
    related := active.related;
    timezone := (_current_actor()).timezone;
    lacks_vectors := _has_pending_embeddings(active.id);
    SELECT coalesce(sum(entries), 0), coalesce(sum(length), 0), count(*) INTO size, total_length, space_count
    FROM tallies WHERE space = ANY (readable);
    -- A search of the index costs about as much for each space as ranking eight entries does.
    small_scope_limit := small_scope_limit + small_scope_limit * least(space_count / 40, 40) / 10;
    -- Few entries still make a large scope if they average more than 50 terms.
    IF size <= small_scope_limit AND total_length <= 50 * small_scope_limit THEN
        best := CASE WHEN NOT f IS NULL THEN _all_passing(f) END;
        allowed := _pack_ids(best);
        IF f.is_past_or_branch THEN
            SELECT string_agg(e.traits, ''), string_agg(e.terms, '') INTO traits, terms FROM entries e
            WHERE space = ANY (readable) AND (entry IN (SELECT unnest(best))
               OR live_from <= coalesce(f.as_of, _now()) AND live_until > greatest(f.as_of, _now()));
        ELSE
            SELECT string_agg(e.traits, ''), string_agg(e.terms, '') INTO traits, terms
            FROM entries e WHERE space = ANY (readable) AND live_from <= moment AND live_until > moment;
        END IF;
        size := NULL;
        total_length := NULL;
        RETURN;
    END IF;

    -- A larger scope has more near misses, so it needs more candidates.
    initial_limit := greatest(min_initial, least(25 + 0.3 * sqrt(size), 150));
    large_spaces := ARRAY(SELECT space FROM tallies WHERE space = ANY (readable) GROUP BY space HAVING sum(entries) > 256 OR sum(length) > 15000);
    term_counts := _term_counts(query_terms);
    speaker_matches := _named_speakers(query_terms, size);
    speakers := speaker_matches.speaker_keys;
    best := _candidates_by_words(query_terms || speakers, term_counts || speaker_matches.counts, size, total_length::float8 / size, f, initial_limit);
    best := _with_passages(best);
    batch := _candidate_batch(best, '{}', f);
    initial := _pack_ids(best);
    traits := batch.traits;
    terms := batch.terms;
    allowed := batch.allowed;
END $$;
CALL _set_scope_owner('_gather');

CREATE OR REPLACE FUNCTION _vectors(scope jsonb, model_id integer, requested bigint[]) RETURNS bytea
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _enter(scope);
    RETURN (SELECT coalesce(string_agg(int8send(entry) || _vector_bytes(embedding), ''), '') FROM vectors
            WHERE entry = ANY (requested) AND model = model_id);
END $$;
CALL _set_scope_owner('_vectors');

-- Adds a large scope's nearest entries to `known`, which _gather returned. Returns a cosine for every vector of
-- the known and the new entries. A long entry has several vectors. `nearest` has the nearest vectors themselves, with
-- which the caller looks for changed statements.
CREATE OR REPLACE FUNCTION _compare(
    scope jsonb, filters jsonb, model_id integer, vector real[], known bigint[], hints _index_hints, period tstzrange,
    speakers integer[], initial_limit integer,
    OUT cosines bytea, OUT nearest bytea, OUT outdated_spaces bigint[],
    OUT traits bytea, OUT terms bytea, OUT allowed bytea, OUT initial bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    query vectors.embedding%TYPE := _halfvec(vector);
    f _filter;
    best bigint[];
    closest bigint[];
    batch record;
BEGIN
    PERFORM _enter(scope);
    f := _parse_filter(filters);
    best := _candidates_by_meaning(model_id, query, hints, f, period, speakers, initial_limit);
    best := _with_passages(best);
    batch := _candidate_batch(best, known, f);
    SELECT coalesce(string_agg(int8send(entry) || float8send(-distance), ''), ''), (array_agg(entry ORDER BY distance, entry DESC))[:48]
    INTO cosines, closest
    FROM (SELECT entry, _distance(embedding, query) AS distance FROM vectors
          WHERE entry = ANY (known || batch.entry_ids) AND model = model_id OFFSET 0) compared;
    SELECT coalesce(string_agg(int8send(entry) || _vector_bytes(embedding), ''), '') INTO nearest
    FROM vectors WHERE entry = ANY (closest) AND model = model_id AND part < 4;
    initial := _pack_ids(best);
    traits := batch.traits;
    terms := batch.terms;
    allowed := batch.allowed;
    -- A space's index is out of date once more than 200 vectors were added after its snapshot.
    outdated_spaces := ARRAY(
        SELECT space FROM unnest(hints.spaces, hints.snapshots) indexed (space, taken)
        WHERE EXISTS (SELECT FROM _vectors_since(indexed.space, model_id, taken) OFFSET 200));
END $$;
CALL _set_scope_owner('_compare');

-- The access rule and the filter are applied again here, so this step alone decides which texts are returned.
CREATE OR REPLACE FUNCTION _fetch(scope jsonb, filters jsonb, requested bigint[]) RETURNS SETOF _memory_result
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
BEGIN
    PERFORM _enter(scope);
    f := _parse_filter(filters);
    -- OFFSET 0 is an optimisation fence: only the rows that pass are converted.
    RETURN QUERY SELECT shown.* FROM (SELECT m FROM memories m WHERE entry = ANY (requested) AND _matches(m, f) OFFSET 0) passing,
        _to_result(passing.m, f) shown;
END $$;
CALL _set_scope_owner('_fetch');

-- Each hit's neighbours, in order. The access rule and the time asked about apply to them; other filters do not.
CREATE OR REPLACE FUNCTION _neighbours(scope jsonb, filters jsonb, hits bigint[], max_count integer)
RETURNS TABLE (hit bigint, side integer, memory _memory_result)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
BEGIN
    PERFORM _enter(scope);
    f := _parse_filter(filters);
    RETURN QUERY
    SELECT middle.entry, near.side, _to_result(near.m, f) FROM memories middle, LATERAL (
        (SELECT -1 AS side, m FROM memories m
         WHERE thread = middle.thread AND (valid_from, arrived_at) < (middle.valid_from, middle.arrived_at)
           AND kind = middle.kind AND _is_in_force(m, f)
         ORDER BY valid_from DESC, arrived_at DESC LIMIT max_count)
        UNION ALL
        (SELECT 1, m FROM memories m
         WHERE thread = middle.thread AND (valid_from, arrived_at) > (middle.valid_from, middle.arrived_at)
           AND kind = middle.kind AND _is_in_force(m, f)
         ORDER BY valid_from, arrived_at LIMIT max_count)
    ) near
    WHERE middle.entry = ANY (hits) ORDER BY middle.entry, (near.m).valid_from, (near.m).arrived_at;
END $$;
CALL _set_scope_owner('_neighbours');

CALL _grant_to_scope('EXECUTE ON FUNCTION _pack_ids, _candidate_batch, _with_passages');

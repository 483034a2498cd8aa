-- The three steps of a recall: gather by words, compare by meaning, fetch the best. Ranking lies between them.
-- A small scope is shipped whole, and compared in the process. A large one ships its seeds, with their neighbours.

CREATE OR REPLACE FUNCTION _packed(entries bigint[]) RETURNS bytea LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    RETURN (SELECT coalesce(string_agg(int8send(entry), ''), '') FROM unnest(entries) entry);
END $$;

-- These seeds and the two entries on each side of them, but for those that the caller has.
CREATE OR REPLACE FUNCTION _shipment(seeds bigint[], known bigint[], f _filter,
                          OUT shipped bigint[], OUT traits bytea, OUT terms bytea, OUT allowed bytea)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    moment timestamptz := coalesce(f.as_of, _now());
BEGIN
    SELECT coalesce(array_agg(entry), '{}'), string_agg(near.traits, ''), string_agg(near.terms, '')
    INTO shipped, traits, terms
    FROM (
        SELECT DISTINCT ON (run.entry) run.* FROM entries seed, LATERAL (
            SELECT seed.entry, seed.traits, seed.terms
            UNION ALL
            (SELECT entry, e.traits, e.terms FROM entries e
             WHERE thread = seed.thread AND (live_from, arrived_at) < (seed.live_from, seed.arrived_at) AND live_until > moment
             ORDER BY live_from DESC, arrived_at DESC LIMIT 2)
            UNION ALL
            (SELECT entry, e.traits, e.terms FROM entries e
             WHERE thread = seed.thread AND (live_from, arrived_at) > (seed.live_from, seed.arrived_at)
               AND live_from <= moment AND live_until > moment
             ORDER BY live_from, arrived_at LIMIT 2)
        ) run
        WHERE seed.entry = ANY (seeds) AND run.entry NOT IN (SELECT unnest(known))
    ) near;
    IF NOT f IS NULL THEN
        allowed := _packed(_first_passing(shipped, f, NULL));
    END IF;
END $$;

CREATE OR REPLACE FUNCTION _gather(
    scope jsonb, filters jsonb, query text, framing text, given_size integer, most_whole bigint, fewest_seeds integer,
    OUT traits bytea, OUT terms bytea, OUT allowed bytea, OUT seeds bytea,
    OUT query_terms integer[], OUT framing_terms integer[], OUT query_digest bigint,
    OUT model_id integer, OUT model_name text, OUT dimensions integer, OUT unrelated real, OUT related real, OUT is_waiting boolean,
    -- The rest is null when the whole scope is shipped.
    OUT size bigint, OUT total_length bigint, OUT term_counts bigint[], OUT large_spaces bigint[],
    OUT speakers integer[], OUT most_seeds integer)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
    best bigint[];
    active models;
    named record;
    shipment record;
BEGIN
    PERFORM _enter(scope);
    f := _parsed_filter(filters);
    query_terms := ARRAY(SELECT term FROM _terms(query));
    framing_terms := CASE WHEN framing = '' THEN '{}' ELSE ARRAY(SELECT term FROM _terms(framing)) END;
    query_digest := hashtextextended(query, 0);
    active := _active_model(scope->>'tenant', NULL, given_size);
    model_id := active.id;
    model_name := active.name;
    dimensions := active.dimensions;
    unrelated := active.unrelated;
    related := active.related;
    is_waiting := _is_waiting(active.id);
    SELECT coalesce(sum(entries), 0), coalesce(sum(length), 0) INTO size, total_length FROM tallies;
    IF size <= most_whole AND total_length <= 100 * most_whole THEN
        best := CASE WHEN NOT f IS NULL THEN _all_passing(f) END;
        allowed := _packed(best);
        IF f.is_timed THEN
            SELECT string_agg(e.traits, ''), string_agg(e.terms, '') INTO traits, terms FROM entries e
            WHERE entry IN (SELECT unnest(best))
               OR live_from <= coalesce(f.as_of, _now()) AND live_until > greatest(f.as_of, _now());
        ELSE
            SELECT string_agg(e.traits, ''), string_agg(e.terms, '') INTO traits, terms
            FROM entries e WHERE live_from <= _now() AND live_until > _now();
        END IF;
        size := NULL;
        total_length := NULL;
        RETURN;
    END IF;

    -- The more there is, the more of it comes close to the best.
    most_seeds := greatest(fewest_seeds, least(25 + 0.3 * sqrt(size), 150));
    large_spaces := ARRAY(SELECT space FROM tallies GROUP BY space HAVING sum(entries) > 256 OR sum(length) > 15000);
    term_counts := _term_counts(query_terms);
    named := _named_speakers(query_terms, size);
    speakers := named.marks;
    best := _seeds_by_words(query_terms || speakers, term_counts || named.counts, size, total_length::float8 / size, f, most_seeds);
    shipment := _shipment(best, '{}', f);
    seeds := _packed(best);
    traits := shipment.traits;
    terms := shipment.terms;
    allowed := shipment.allowed;
END $$;
CALL _run_as_scope('_gather');

CREATE OR REPLACE FUNCTION _vectors(scope jsonb, model_id integer, wanted bigint[]) RETURNS bytea
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _enter(scope);
    RETURN (SELECT coalesce(string_agg(int8send(entry) || _numbers(embedding), ''), '') FROM vectors
            WHERE entry = ANY (wanted) AND model = model_id);
END $$;
CALL _run_as_scope('_vectors');

-- Adds a large scope's seeds by meaning to `known`, which _gather shipped. The cosines are those of both's parts.
CREATE OR REPLACE FUNCTION _compare(
    scope jsonb, filters jsonb, model_id integer, vector real[], known bigint[], hints _hints, period tstzrange,
    speakers integer[], most_seeds integer,
    OUT cosines bytea, OUT outgrown_spaces bigint[], OUT traits bytea, OUT terms bytea, OUT allowed bytea, OUT seeds bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    query vectors.embedding%TYPE := _halfvec(vector);
    f _filter;
    best bigint[];
    shipment record;
BEGIN
    PERFORM _enter(scope);
    f := _parsed_filter(filters);
    best := _seeds_by_meaning(model_id, query, hints, f, period, speakers, most_seeds);
    shipment := _shipment(best, known, f);
    SELECT coalesce(string_agg(int8send(entry) || float8send(-_distance(embedding, query)), ''), '') INTO cosines
    FROM vectors WHERE entry = ANY (known || shipment.shipped) AND model = model_id;
    seeds := _packed(best);
    traits := shipment.traits;
    terms := shipment.terms;
    allowed := shipment.allowed;
    outgrown_spaces := ARRAY(
        SELECT space FROM unnest(hints.spaces, hints.snapshots) sketched (space, taken)
        WHERE EXISTS (SELECT FROM _vectors_since(sketched.space, model_id, taken) OFFSET 200));
END $$;
CALL _run_as_scope('_compare');

-- The rule and the filter are applied again here, so only this step decides what is said.
CREATE OR REPLACE FUNCTION _fetch(scope jsonb, filters jsonb, wanted bigint[]) RETURNS SETOF _shown
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
BEGIN
    PERFORM _enter(scope);
    f := _parsed_filter(filters);
    RETURN QUERY SELECT shown.* FROM (SELECT m FROM memories m WHERE entry = ANY (wanted) AND _matches(m, f) OFFSET 0) passing,
        _show(passing.m, f) shown;
END $$;
CALL _run_as_scope('_fetch');

-- What surrounds each hit, in order. The rule and the time asked about apply to it, and other filters do not.
CREATE OR REPLACE FUNCTION _neighbours(scope jsonb, filters jsonb, hits bigint[], most integer)
RETURNS TABLE (hit bigint, side integer, memory _shown)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
BEGIN
    PERFORM _enter(scope);
    f := _parsed_filter(filters);
    RETURN QUERY
    SELECT middle.entry, near.side, _show(near.m, f) FROM memories middle, LATERAL (
        (SELECT -1 AS side, m FROM memories m
         WHERE thread = middle.thread AND (valid_from, arrived_at) < (middle.valid_from, middle.arrived_at)
           AND kind = middle.kind AND _is_in_force(m, f)
         ORDER BY valid_from DESC, arrived_at DESC LIMIT most)
        UNION ALL
        (SELECT 1, m FROM memories m
         WHERE thread = middle.thread AND (valid_from, arrived_at) > (middle.valid_from, middle.arrived_at)
           AND kind = middle.kind AND _is_in_force(m, f)
         ORDER BY valid_from, arrived_at LIMIT most)
    ) near
    WHERE middle.entry = ANY (hits) ORDER BY middle.entry, (near.m).valid_from, (near.m).arrived_at;
END $$;
CALL _run_as_scope('_neighbours');

CALL _grant_to_scope('EXECUTE ON FUNCTION _packed, _shipment');

-- The three steps of a recall: gather by words, compare by meaning, fetch the best. Ranking lies between them.
-- A small scope is shipped whole. A large one ships its best entries by each measure, with their neighbours.
SET LOCAL search_path = reticent, pg_temp;

-- The entries that pass a filter. Null when there is none.
CREATE FUNCTION _allowed(f _filter) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF f IS NULL THEN
        RETURN NULL;
    ELSIF f.thread IS NOT NULL THEN
        RETURN ARRAY(SELECT entry FROM memories m WHERE thread = f.thread AND _matches(m, f));
    END IF;
    RETURN ARRAY(SELECT entry FROM memories m WHERE _matches(m, f));
END $$;

CREATE FUNCTION _packed(entries bigint[]) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT
RETURN (SELECT coalesce(string_agg(int8send(entry), ''), '') FROM unnest(entries) entry);

-- These seeds and the two entries on each side of them. `links` pairs each with the one that follows it.
CREATE FUNCTION _around(seeds bigint[], OUT shipped bigint[], OUT links bigint[]) LANGUAGE plpgsql STABLE AS $$
DECLARE
    seed entries;
    run bigint[];
BEGIN
    shipped := seeds;
    links := '{}';
    FOR seed IN SELECT * FROM entries WHERE entry = ANY (seeds) AND thread IS NOT NULL LOOP
        run := ARRAY(
            SELECT entry FROM (
                (SELECT entry, live_from, arrived_at FROM entries
                 WHERE thread = seed.thread AND (live_from, arrived_at) <= (seed.live_from, seed.arrived_at)
                   AND live_until > now()
                 ORDER BY live_from DESC, arrived_at DESC LIMIT 3)
                UNION ALL
                (SELECT entry, live_from, arrived_at FROM entries
                 WHERE thread = seed.thread AND (live_from, arrived_at) > (seed.live_from, seed.arrived_at)
                   AND live_from <= now() AND live_until > now()
                 ORDER BY live_from, arrived_at LIMIT 2)
            ) near ORDER BY live_from, arrived_at);
        shipped := shipped || run;
        FOR place IN 2..cardinality(run) LOOP
            links := links || run[place - 1:place];
        END LOOP;
    END LOOP;
END $$;

-- The live entries with the best BM25, where k1 is 1.2 and b is 0.75.
CREATE FUNCTION _best_by_words(wanted integer[], counts bigint[], size bigint, mean_length float8,
                               allowed bigint[], most integer)
RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT scored.entry FROM (
            SELECT p.entry, sum(w.rarity * p.frequency / (p.frequency + 0.3::float8 + 0.9::float8 * p.length / mean_length)) AS score
            FROM (SELECT term, ln(1 + (size - count + 0.5::float8) / (count + 0.5::float8)) AS rarity
                  FROM unnest(wanted, counts) given (term, count) WHERE count > 0 OFFSET 0) w,
                 LATERAL (SELECT entry, frequency, length FROM postings WHERE term = w.term OFFSET 0) p
            WHERE allowed IS NULL OR p.entry IN (SELECT unnest(allowed))
            GROUP BY p.entry ORDER BY score DESC, p.entry DESC OFFSET 0
        ) scored
        WHERE (SELECT live_from <= now() AND live_until > now() FROM entries WHERE entry = scored.entry)
        LIMIT most);
END $$;

CREATE FUNCTION _best_by_meaning(model_id integer, query vectors.embedding%TYPE, allowed bigint[], most integer)
RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    reach integer := 2 * most;
    nearest bigint[];
    best bigint[];
BEGIN
    -- Parts of one text, and versions that are no longer true, may crowd the nearest. Then look further.
    LOOP
        nearest := ARRAY(
            SELECT entry FROM vectors WHERE model = model_id AND (allowed IS NULL OR entry IN (SELECT unnest(allowed)))
            ORDER BY _distance(embedding, query) + 0 LIMIT reach);
        best := ARRAY(
            SELECT entry FROM entries WHERE entry = ANY (nearest) AND live_from <= now() AND live_until > now()
            ORDER BY array_position(nearest, entry) LIMIT most);
        IF cardinality(best) = most OR cardinality(nearest) < reach THEN
            RETURN best;
        END IF;
        reach := 8 * reach;
    END LOOP;
END $$;

CREATE FUNCTION _gather(
    scope jsonb, filters jsonb, query text, seeds integer,
    OUT traits bytea, OUT terms bytea, OUT allowed bytea, OUT query_terms integer[],
    -- The rest is null when the whole scope is shipped.
    OUT links bytea, OUT size bigint, OUT total_length bigint, OUT term_counts bigint[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    passing bigint[];
    near record;
BEGIN
    PERFORM _enter(scope);
    passing := _allowed(_parsed_filter(filters));
    query_terms := ARRAY(SELECT term FROM _terms(query));
    SELECT coalesce(sum(entries), 0), coalesce(sum(length), 0) INTO size, total_length FROM tallies;
    IF size <= 1500 AND total_length <= 150000 THEN
        SELECT string_agg(e.traits, ''), string_agg(e.terms, '') INTO traits, terms
        FROM entries e WHERE live_from <= now() AND live_until > now();
        allowed := _packed(passing);
        size := NULL;
        total_length := NULL;
        RETURN;
    END IF;

    term_counts := ARRAY(SELECT (SELECT count(*) FROM postings WHERE term = wanted) FROM unnest(query_terms) wanted);
    near := _around(_best_by_words(query_terms, term_counts, size, total_length::float8 / size, passing, seeds));
    SELECT string_agg(e.traits, ''), string_agg(e.terms, '') INTO traits, terms
    FROM entries e WHERE entry = ANY (near.shipped);
    links := _packed(near.links);
    IF passing IS NOT NULL THEN
        allowed := _packed(ARRAY(SELECT unnest(near.shipped) INTERSECT SELECT unnest(passing)));
    END IF;
END $$;

-- `known` is what _gather shipped, or null if that was the whole scope. Cosines are null under another model.
CREATE FUNCTION _compare(
    scope jsonb, filters jsonb, model_name text, vector real[], known bigint[], seeds integer,
    OUT cosines bytea, OUT waiting boolean, OUT traits bytea, OUT terms bytea, OUT allowed bytea, OUT links bytea)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    model_id integer := _active_model(scope->>'tenant', model_name, cardinality(vector));
    query vectors.embedding%TYPE := _halfvec(vector);
    passing bigint[];
    near record;
    added bigint[];
BEGIN
    IF model_id IS NULL THEN
        RETURN;
    END IF;
    waiting := _is_waiting(model_id);
    PERFORM _enter(scope);
    IF known IS NULL THEN
        SELECT coalesce(string_agg(int8send(entry) || float8send(-_distance(embedding, query)), ''), '') INTO cosines
        FROM vectors WHERE model = model_id;
        RETURN;
    END IF;

    passing := _allowed(_parsed_filter(filters));
    near := _around(_best_by_meaning(model_id, query, passing, seeds));
    added := ARRAY(SELECT unnest(near.shipped) EXCEPT SELECT unnest(known));
    SELECT string_agg(e.traits, ''), string_agg(e.terms, '') INTO traits, terms FROM entries e WHERE entry = ANY (added);
    SELECT coalesce(string_agg(int8send(entry) || float8send(-_distance(embedding, query)), ''), '') INTO cosines
    FROM vectors WHERE entry = ANY (known || added) AND model = model_id;
    links := _packed(near.links);
    IF passing IS NOT NULL THEN
        allowed := _packed(ARRAY(SELECT unnest(added) INTERSECT SELECT unnest(passing)));
    END IF;
END $$;

-- The rule and the filter are applied again here, so only this step decides what is said.
CREATE FUNCTION _fetch(scope jsonb, filters jsonb, wanted bigint[]) RETURNS SETOF memories
LANGUAGE plpgsql STABLE AS $$
DECLARE
    f _filter;
BEGIN
    PERFORM _enter(scope);
    f := _parsed_filter(filters);
    RETURN QUERY SELECT * FROM memories m WHERE entry = ANY (wanted) AND _matches(m, f);
END $$;

CALL _run_as_scope('_gather', '_compare', '_fetch');
CALL _grant_to_scope('EXECUTE ON FUNCTION _allowed, _packed, _around, _best_by_words, _best_by_meaning');
CALL _seal();

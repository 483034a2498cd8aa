-- A large scope is not ranked whole. These functions find its initial candidates, by keywords and by meaning.
-- They run after _enter, under row-level security.

-- The first of these entries that are in force and pass the filter.
CREATE OR REPLACE FUNCTION _first_passing(ranked bigint[], f _filter, max_count integer) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF f IS NULL THEN
        RETURN ARRAY(
            SELECT candidate FROM unnest(ranked) candidate
            WHERE (SELECT live_from <= _now() AND live_until > _now() FROM entries WHERE entry = candidate) LIMIT max_count);
    END IF;
    RETURN ARRAY(
        SELECT candidate FROM unnest(ranked) candidate
        WHERE (SELECT _matches(m, f) FROM memories m WHERE entry = candidate) LIMIT max_count);
END $$;

CREATE OR REPLACE FUNCTION _all_passing(f _filter) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    large bigint[];
    small bigint[];
    indexed bigint[];
BEGIN
    IF f.versions IS NOT NULL THEN
        RETURN ARRAY(SELECT entry FROM memories m WHERE entry = ANY (f.versions) AND _matches(m, f));
    ELSIF f.thread IS NOT NULL THEN
        RETURN ARRAY(SELECT entry FROM memories m WHERE thread = f.thread AND _matches(m, f));
    ELSIF f.indexed_test IS NOT NULL THEN
        -- Reading a small space costs less than a search of the index.
        large := ARRAY(SELECT space FROM tallies WHERE space = ANY ((SELECT _readable())::bigint[]) GROUP BY space HAVING sum(entries) > 256);
        small := ARRAY(SELECT unnest(_readable()) EXCEPT SELECT unnest(large));
        indexed := _versions_with_metadata(large, f.indexed_test);
        RETURN _first_passing(indexed, f, NULL) || ARRAY(SELECT entry FROM memories m WHERE space = ANY (small) AND _matches(m, f));
    END IF;
    RETURN ARRAY(SELECT entry FROM memories m WHERE _matches(m, f));
END $$;

CREATE OR REPLACE FUNCTION _term_counts(terms integer[]) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT (SELECT count(*) FROM postings WHERE space = ANY ((SELECT _readable())::bigint[]) AND term = requested) FROM unnest(terms) requested);
END $$;

-- The keys of the speakers that these terms name. A frequent speaker is left out, being well represented anyway.
CREATE OR REPLACE FUNCTION _named_speakers(terms integer[], size bigint, OUT speaker_keys integer[], OUT counts bigint[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    max_count CONSTANT bigint := least(size / 3, 4000);
BEGIN
    SELECT array_agg(~requested), array_agg(count) INTO speaker_keys, counts FROM unnest(terms) requested,
    LATERAL (SELECT count(*) FROM (SELECT FROM postings WHERE space = ANY ((SELECT _readable())::bigint[]) AND term = ~requested LIMIT max_count + 1) said) spoken
    WHERE count BETWEEN 1 AND max_count;
END $$;

-- Entries by BM25 (k1 is 1.2, b is 0.75), from at most `budget` postings: the rarest terms' first, then the newest.
-- A term may be a speaker's key, which doubles the score of that speaker's messages.
CREATE OR REPLACE FUNCTION _by_words(terms integer[], counts bigint[], size bigint, mean_length float8, budget bigint, max_count bigint)
RETURNS TABLE (entry bigint, score float8) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT p.entry, sum(w.rarity * p.frequency / (p.frequency + 0.3::float8 + w.per_term * p.length))
                    * CASE min(p.frequency) WHEN 0 THEN 2::float8 ELSE 1 END AS score
    FROM (
        SELECT term, 2.2::float8 * ln(1 + (size - count + 0.5::float8) / (count + 0.5::float8)) AS rarity,
               0.9::float8 / mean_length AS per_term,
               greatest(budget + count - sum(count) OVER (ORDER BY count, term), 0) AS quota
        FROM unnest(terms, counts) given (term, count) WHERE count > 0 OFFSET 0
    ) w, LATERAL (
        SELECT entry, frequency, length FROM postings WHERE space = ANY ((SELECT _readable())::bigint[]) AND term = w.term ORDER BY space DESC, entry DESC LIMIT w.quota
    ) p
    GROUP BY p.entry HAVING max(p.frequency) > 0 ORDER BY score DESC, p.entry DESC LIMIT max_count;
END;

CREATE OR REPLACE FUNCTION _candidates_by_words(terms integer[], counts bigint[], size bigint, mean_length float8, f _filter, max_count integer)
RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    budget CONSTANT bigint := 6000;
    depth bigint := CASE WHEN f IS NULL THEN 2 ELSE 20 END * max_count;
    total bigint := (SELECT sum(count) FROM unnest(counts) count);
    ranked bigint[] := ARRAY(SELECT entry FROM _by_words(terms, counts, size, mean_length, budget, depth));
    initial bigint[] := _first_passing(ranked, f, max_count);
    passing bigint[];
BEGIN
    IF cardinality(initial) = max_count OR cardinality(ranked) < depth AND coalesce(total, 0) <= budget THEN
        RETURN initial;
    END IF;
    -- Few entries pass the filter, so start from those.
    passing := _all_passing(f);
    IF cardinality(passing) <= max_count THEN
        RETURN ARRAY(
            SELECT entry FROM entries e WHERE entry = ANY (passing)
              AND EXISTS (SELECT FROM _unpacked(e.terms) WHERE term = ANY (_candidates_by_words.terms)));
    END IF;
    RETURN ARRAY(
        SELECT entry FROM _by_words(terms, counts, size, mean_length, total, total)
        WHERE (entry IN (SELECT unnest(passing))) IS TRUE LIMIT max_count);
END $$;

-- The results of a process's binary indexes: see binary_index.py.
CREATE TYPE _index_hints AS (spaces bigint[], snapshots pg_snapshot[], suggested bigint[]);

-- The vectors that came into a space after this snapshot was taken.
CREATE OR REPLACE FUNCTION _vectors_since(space_id bigint, model_id integer, taken pg_snapshot) RETURNS SETOF vectors
LANGUAGE sql STABLE
BEGIN ATOMIC
    -- Stamps from the future are those of another server, from whose dump this one was restored.
    SELECT * FROM vectors WHERE space = space_id AND model = model_id
      AND stamp >= pg_snapshot_xmax(taken) AND stamp < pg_snapshot_xmax(pg_current_snapshot())
    UNION ALL
    SELECT v.* FROM pg_snapshot_xip(taken) unfinished, LATERAL (
        SELECT * FROM vectors WHERE space = space_id AND model = model_id AND stamp = unfinished OFFSET 0) v;
END;

-- Hints only save reading. The suggested entries are compared exactly, and so is every vector that no index covers.
CREATE OR REPLACE FUNCTION _by_meaning(model_id integer, query vectors.embedding%TYPE, hints _index_hints, max_count integer)
RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT entry FROM (
            SELECT entry, distance FROM (
                SELECT entry, _distance(embedding, query) AS distance FROM vectors
                WHERE entry = ANY (hints.suggested) AND model = model_id
                UNION ALL
                SELECT v.* FROM unnest(hints.spaces, hints.snapshots) indexed (space, taken), LATERAL (
                    SELECT entry, _distance(embedding, query) FROM _vectors_since(indexed.space, model_id, taken) OFFSET 0) v
                UNION ALL
                SELECT v.* FROM unnest(_readable()) plain, LATERAL (
                    SELECT entry, _distance(embedding, query) FROM vectors WHERE space = plain AND model = model_id OFFSET 0) v
                WHERE plain <> ALL (coalesce(hints.spaces, '{}'))
            ) parts ORDER BY distance LIMIT max_count
        ) nearest GROUP BY entry ORDER BY min(distance), entry DESC);
END $$;

-- The nearest entries overall, plus the nearest within the query's period and by the speakers that it names.
CREATE OR REPLACE FUNCTION _candidates_by_meaning(model_id integer, query vectors.embedding%TYPE, hints _index_hints, f _filter,
                                  period tstzrange, speakers integer[], max_count integer)
RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    ranked bigint[] := _by_meaning(model_id, query, hints,
        CASE WHEN f IS NULL AND period IS NULL AND speakers IS NULL THEN 8 ELSE 30 END * max_count);
    initial bigint[] := _first_passing(ranked, f, max_count);
BEGIN
    IF cardinality(initial) < max_count THEN
        -- Few pass, or the parts of a few long texts crowd out the rest.
        ranked := ARRAY(
            SELECT passing FROM unnest(_all_passing(f)) passing, LATERAL (
                SELECT min(_distance(embedding, query)) AS distance FROM vectors WHERE entry = passing AND model = model_id) v
            WHERE distance IS NOT NULL ORDER BY distance, passing DESC LIMIT 30 * max_count);
        initial := ranked[:max_count];
    END IF;
    IF speakers IS NOT NULL THEN
        initial := initial[:max_count / 2] || _first_passing(ARRAY(
            SELECT candidate FROM unnest(ranked) candidate
            WHERE (candidate IN (SELECT entry FROM postings WHERE space = ANY ((SELECT _readable())::bigint[]) AND term = ANY (speakers))) IS TRUE), f, max_count);
    END IF;
    IF period IS NOT NULL THEN
        initial := initial || _first_passing(ARRAY(
            SELECT candidate FROM unnest(ranked) candidate
            WHERE (SELECT period @> live_from FROM entries WHERE entry = candidate) LIMIT 2 * max_count), f, max_count / 2);
    END IF;
    RETURN ARRAY(SELECT entry FROM unnest(initial) WITH ORDINALITY given (entry, place) GROUP BY entry ORDER BY min(place));
END $$;

-- One bit for each dimension of each vector in a space: whether it is above the space's mean.
-- Given the centre and snapshot of an earlier index, it returns only the vectors added since.
CREATE OR REPLACE FUNCTION _binary_index(scope jsonb, size integer, space_id bigint,
                        INOUT centre real[], INOUT taken pg_snapshot, OUT rows bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    model_id integer := (_active_model(scope->>'tenant', NULL, size)).id;
    middle vectors.embedding%TYPE;
BEGIN
    PERFORM _enter(scope);
    IF centre IS NULL THEN
        centre := _mean(ARRAY(
            SELECT embedding FROM vectors WHERE space = space_id AND model = model_id
            ORDER BY hashint8(entry), part LIMIT 256));
    END IF;
    middle := _halfvec(centre);
    SELECT string_agg(int8send(v.entry) || _signs(embedding, middle) || (
        SELECT timestamptz_send(live_from) || int4send(coalesce((_speaker_marks(traits))[1], 0))
        FROM entries WHERE entry = v.entry), '') INTO rows
    FROM (SELECT entry, embedding FROM vectors WHERE taken IS NULL AND space = space_id AND model = model_id
          UNION ALL
          SELECT entry, embedding FROM _vectors_since(space_id, model_id, taken) WHERE taken IS NOT NULL) v;
    taken := pg_current_snapshot();
END $$;
CALL _set_scope_owner('_binary_index');

CALL _grant_to_scope('EXECUTE ON FUNCTION _first_passing, _all_passing, _term_counts, _named_speakers, _by_words, '
    '_candidates_by_words, _vectors_since, _by_meaning, _candidates_by_meaning');

-- Ranking for callers who have only SQL. It has the library's main signals, with fixed weights of its own.

-- The month or the days that a query names.
CREATE OR REPLACE FUNCTION _period_of(query text, moment timestamptz, zone text) RETURNS tstzrange LANGUAGE plpgsql STABLE AS $$
DECLARE
    months CONSTANT text[] := '{january,february,march,april,may,june,july,august,september,october,november,december}';
    lowered text := lower(left(query, 2000) COLLATE "C");
    named text[] := regexp_match(lowered, '\m(?:([0-3]?[0-9])(?:st|nd|rd|th)? (?:of )?)?(' || array_to_string(months, '|')
        || ')(?: ([0-3]?[0-9])(?:st|nd|rd|th)?)?,? ((?:19|20)[0-9][0-9])\M');
    days bytea := _days_referred_to(lowered, (moment AT TIME ZONE zone)::date);
    first date;
    last date;
BEGIN
    IF named IS NOT NULL THEN
        first := make_date(named[4]::integer, array_position(months, named[2]), 1) + coalesce(coalesce(named[1], named[3])::integer - 1, 0);
        last := first + CASE WHEN coalesce(named[1], named[3]) IS NULL THEN 30 ELSE 0 END;
    ELSIF days <> '\x7fff8000' THEN
        first := '2000-01-01'::date + (_integer_at(days, 0) >> 16);
        last := '2000-01-01'::date + (_integer_at(days, 0) << 16 >> 16);
    ELSE
        RETURN NULL;
    END IF;
    RETURN tstzrange(first::timestamp AT TIME ZONE zone, (last + 1)::timestamp AT TIME ZONE zone);
END $$;

-- Each candidate's weighted sum, and the clues for its score. Bytes 64 and 65 of `traits` are its flags.
CREATE OR REPLACE FUNCTION _weighted_sums(candidates bigint[], cosines float8[], requested integer[], counts bigint[], size bigint, mean_length float8,
                         period tstzrange, asks_when boolean, digest bytea)
RETURNS TABLE (entry bigint, total float8, cosine float8, coverage float8, nearby float8, is_exact boolean)
LANGUAGE sql STABLE SET enable_nestloop = off
BEGIN ATOMIC
    WITH c AS MATERIALIZED (
        SELECT e.entry, e.length, e.traits, e.live_from, given.cosine, coalesce(e.thread, -e.entry) AS thread,
               e.thread IS NOT NULL AND get_byte(e.traits, 65) & 4 = 0 AS is_message, _speaker_marks(e.traits) AS speaker_keys,
               row_number() OVER (PARTITION BY coalesce(e.thread, -e.entry) ORDER BY e.live_from, e.arrived_at) AS place
        FROM unnest(candidates, cosines) given (entry, cosine) JOIN entries e ON e.entry = given.entry AND e.entry = ANY (candidates)
    ), w AS MATERIALIZED (
        SELECT term, is_name, weight / sum(weight) OVER () AS weight FROM (
            SELECT term, is_name, ln((size + 21) / (count + 0.5::float8)) ^ 1.4 * CASE WHEN is_name THEN 0.3 ELSE 1 END
            FROM unnest(requested, counts) given (term, count), LATERAL (SELECT EXISTS (SELECT FROM c WHERE ~term = ANY (speaker_keys))) named (is_name)
        ) raw (term, is_name, weight)
    ), found AS MATERIALIZED (
        SELECT thread, place, term, weight, frequency / (frequency + 0.4 + 0.25 * c.length / mean_length) AS strength
        FROM (SELECT entry, term, frequency FROM postings WHERE space = ANY ((SELECT _readable())::bigint[]) AND term = ANY (requested) OFFSET 0) p JOIN c USING (entry) JOIN w USING (term)
    ), words AS MATERIALIZED (
        SELECT thread, place, sum(weight * own) AS own, sum(weight) FILTER (WHERE own > 0) AS coverage,
               sum(weight * near / (near + 0.7)) AS nearby
        FROM (
            SELECT thread, place + step AS place, weight, sum(strength * share) AS near, sum(strength) FILTER (WHERE step = 0) AS own
            FROM found, LATERAL (VALUES (2, 0.65::float8), (1, 0.75), (0, 1), (-1, 0.4), (-2, 0.3)) shares (step, share)
            GROUP BY 1, 2, term, weight) by_term
        GROUP BY thread, place
    ), sessions AS MATERIALIZED (
        SELECT thread, sum(weight * strength / (strength + 1)) AS words
        FROM (SELECT thread, weight, sum(strength) AS strength FROM found GROUP BY thread, term, weight) by_term GROUP BY thread
    ), signals AS (
        SELECT c.*, coalesce(words.coverage, 0) AS coverage, coalesce(words.nearby, 0) AS nearby,
               coalesce(c.cosine, 0.1 + 0.6 * coalesce(words.coverage, 0)) AS meaning,
               coalesce(words.own, 0) / (coalesce(max(words.own) OVER (), 0) + 0.1) AS own,
               coalesce(words.nearby, 0) / (coalesce(max(words.nearby) OVER (), 0) + 0.1) AS around,
               coalesce(sessions.words, 0) / (coalesce(max(sessions.words) OVER (), 0) + 0.1) AS in_session,
               ARRAY(SELECT ~term FROM w WHERE is_name) AS named
        FROM c LEFT JOIN words USING (thread, place) LEFT JOIN sessions USING (thread)
    )
    SELECT entry,
           6.5 * meaning + CASE WHEN is_message THEN
               1.5 * own + 4.5 * around + 1.5 * in_session + 2 * (max(meaning) OVER thread - max(meaning) OVER ())
               + 3 * coalesce(lag(own * (get_byte(traits, 65) >> 4 & 1)) OVER (thread ORDER BY place), 0)
               + 0.5 * (place = 1)::integer + 0.6 * least(ln((length + 1) / 30::float8), 0)
               - 2.6 * (named <> '{}' AND speaker_keys <> '{}' AND NOT speaker_keys && named)::integer
           ELSE 5 * own + 1.5 * around + 1.5 * coverage END
           - 0.5 * greatest(ln((length + 1) / 30::float8), 0)
           + 1.5 * (asks_when AND get_byte(traits, 65) & 8 > 0)::integer
           + CASE WHEN period IS NULL THEN 0 ELSE 3.8 * exp(-least(greatest(
               date_part('epoch', lower(period) - live_from) / 5, date_part('epoch', live_from - upper(period)) / 10, 0) / 86400, 30)) END,
           meaning, coverage, nearby, substr(traits, 41, 8) = digest
    FROM signals WINDOW thread AS (PARTITION BY thread);
END;

CREATE OR REPLACE FUNCTION _ranked(scope jsonb, filters jsonb, query text, vector real[], max_count integer, min_score float8, moment timestamptz)
RETURNS TABLE (score float8, memory _memory_result) LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter;
    active models;
    target vectors.embedding%TYPE := _halfvec(vector);
    parsed record := _query_terms(query, '');
    requested integer[] := parsed.terms;
    period tstzrange := _period_of(coalesce(parsed.date_words, query), moment, coalesce((_current_actor()).timezone, 'UTC'));
    counts bigint[];
    size bigint;
    mean_length float8;
    named record;
    candidates bigint[];
    cosines float8[];
    passing bigint[];
    small float8;
    unknown float8;
BEGIN
    f := _parse_filter(filters);
    IF vector IS NOT NULL THEN
        active := _active_model(scope->>'tenant', NULL, cardinality(vector));
    END IF;
    SELECT sum(entries), greatest(sum(length) / nullif(sum(entries), 0), 1) INTO size, mean_length FROM tallies WHERE space = ANY (readable);
    IF coalesce(size, 0) = 0 OR requested = '{}' AND vector IS NULL THEN
        RETURN;
    END IF;
    counts := _term_counts(requested);
    IF size <= 1500 THEN
        passing := _all_passing(f);
        candidates := ARRAY(
            SELECT entry FROM entries WHERE space = ANY (readable) AND live_from <= _now() AND live_until > _now() UNION SELECT unnest(passing));
    ELSE
        named := _named_speakers(requested, size);
        candidates := _candidates_by_words(requested || named.speaker_keys, counts || named.counts, size, mean_length, f, greatest(max_count, 60))
            || CASE WHEN vector IS NOT NULL THEN _candidates_by_meaning(active.id, target, NULL, f, period, named.speaker_keys, greatest(max_count, 60)) END;
        candidates := (_candidate_batch(candidates, '{}', f)).entry_ids;
        passing := _first_passing(candidates, f, NULL);
    END IF;
    IF vector IS NOT NULL THEN
        cosines := ARRAY(
            SELECT _standard_cosine(best, active.unrelated, active.related)
            FROM unnest(candidates) candidate, LATERAL (
                SELECT -min(_distance(embedding, target)) AS best FROM vectors WHERE entry = candidate AND model = active.id) parts);
    END IF;
    small := least(greatest(2.5 - log(size), 0), 1);
    unknown := (SELECT coalesce(avg((count = 0)::integer), 0) FROM unnest(counts) count);

    RETURN QUERY
    WITH best AS (
        SELECT w.*, row_number() OVER (ORDER BY is_exact DESC, total DESC, w.entry DESC) AS rank
        FROM _weighted_sums(candidates, cosines, requested, counts, size, mean_length, period,
                      query ~* '^\s*when\M|\m(what|which) (year|month|day|date)\M', int8send(hashtextextended(query, 0))) w
        WHERE (w.entry IN (SELECT unnest(passing))) IS TRUE AND (vector IS NOT NULL OR nearby > 0)
        ORDER BY rank LIMIT greatest(max_count, 20)
    ), clues AS (
        SELECT *, least(max(total) OVER () - total, 12) AS behind, max(cosine) FILTER (WHERE rank <= 20) OVER () AS best_cosine FROM best
    ), scored AS (
        SELECT clues.entry, rank, min(greatest(0.99 * is_exact::integer, 0.65 * coverage ^ 3, 1 / (1 + exp(-(
            small * (8.2 * cosine + coverage + 2.6 * nearby - 0.36 * behind + 2.1 * best_cosine - 3.2)
            + (1 - small) * (0.9 * cosine + 0.5 * coverage - 0.27 * behind + 4.8 * best_cosine - 3 * unknown - 1.1))))))
            OVER (ORDER BY rank) AS chance
        FROM clues
    )
    SELECT chance, _to_result(stored.m, f) FROM scored, LATERAL (SELECT m FROM memories m WHERE m.entry = scored.entry AND _matches(m, f) OFFSET 0) stored
    WHERE rank <= max_count AND chance >= coalesce(min_score, 0) ORDER BY rank;
END $$;
CALL _set_scope_owner('_ranked');

CALL _grant_to_scope('EXECUTE ON FUNCTION _period_of, _weighted_sums');

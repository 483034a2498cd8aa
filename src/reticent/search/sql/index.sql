-- The search index. All of it is derived from the memories, and can be rebuilt from them.

-- IN makes a hash table, where `= ANY` would go through every space for each row. But it reaches no index, so a query
-- that reads a whole scope must also say `space = ANY (readable)`.
CREATE POLICY reading ON entries FOR SELECT USING (space IN (SELECT unnest(_readable())));
CREATE POLICY reading ON postings FOR SELECT USING (space IN (SELECT unnest(_readable())));
CREATE POLICY reading ON tallies FOR SELECT USING (space IN (SELECT unnest(_readable())));
CREATE POLICY reading ON vectors FOR SELECT USING (space IN (SELECT unnest(_readable())));

-- Bound to pgvector's operator now, so that no search_path has to name the schema that holds it.
CREATE OR REPLACE FUNCTION _distance(a halfvec, b halfvec) RETURNS double precision LANGUAGE sql IMMUTABLE
RETURN a <#> b;

-- A model's cosine on the default model's scale, given its own usual cosines: see embeddings/scale.py.
CREATE OR REPLACE FUNCTION _standard_cosine(cosine float8, unrelated real, related real) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN coalesce(0.04 + 0.44 * (cosine - unrelated) / (related - unrelated), cosine);

CREATE OR REPLACE FUNCTION _halfvec(numbers real[]) RETURNS halfvec LANGUAGE sql IMMUTABLE RETURN numbers::halfvec;

CREATE OR REPLACE FUNCTION _signs(embedding halfvec, centre halfvec) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN substr(bit_send(binary_quantize(embedding - centre)), 5);

CREATE OR REPLACE FUNCTION _vector_bytes(embedding halfvec) RETURNS bytea LANGUAGE sql IMMUTABLE RETURN substr(halfvec_send(embedding), 5);

CREATE OR REPLACE FUNCTION _mean(embeddings halfvec[]) RETURNS real[] LANGUAGE sql IMMUTABLE
RETURN (SELECT avg(embedding)::real[] FROM unnest(embeddings) embedding);

-- A summary belongs to its session, and is no message's neighbour.
CREATE OR REPLACE FUNCTION _indexed_thread(m memories) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN CASE WHEN m.kind <> 'summary' THEN m.thread END;

-- A tenant's spaces, as the index numbers them: archived entries are stored under the negated id of their space.
CREATE OR REPLACE FUNCTION _indexed_spaces(tenant_id text) RETURNS bigint[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT unnest(ARRAY[id, -id]) FROM spaces WHERE tenant = tenant_id);

-- An entry's ranking features, packed for the column `traits`. For the layout, see FEATURES in candidates.py.
CREATE OR REPLACE FUNCTION _traits(m memories, distinct_terms integer, length integer) RETURNS bytea LANGUAGE sql STABLE
RETURN int8send(m.entry) || int8send(coalesce(_indexed_thread(m), 0))
    || timestamptz_send(m.valid_from) || timestamptz_send(m.arrived_at)
    || int4send(distinct_terms) || int4send(length)
    || _text_traits(m.text, m.speaker, m.role, m.valid_from, m.kind);

CREATE OR REPLACE FUNCTION _integer_at(bytes bytea, at integer) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN (get_byte(bytes, at) << 24) | (get_byte(bytes, at + 1) << 16) | (get_byte(bytes, at + 2) << 8) | get_byte(bytes, at + 3);

CREATE OR REPLACE FUNCTION _unpacked(terms bytea) RETURNS TABLE (term integer, frequency smallint) LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    -- Without the copy, a long value would be fetched from its TOAST table again for each byte.
    SELECT _integer_at(bytes, at), ((get_byte(bytes, at + 4) << 8) | get_byte(bytes, at + 5))::smallint
    FROM (SELECT terms || ''::bytea OFFSET 0) copied (bytes), generate_series(0, length(bytes) - 1, 6) at;
END;

-- The terms of an entry's speaker. Their bits are inverted, to distinguish them from the same words in a text.
CREATE OR REPLACE FUNCTION _speaker_marks(traits bytea) RETURNS integer[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN array_remove(ARRAY[~_integer_at(traits, 48), ~_integer_at(traits, 52), ~_integer_at(traits, 56)], ~0);
END $$;

-- Adds to a space's counts. It merges the rows that no other writer has locked, so writers never wait for each other.
CREATE OR REPLACE FUNCTION _tally(space_id bigint, added_entries bigint, added_length bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH folded AS (
        DELETE FROM tallies
        WHERE ctid = ANY (ARRAY(SELECT ctid FROM tallies WHERE space = space_id FOR UPDATE SKIP LOCKED))
        RETURNING entries, length
    )
    INSERT INTO tallies
    SELECT space_id, coalesce(sum(entries), 0) + added_entries, coalesce(sum(length), 0) + added_length FROM folded;
END $$;

-- Makes the index agree with these memories, whatever has happened to them. A hidden memory is removed from it.
-- Entries without vectors are queued for due_at. With `changed`, only those versions are indexed again.
CREATE OR REPLACE FUNCTION _reindex(tenant_id text, ids uuid[], due_at timestamptz, changed bigint[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    versions bigint[] := ARRAY(
        SELECT entry FROM memories WHERE changed IS NULL AND id = ANY (ids) AND tenant = tenant_id
        UNION SELECT entry FROM memories WHERE entry = ANY (changed) AND tenant = tenant_id);
    shown bigint[] := ARRAY(SELECT entry FROM memories WHERE entry = ANY (versions) AND hidden_from > _now());
    old entries;
BEGIN
    PERFORM _tally(space, -count(*), -sum(length)) FROM entries WHERE entry = ANY (versions) GROUP BY space;
    FOR old IN DELETE FROM entries WHERE entry = ANY (versions) RETURNING * LOOP
        DELETE FROM postings
        WHERE space = old.space AND entry = old.entry
          AND term = ANY (ARRAY(SELECT term FROM _unpacked(old.terms)) || _speaker_marks(old.traits));
    END LOOP;

    INSERT INTO entries
    SELECT m.entry, CASE WHEN m.is_cold THEN -m.space ELSE m.space END, _indexed_thread(m), m.valid_from,
           least(m.valid_until, m.hidden_from), m.arrived_at, t.length, _traits(m, t.count, t.length), t.terms
    FROM memories m, LATERAL (
        SELECT count(*)::integer AS count, coalesce(sum(frequency), 0)::integer AS length,
               coalesce(string_agg(int4send(term) || int2send(frequency), ''), '') AS terms
        FROM _terms(m.text)
    ) t
    WHERE m.entry = ANY (shown);
    INSERT INTO postings (space, entry, term, frequency, length)
    SELECT e.space, e.entry, t.term, t.frequency, least(e.length, 32767)
    FROM entries e, _unpacked(e.terms) t WHERE e.entry = ANY (shown);
    INSERT INTO postings (space, entry, term, frequency, length)
    SELECT space, entry, unnest(_speaker_marks(traits)), 0, 0 FROM entries WHERE entry = ANY (shown)
    ON CONFLICT DO NOTHING;
    PERFORM _tally(space, count(*), sum(length)) FROM entries WHERE entry = ANY (shown) GROUP BY space;

    DELETE FROM vectors WHERE entry = ANY (versions) AND entry <> ALL (shown);
    DELETE FROM unembedded WHERE entry = ANY (versions) AND entry <> ALL (shown);
    UPDATE vectors v SET stamp = DEFAULT, space = (SELECT space FROM entries WHERE entry = v.entry)
    WHERE entry = ANY (shown) AND space <> (SELECT space FROM entries WHERE entry = v.entry);
    IF NOT EXISTS (SELECT FROM models WHERE tenant = tenant_id) THEN
        INSERT INTO models (tenant, active) VALUES (tenant_id, true) ON CONFLICT DO NOTHING;
    END IF;
    INSERT INTO unembedded
    SELECT waiting, models.id, due_at FROM unnest(shown) waiting, models
    WHERE models.tenant = tenant_id AND NOT EXISTS (SELECT FROM vectors WHERE entry = waiting AND model = models.id)
    ON CONFLICT DO NOTHING;
END $$;
CALL _plan_by_index('_reindex');

CALL _grant_to_scope('SELECT ON entries, postings, tallies, vectors');
CALL _grant_to_scope('EXECUTE ON FUNCTION _distance, _halfvec, _signs, _vector_bytes, _mean, _integer_at, _unpacked, _speaker_marks,'
    ' _reindex, _standard_cosine');

-- Finds the messages and notes on a topic. The thresholds are cosines on the default model's scale, and
-- tests/forgetting/test_topics.py measures what they miss and what they take wrongly.

-- "What I said about the therapist and my medication" has the parts "therapist" and "medication".
CREATE OR REPLACE FUNCTION _topic_parts(description text) RETURNS text[] LANGUAGE sql IMMUTABLE SET search_path = reticent, pg_temp
RETURN ARRAY(
    SELECT part FROM regexp_split_to_table(
            regexp_replace((_split_description(description)).target, _english('framing'), '', 'i'), _english('conjunction')) written,
        -- A compound may have been said without its hyphen.
        regexp_replace(regexp_replace(regexp_replace(written, '(?<=[a-z]{3})-(?=[a-z]{3})', ' ', 'g'), _english('framing'), '', 'i'), _english('opening'), '', 'i') part
    WHERE EXISTS (SELECT FROM _stems(regexp_replace(part, _english('filler'), ' ', 'gi')) WHERE _stem(stem) IS NOT NULL));

-- Each version's highest cosine with a vector.
CREATE OR REPLACE FUNCTION _closeness(readable bigint[], active models, vector real[]) RETURNS TABLE (entry bigint, cosine float8) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT entry, _standard_cosine(best, active.unrelated, active.related)
    FROM (SELECT v.entry, max(-_distance(v.embedding, (SELECT _halfvec(vector)))) FROM vectors v
          WHERE vector IS NOT NULL AND v.space = ANY (readable || ARRAY(SELECT -unnest(readable))) AND v.model = active.id GROUP BY v.entry) each_version (entry, best);
END;

-- The user's next messages that go on from this one, such as "does it interact with ibuprofen".
CREATE OR REPLACE FUNCTION _follow_ups(m memories, cosines jsonb, topic_words text) RETURNS SETOF bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
    next memories;
    was_asked boolean := false;
    cosine float8;
BEGIN
    FOR next IN SELECT * FROM memories WHERE thread = m.thread AND kind = 'message' AND (valid_from, arrived_at) > (m.valid_from, m.arrived_at)
        AND id <> m.id AND valid_from < m.valid_from + interval '2 hours' AND replaced_at IS NULL AND space = ANY (_readable()) AND hidden_from > _now()
        ORDER BY valid_from, arrived_at LIMIT 8
    LOOP
        IF (next.role, next.user_id, next.speaker) IS DISTINCT FROM (m.role, m.user_id, m.speaker) THEN
            was_asked := next.role = 'assistant' AND next.text ~ '\?\W*$';
            CONTINUE;
        END IF;
        cosine := cosines->>next.entry::text;
        EXIT WHEN length(next.text) > 160 OR next.text !~ '\S+ \S+ \S' OR next.text ~* _english('new_subject') OR NOT (
            coalesce(cosine >= CASE WHEN next.text ~* topic_words THEN 0.4 ELSE 0.25 END, false) AND next.text ~ '\w{5}' OR next.text ~* _english('follow_up') AND coalesce(cosine >= 0.05 OR _max_similarity(m.entry, next.entry) >= 0.15, true)
            OR was_asked AND next.text !~ '\?' AND coalesce(cosine >= 0.15, false));
        RETURN NEXT next.entry;
    END LOOP;
END $$;

-- Those of the versions that are on one part of a topic.
CREATE OR REPLACE FUNCTION _on_topic(versions bigint[], part text, is_personal boolean, active models, vector real[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET jit = off AS $$
DECLARE
    stems text[] := ARRAY(SELECT stem FROM _stems(regexp_replace(part, _english('filler'), ' ', 'gi')) WHERE _stem(stem) IS NOT NULL);
    terms integer[] := ARRAY(SELECT hashtext(stem) FROM unnest(stems) stem);
    names text := (SELECT '\m(?:' || string_agg(name[1], '|') || ')' FROM regexp_matches(part, '(?<=\s)[A-Z][a-z]{2,}', 'g') name);
    -- Such a word has other senses: "my job" is not a cron job.
    is_ambiguous boolean := cardinality(stems) = 1 AND _common_stems() ? stems[1] AND _english_examples(stems[1]) IS NULL;
    owned text := '\m(?:my|our|i|we) (?:\w+ )?' || _stem_pattern(VARIADIC stems);
    cosines jsonb := (SELECT coalesce(jsonb_object_agg(entry, cosine), '{}') FROM _closeness(_readable(), active, vector) WHERE entry IN (SELECT unnest(versions)));
    best float8 := (SELECT max(value::float8) FROM jsonb_each(cosines));
    matched bigint[];
BEGIN
    WITH mentions AS (
        SELECT entry, term FROM postings WHERE space = ANY (_readable() || ARRAY(SELECT -unnest(_readable()))) AND term = ANY (terms)
        UNION
        -- A Russian word is seldom said twice in one form.
        SELECT entry, hashtext(_unaccented(word)) FROM _spelled_words(part) word, postings
        WHERE space = ANY (_readable() || ARRAY(SELECT -unnest(_readable()))) AND term = hashtext(_language_stem(_stemmer_of(word, NULL), word))
          AND _unaccented(word) = ANY (stems)
        UNION
        SELECT entry, hashtext(stem) FROM unnest(stems) stem, memories
        WHERE _english_examples(stem) IS NOT NULL AND entry = ANY (versions) AND text ~* ('\m(?:' || _english_examples(stem) || ')\M')
    )
    SELECT coalesce(array_agg(m.entry), '{}') INTO matched
    FROM memories m LEFT JOIN (SELECT entry, count(*) AS covered FROM mentions GROUP BY entry) words USING (entry),
        LATERAL (SELECT (cosines->>m.entry::text)::float8) similarity (cosine)
    WHERE m.entry = ANY (versions) AND CASE
        WHEN covered = cardinality(stems) AND is_ambiguous THEN m.text ~* owned OR cosine >= 0.45
            OR coalesce(cosine >= 0.3, true) AND (NOT is_personal OR m.kind = 'note' OR m.text ~* _english('personal'))
        WHEN covered = cardinality(stems) THEN coalesce(cosine >= 0.12, true) OR m.text ~* owned OR cardinality(stems) = 1 AND _english_examples(stems[1]) IS NULL
        WHEN m.text !~* names THEN false
        -- In "my manager Dave", the name is enough.
        WHEN is_personal AND part ~ '^[a-z]+ [A-Z][a-z]{2,}$' AND m.text ~ (names || '\M') THEN true
        -- A short reply says too little for its vector to count. It goes with the message that it answers.
        WHEN m.role = 'assistant' AND length(m.text) < 60 THEN false
        -- One shared word lifts the cosine of a message on another subject.
        ELSE cosine >= greatest(0.65 * best, CASE WHEN covered > 0 AND m.text ~* _english('how_to') THEN 0.6
            WHEN covered > 0 OR m.role = 'assistant' THEN 0.45 ELSE 0.4 END) END;
    -- A rare word of a short match, such as a drug's name, leads to later mentions that do not name the topic.
    matched := matched || ARRAY(
        SELECT DISTINCT p.entry FROM memories m, _stems(m.text) word, postings p
        WHERE m.entry = ANY (matched) AND length(m.text) <= 200 AND m.role IS DISTINCT FROM 'assistant' AND length(word.stem) >= 7 AND NOT _common_stems() ? word.stem AND word.stem <> ALL (stems)
          AND m.text ~ ('\m' || _regex_quoted(left(word.stem, 6))) AND p.space = ANY (_readable()) AND p.term = hashtext(word.stem)
          AND p.entry <> ALL (matched) AND (cosines->>p.entry::text)::float8 >= 0.12 AND _max_similarity(m.entry, p.entry) >= 0.35);
    -- A reply may name what its question only describes.
    matched := matched || ARRAY(
        SELECT asked.entry FROM memories m, LATERAL (
            SELECT entry, role FROM memories WHERE thread = m.thread AND (valid_from, arrived_at) < (m.valid_from, m.arrived_at)
            ORDER BY valid_from DESC, arrived_at DESC LIMIT 1) asked
        WHERE m.entry = ANY (matched) AND m.role = 'assistant' AND asked.role = 'user' AND (cosines->>asked.entry::text)::float8 >= 0.2
          AND (cosines->>m.entry::text)::float8 >= 0.3);
    -- The message before a match may have raised the subject in other words.
    matched := matched || ARRAY(
        SELECT earlier.entry FROM memories m, LATERAL (
            SELECT entry FROM memories WHERE thread = m.thread AND (valid_from, arrived_at) < (m.valid_from, m.arrived_at) AND valid_from > m.valid_from - interval '2 hours'
              AND (role, user_id, speaker) IS NOT DISTINCT FROM (m.role, m.user_id, m.speaker) ORDER BY valid_from DESC, arrived_at DESC LIMIT 1) earlier
        WHERE m.entry = ANY (matched) AND m.role = 'user' AND length(m.text) <= 160 AND (cosines->>earlier.entry::text)::float8 >= 0.3);
    RETURN matched || ARRAY(SELECT _follow_ups(m, cosines, _stem_pattern(VARIADIC stems)) FROM memories m WHERE entry = ANY (matched) AND role = 'user' INTERSECT SELECT unnest(versions));
END $$;

-- The versions of the assistant's and the tools' messages between this message and its user's next.
CREATE OR REPLACE FUNCTION _replies_to(m memories) RETURNS SETOF bigint LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT entry FROM (
        SELECT entry, role, bool_or(role = 'user') OVER (ORDER BY valid_from, arrived_at) AS is_later FROM (
            SELECT entry, role, valid_from, arrived_at FROM memories
            WHERE m.role = 'user' AND thread = m.thread AND kind = 'message' AND (valid_from, arrived_at) > (m.valid_from, m.arrived_at)
              AND id <> m.id AND user_id IS NOT DISTINCT FROM m.user_id ORDER BY valid_from, arrived_at LIMIT 50) following) marked
    WHERE NOT is_later AND role IN ('assistant', 'tool');
END;

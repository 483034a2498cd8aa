-- Text that a user wrote into other people's memories by revising them. The user's export includes it, and their erasure removes
-- it. The versions stay, with the earlier wording, so the memory keeps its owner's words and its history.

-- Events cannot say who wrote a version: merging a branch attributes them to whoever merges, and dropping it deletes them.
CREATE OR REPLACE FUNCTION _record_reviser() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    INSERT INTO revisers SELECT entry, tenant, NEW.user_id FROM memories WHERE entry = NEW.entry ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE TRIGGER reviser AFTER INSERT ON events FOR EACH ROW WHEN (NEW.change IN ('modified', 'reverted')) EXECUTE FUNCTION _record_reviser();

-- The free text that a revision can change, as one flat object. Each tag and each key of the metadata is a part of its own.
CREATE OR REPLACE FUNCTION _wording(m memories) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_strip_nulls(jsonb_build_object('text', m.text, 'rationale', m.rationale, 'options', m.options))
    || coalesce((SELECT jsonb_object_agg('metadata.' || key, value) FROM jsonb_each(m.metadata)), '{}')
    || coalesce((SELECT jsonb_object_agg('tags.' || tag, true) FROM unnest(m.tags) tag), '{}');

CREATE OR REPLACE FUNCTION _wording_as_columns(wording jsonb, tag_order text[]) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'text', wording->'text', 'rationale', wording->'rationale', 'options', wording->'options',
    'metadata', coalesce((SELECT jsonb_object_agg(substr(key, 10), value) FROM jsonb_each(wording) WHERE starts_with(key, 'metadata.')), '{}'),
    'tags', ARRAY(SELECT tag FROM unnest(tag_order) tag WHERE wording ? ('tags.' || tag)));

-- Removes a reviser's text, or the sentences that they added, from a later text that someone else based on it.
CREATE OR REPLACE FUNCTION _without_revised_text(later text, revised text, earlier text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    rest text := later;
    sentence text;
BEGIN
    -- Short pieces are left, since they could be anyone's words.
    IF length(revised) >= 12 AND strpos(later, revised) > 0 AND strpos(earlier, revised) = 0 THEN
        RETURN replace(later, revised, earlier);
    END IF;
    FOREACH sentence IN ARRAY regexp_split_to_array(revised, '(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\s*\n\s*') LOOP
        IF length(sentence) >= 12 AND strpos(earlier, sentence) = 0 THEN
            rest := btrim(replace(replace(rest, sentence || ' ', ''), sentence, ''), E' \n');
        END IF;
    END LOOP;
    RETURN CASE WHEN rest = '' THEN earlier ELSE rest END;
END $$;

-- The versions of a memory, and of its copies in branches, that have wording which this user wrote before `until`. `written` is
-- what the user wrote in that version itself, and `cleaned` is the version without any of their wording.
CREATE OR REPLACE FUNCTION _revised_versions(tenant_id text, memory_id uuid, person text, until timestamptz)
RETURNS TABLE (version_entry bigint, written jsonb, cleaned memories) LANGUAGE plpgsql STABLE AS $$
DECLARE
    m memories;
    earlier memories[] := '{}';  -- already cleaned
    others jsonb := '{}';  -- the parts that someone else wrote first
    theirs jsonb := '{}';  -- for each part that the user wrote first, the place in `earlier` of the version that they changed
    texts jsonb := '{}';  -- the same, for their texts
    is_theirs boolean;
    basis integer;
    restored integer[];
    wording jsonb;
    part record;
    known record;
    source memories;
BEGIN
    FOR m IN SELECT * FROM memories WHERE (id = memory_id OR forked_from = memory_id) AND tenant = tenant_id ORDER BY recorded_at, entry LOOP
        is_theirs := m.recorded_at <= until AND EXISTS (SELECT FROM revisers WHERE entry = m.entry AND user_id = person);
        SELECT coalesce(max(place) FILTER (WHERE (earlier[place]).entry IN (SELECT other FROM events WHERE entry = m.entry AND change = 'modified')),
                        max(place) FILTER (WHERE (earlier[place]).id IN (m.id, m.forked_from)), 0)
        INTO basis FROM generate_subscripts(earlier, 1) place;
        wording := _wording(m);
        written := '{}';
        restored := '{}';
        FOR part IN SELECT key, value, md5(key || value::text) AS digest FROM jsonb_each(_wording(m)) LOOP
            IF is_theirs AND NOT others ? part.digest THEN
                written := written || jsonb_build_object(part.key, part.value);
                theirs := jsonb_build_object(part.digest, basis) || theirs;
                texts := CASE WHEN part.key = 'text' THEN jsonb_build_object(m.text, basis) ELSE '{}' END || texts;
            END IF;
            IF theirs ? part.digest THEN
                source := earlier[(theirs->part.digest)::integer];
                wording := wording - part.key;
                IF _wording(source) ? part.key THEN
                    wording := wording || jsonb_build_object(part.key, _wording(source)->part.key);
                    restored := restored || (theirs->part.digest)::integer;
                END IF;
            ELSE
                others := others || jsonb_build_object(part.digest, true);
            END IF;
        END LOOP;
        FOR known IN SELECT key AS text, value::integer AS place FROM jsonb_each(texts) WHERE wording->>'text' = m.text ORDER BY 2 DESC LOOP
            source := earlier[known.place];
            source.text := _without_revised_text(wording->>'text', known.text, coalesce(source.text, '[erased]'));
            CONTINUE WHEN source.text = wording->>'text';
            wording := wording || jsonb_build_object('text', source.text);
            restored := restored || known.place;
        END LOOP;
        -- The version that they changed may have been purged since.
        cleaned := jsonb_populate_record(m, _wording_as_columns('{"text": "[erased]"}' || wording, m.tags));
        -- A restricted tag stays: the operator defined it, and it decides who may read the memory.
        cleaned.tags := cleaned.tags || ARRAY(SELECT unnest(_restricted_tags(m.space)) EXCEPT SELECT unnest(_tag_keys(cleaned.tags)));
        -- The earlier wording must not become readable to anyone who could not read it before.
        FOR source IN SELECT (earlier[place]).* FROM unnest(restored) place WHERE place > 0 LOOP
            IF cleaned.visibility IN ('chat', 'shared') AND source.visibility NOT IN ('private', 'public') THEN
                -- Neither need include the other's readers, so both apply.
                cleaned.source_spaces := nullif(ARRAY(
                    SELECT unnest(cleaned.source_spaces)
                    UNION SELECT coalesce(base, id) FROM spaces WHERE id = source.space
                      AND coalesce(base, id) <> (SELECT coalesce(base, id) FROM spaces WHERE id = m.space)), '{}');
            ELSIF cleaned.visibility <> 'private' AND source.visibility <> 'public' THEN
                cleaned.visibility := source.visibility;
                cleaned.audience := source.audience;
                cleaned.period := source.period;
            END IF;
            cleaned.tags := cleaned.tags || ARRAY(SELECT unnest(source.tags) EXCEPT SELECT unnest(cleaned.tags));
            cleaned.derived_from := cleaned.derived_from || ARRAY(SELECT unnest(source.derived_from) EXCEPT SELECT unnest(cleaned.derived_from));
        END LOOP;
        earlier := earlier || cleaned;
        version_entry := m.entry;
        IF _wording(cleaned) <> _wording(m) THEN
            RETURN NEXT;
        END IF;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION _revisions_by(tenant_id text, person text, until timestamptz)
RETURNS TABLE (version_entry bigint, written jsonb, cleaned memories) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT v.* FROM (
        SELECT DISTINCT coalesce(m.forked_from, m.id) FROM revisers r JOIN memories m USING (entry)
        WHERE r.tenant = tenant_id AND r.user_id = person AND m.user_id IS DISTINCT FROM person
    ) revised (id), _revised_versions(tenant_id, revised.id, person, until) v;
END;

-- The export's `revision` records. They hold only the fields that the user wrote.
CREATE OR REPLACE FUNCTION _exported_revisions(caller jsonb, person text) RETURNS SETOF jsonb
LANGUAGE sql STABLE SET search_path = reticent, pg_temp SET timezone = 'UTC'
BEGIN ATOMIC
    SELECT jsonb_build_object('id', coalesce(m.forked_from, m.id), 'version', m.version, 'recorded_at', m.recorded_at)
        || _wording_as_columns(r.written, m.tags)
    FROM _revisions_by(caller->>'tenant', person, 'infinity') r JOIN memories m ON m.entry = r.version_entry, _actor_of(caller - 'user') a
    WHERE r.written <> '{}' AND m.erased_at IS NULL AND _is_within_bindings(m, a) ORDER BY m.recorded_at, m.entry;
END;

-- Sets some columns of a version, and updates what is computed from them.
CREATE OR REPLACE FUNCTION _rewrite_version(entry_id bigint, columns jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    m memories := (SELECT jsonb_populate_record(old, columns) FROM memories old WHERE entry = entry_id);
BEGIN
    UPDATE memories SET (text, rationale, options, metadata, tags, visibility, audience, period, derived_from, source_spaces, fingerprint, line) =
        (m.text, m.rationale, m.options, m.metadata, m.tags, m.visibility, m.audience, m.period, m.derived_from, m.source_spaces, _fingerprint(m), _line(m))
    WHERE entry = entry_id;
    DELETE FROM vectors WHERE entry = entry_id AND columns ? 'text';
    PERFORM _resettle(m.tenant, m.id || _derived_from(m.tenant, ARRAY[m.id]));
    PERFORM _reindex(m.tenant, ARRAY[m.id], _now());
    PERFORM _reuse_vectors(ARRAY[entry_id], ARRAY[min(entry)]) FROM memories
    WHERE id IN (m.id, m.forked_from) AND tenant = m.tenant AND text = m.text AND entry <> entry_id;
END $$;

-- Removes a user's wording from other people's memories, and saves it for a restore. What was derived from it is erased.
CREATE OR REPLACE FUNCTION _take_revisions(e erasures) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    until timestamptz := coalesce(e.executed_at, 'infinity');
    one record;
    changed jsonb;
BEGIN
    -- A copy in a branch that only this user wrote has none of the owner's words to keep.
    INSERT INTO erased SELECT e.id, entry, id, space, thread, true, true FROM memories
    WHERE tenant = e.tenant AND id IN (
        SELECT m.id FROM revisers r JOIN memories m USING (entry)
        WHERE r.tenant = e.tenant AND r.user_id = e.subject AND m.forked_from IS NOT NULL AND NOT EXISTS (
            SELECT FROM memories v LEFT JOIN revisers vr USING (entry)
            WHERE (v.id, v.tenant) = (m.id, m.tenant) AND (vr.user_id IS DISTINCT FROM e.subject OR v.recorded_at > until)))
    ON CONFLICT DO NOTHING;
    FOR one IN
        SELECT m AS old, r.cleaned, r.written FROM _revisions_by(e.tenant, e.subject, until) r JOIN memories m ON m.entry = r.version_entry
        WHERE NOT EXISTS (SELECT FROM erased WHERE erasure = e.id AND entry = m.entry AND is_whole)
    LOOP
        SELECT jsonb_object_agg(key, value) INTO changed FROM jsonb_each(to_jsonb(one.cleaned)) WHERE value <> to_jsonb(one.old)->key;
        INSERT INTO erased_revisions
        SELECT e.id, (one.old).entry, one.written <> '{}', jsonb_object_agg(key, to_jsonb(one.old)->key), jsonb_object_agg(key, md5(value::text))
        FROM jsonb_each(changed);
        INSERT INTO erased SELECT e.id, entry, id, space, thread, _belongs_to(d, 'user', e.subject), replaced_at IS NULL FROM memories d
        WHERE changed ?| '{text,rationale,options}' AND id = ANY (_derived_from(e.tenant, ARRAY[(one.old).id])) AND tenant = e.tenant
          AND (one.old).id = ANY (derived_from) AND recorded_at BETWEEN (one.old).recorded_at AND coalesce((one.old).replaced_at, 'infinity')
        ON CONFLICT DO NOTHING;
        PERFORM _rewrite_version((one.old).entry, changed);
    END LOOP;
END $$;

-- Wording that a later version only inherited is restored too, unless restoring another erasure has changed it since.
CREATE OR REPLACE FUNCTION _restore_revisions(e erasures) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    r erased_revisions;
BEGIN
    FOR r IN DELETE FROM erased_revisions WHERE erasure = e.id RETURNING * LOOP
        PERFORM _rewrite_version(r.entry, coalesce(jsonb_object_agg(taken.key, taken.value), '{}'))
        FROM jsonb_each(r.original) taken, memories m
        WHERE m.entry = r.entry AND (r.is_own OR md5((to_jsonb(m)->taken.key)::text) = r.digests->>taken.key);
    END LOOP;
END $$;

-- Memories whose later versions still have words that the user introduced. A person must decide whose words they are.
CREATE OR REPLACE FUNCTION _notes_with_revised_words(e erasures) RETURNS SETOF uuid LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT later.id FROM erased_revisions r JOIN memories m USING (entry)
    JOIN memories later ON (later.id, later.tenant) = (m.id, m.tenant) AND later.version > m.version
    WHERE r.erasure = e.id AND r.is_own AND r.original ? 'text' AND EXISTS (
        SELECT word FROM _words(r.original->>'text') word WHERE octet_length(word) >= 4
        INTERSECT SELECT _words(later.text) EXCEPT SELECT _words(m.text));
END;

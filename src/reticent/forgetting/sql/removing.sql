-- Removes values from versions in place, and puts them back. `removed_values` holds the earlier wording until its purge.

-- `rule` has a `pattern`, and `spared`, whose matches are left as they are. Two noncharacters mark each match.
CREATE OR REPLACE FUNCTION _text_without(content text, rule jsonb) RETURNS text LANGUAGE sql IMMUTABLE
RETURN translate(replace(
    regexp_replace(content COLLATE "C", '(' || concat_ws('|', _regex_quoted(_placeholder()), rule->>'spared') || ')|' || (rule->>'pattern'), U&'\FDD0' || '\1' || U&'\FDD1', 'gi'),
    U&'\FDD0\FDD1', _placeholder()), U&'\FDD0\FDD1', '') COLLATE "default";

-- A key counts as the start of its value's sentence. A tool call's arguments are JSON within a string, and stay valid.
CREATE OR REPLACE FUNCTION _json_without(value jsonb, rule jsonb, key_before text DEFAULT '') RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    content text := value #>> '{}';
    rest text;
BEGIN
    CASE jsonb_typeof(value)
    WHEN 'object' THEN
        RETURN (SELECT coalesce(jsonb_object_agg(_text_without(key, rule), _json_without(part, rule, translate(key, '_', ' ') || ': ')), '{}') FROM jsonb_each(value) parts (key, part));
    WHEN 'array' THEN
        RETURN (SELECT coalesce(jsonb_agg(_json_without(part, rule, key_before) ORDER BY place), '[]') FROM jsonb_array_elements(value) WITH ORDINALITY parts (part, place));
    WHEN 'string', 'number' THEN
        IF key_before = 'arguments: ' THEN
            BEGIN
                rest := _json_without(content::jsonb, rule)::text;
                RETURN CASE WHEN rest::jsonb = content::jsonb THEN value ELSE to_jsonb(rest) END;
            EXCEPTION WHEN data_exception THEN
                NULL;  -- Models also write arguments that are not JSON.
            END;
        END IF;
        rest := substr(_text_without(key_before || content, rule), length(_text_without(key_before, rule)) + 1);
        RETURN CASE WHEN rest = content THEN value ELSE to_jsonb(rest) END;
    ELSE
        RETURN value;
    END CASE;
END $$;

-- The free text of a version, by column. A summary's metadata holds only counts.
CREATE OR REPLACE FUNCTION _free_text(m memories) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('text', m.text, 'rationale', m.rationale, 'options', m.options, 'tool_calls', m.tool_calls, 'tags', m.tags,
    'metadata', CASE WHEN m.kind <> 'summary' THEN m.metadata END);

-- Moves profile spans to their places in the new text, and takes the removed words out of their keys.
CREATE OR REPLACE FUNCTION _spans_without(spans jsonb, content text, rule jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    rest text := _text_without(content, rule);
    moved jsonb := '{}';
    s record;
    said text;
    gone text;
BEGIN
    FOR s IN SELECT facet.key AS facet, span.* FROM jsonb_each(spans) facet, jsonb_to_recordset(facet.value) span (start integer, "end" integer, keys text[], ends jsonb) LOOP
        said := substr(content, s.start + 1, s."end" - s.start);
        IF strpos(rest, said) > 0 THEN
            s.start := strpos(rest, said) - 1;
            s."end" := s.start + length(said);
        ELSE
            s.start := least(length(_text_without(left(content, s.start), rule)), length(rest));
            s."end" := greatest(s.start, least(length(_text_without(left(content, s."end"), rule)), length(rest)));
            SELECT '(?<=[\s[:punct:]])(?:' || string_agg(_regex_quoted(regexp_replace(word, '(?<=.)s$', '')), '|') || ')s?(?![^\s[:punct:]])' INTO gone FROM (
                SELECT regexp_split_to_table(lower((said || ' ' || _unaccented(said)) COLLATE _folding) COLLATE "C", '[\s[:punct:]]+')
                EXCEPT SELECT regexp_split_to_table(lower(substr(rest, s.start + 1, s."end" - s.start) COLLATE _folding) COLLATE "C", '[\s[:punct:]]+')) words (word)
            WHERE word <> '';
            IF gone IS NOT NULL THEN
                s.keys := ARRAY(SELECT regexp_replace(key COLLATE "C", gone, '', 'g') FROM unnest(s.keys) key);
                s.ends := (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(s.ends) WHERE key COLLATE "C" !~ gone);
            END IF;
        END IF;
        moved := moved || jsonb_build_object(s.facet, coalesce(moved->s.facet, '[]') || (to_jsonb(s) - 'facet'));
    END LOOP;
    RETURN moved;
END $$;

-- The columns that a rule changes, with their new values.
CREATE OR REPLACE FUNCTION _changes_by(m memories, rule jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    changes jsonb := (
        SELECT jsonb_object_agg(key, rest) FROM jsonb_each(_free_text(m)), _json_without(value, rule) rest WHERE rest <> value);
BEGIN
    -- A restricted tag stays: the operator defined it, and it decides who may read the memory.
    IF changes ? 'tags' AND _restricted_among(m.tenant, m.tags) <> _restricted_among(m.tenant, (jsonb_populate_record(m, changes)).tags) THEN
        changes := nullif(changes - 'tags', '{}');
    END IF;
    IF changes ? 'text' THEN
        changes := changes || jsonb_build_object('profile_spans', _spans_without(m.profile_spans, m.text, rule))
            -- An import's ref is a hash that covers the text.
            || CASE WHEN starts_with(m.ref, 'import:') THEN jsonb_build_object('ref', 'import:' || md5(m.id::text)) ELSE '{}' END;
    END IF;
    RETURN changes;
END $$;

CREATE OR REPLACE FUNCTION _set_wording(entry_id bigint, columns jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    m memories;
BEGIN
    UPDATE memories old SET (tool_calls, ref) = (SELECT tool_calls, ref FROM jsonb_populate_record(old, columns)) WHERE entry = entry_id RETURNING * INTO m;
    PERFORM _rewrite_version(entry_id, columns);
    UPDATE memories SET profile_spans = nullif(columns->'profile_spans', 'null') WHERE entry = entry_id AND columns ? 'profile_spans';
    -- The marks of a forgotten memory are hashes of its text.
    PERFORM _set_replay_marks(m.tenant, m.id);
END $$;

-- Applies a rule to a version, saves what it replaced, and returns whether anything changed.
CREATE OR REPLACE FUNCTION _remove_from(entry_id bigint, rule jsonb, forgetting_id uuid, removed_at timestamptz) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    m memories;
    changes jsonb;
BEGIN
    SELECT * INTO m FROM memories WHERE entry = entry_id FOR UPDATE;
    changes := _changes_by(m, rule);
    IF changes IS NULL THEN
        RETURN false;
    END IF;
    INSERT INTO removed_values (tenant, forgetting, entry, at, rule, original)
    SELECT m.tenant, forgetting_id, m.entry, removed_at, rule, jsonb_object_agg(key, to_jsonb(m)->key) FROM jsonb_object_keys(changes) key;
    PERFORM _set_wording(m.entry, changes);
    RETURN true;
END $$;

-- A fact or a summary may have been written from its sources before a value was removed from them.
CREATE OR REPLACE FUNCTION _remove_as_from_sources(m memories) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _remove_from(m.entry, rule, forgetting, at) FROM (
        SELECT DISTINCT r.rule, r.forgetting, r.at FROM memories s JOIN removed_values r USING (entry)
        WHERE s.id = ANY (m.derived_from) AND s.tenant = m.tenant AND r.original <> '{}' ORDER BY r.at) removals;
END $$;

-- The rule for one value in one version, or null if the value does not mean that thing there. It names only those of
-- the label's words that the version has, so the description is not stored with it. With `repeats`, it also applies to
-- the later messages that match that pattern.
CREATE OR REPLACE FUNCTION _rule_for(v _value, m memories, labels text[], is_meant boolean) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    label text;
BEGIN
    IF v.near IS NOT NULL AND NOT is_meant THEN
        label := _stem_pattern(VARIADIC ARRAY(
            SELECT stem FROM unnest(labels) stem
            -- "Ana's time" is also the time in a message by Ana.
            WHERE translate(concat(jsonb_path_query_array(_free_text(m), '$.*'), CASE WHEN v.is_everyday THEN m.speaker END), '_', ' ') ~* _stem_pattern(stem)));
        IF label IS NULL THEN
            RETURN NULL;
        ELSIF v.near = 'sentence' THEN
            v.pattern := format('(?<=%1$s[^.!?;\n]{0,40})%2$s|%2$s(?= (?:is|was|as|for) [^.!?,;\n]{0,20}%1$s)', label, v.pattern);
        END IF;
    END IF;
    RETURN jsonb_build_object('pattern', v.pattern, 'spared', v.spared) || CASE
        WHEN v.is_everyday THEN jsonb_build_object('repeats', concat_ws('|', _english('deleted'), label))
        WHEN v.near IS NULL OR NOT is_meant THEN '{"repeats": ""}' ELSE '{}' END;
END $$;

-- A quick test, which is false only if the pattern matches nothing in the version. JSON escapes can hide a match.
CREATE OR REPLACE FUNCTION _may_hold(m memories, pattern text) RETURNS boolean LANGUAGE sql STABLE
RETURN concat_ws(E'\n', m.text, m.rationale, m.options, m.tags, m.metadata, m.tool_calls) COLLATE "C" ~* pattern
    OR strpos(concat(m.metadata, m.tool_calls), '\') > 0;

-- The version of a removal, and the later ones that may have copied its placeholder.
CREATE OR REPLACE FUNCTION _heirs_of(r removed_values) RETURNS bigint[] LANGUAGE sql STABLE
RETURN r.entry || ARRAY(
    SELECT later.entry FROM memories m JOIN memories later ON (later.id = m.id OR later.forked_from = m.id) AND later.tenant = m.tenant
    WHERE m.entry = r.entry AND later.entry > m.entry AND later.recorded_at >= r.at);

-- Puts a value back into a text that was edited since. Its placeholder is known by the word before it, or by being the
-- only one that the version ever had.
CREATE OR REPLACE FUNCTION _refilled(edited text, r removed_values) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    place text[];
BEGIN
    FOR place IN SELECT regexp_matches(r.original->>'text' COLLATE "C", '(\w+\W+)?(' || (r.rule->>'pattern') || ')', 'gi') LOOP
        IF strpos(edited, place[1] || _placeholder()) > 0 THEN
            edited := replace(edited, place[1] || _placeholder(), place[1] || place[2]);
        ELSIF strpos(r.original->>'text', _placeholder()) = 0 AND NOT r.rule ? 'had_others' AND cardinality(string_to_array(edited, _placeholder())) = 2 THEN
            edited := replace(edited, _placeholder(), place[2]);
        END IF;
    END LOOP;
    RETURN edited;
END $$;

-- Undoes one removal. The later removals from its versions are undone first, and then applied again.
CREATE OR REPLACE FUNCTION _put_back(removal bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    undone removed_values[] := ARRAY(
        SELECT one FROM removed_values one
        WHERE entry = ANY ((SELECT _heirs_of(r) FROM removed_values r WHERE number = removal)::bigint[]) AND number >= removal
          AND (number = removal OR original <> '{}') ORDER BY number);
    one removed_values;
    heir memories;
    columns jsonb;
BEGIN
    FOR one IN SELECT * FROM unnest(undone) ORDER BY number DESC LOOP
        FOR heir IN SELECT * FROM memories WHERE entry = ANY (_heirs_of(one)) FOR UPDATE LOOP
            columns := _restorable(one, heir);
            IF NOT columns ? 'text' AND heir.entry <> one.entry AND _refilled(heir.text, one) <> heir.text THEN
                columns := columns || jsonb_build_object('text', _refilled(heir.text, one));
            END IF;
            PERFORM _set_wording(heir.entry, columns) WHERE columns <> '{}';
        END LOOP;
        DELETE FROM removed_values WHERE number = one.number;
    END LOOP;
    FOREACH one IN ARRAY undone[2:] LOOP
        PERFORM _remove_from(entry, one.rule || '{"had_others": true}', one.forgetting, one.at) FROM unnest(_heirs_of(one)) entry;
    END LOOP;
END $$;

-- The saved columns that a version still has as the removal left them. An erasure may have rewritten the others.
CREATE OR REPLACE FUNCTION _restorable(r removed_values, m memories) RETURNS jsonb LANGUAGE sql STABLE
RETURN (
    SELECT coalesce(jsonb_object_agg(key, r.original->key), '{}')
    FROM _changes_by(jsonb_populate_record(m, r.original), r.rule) left_behind, jsonb_object_keys(r.original) key,
        LATERAL (SELECT CASE key WHEN 'profile_spans' THEN 'text' ELSE key END) deciding (name)
    WHERE left_behind->name = to_jsonb(m)->name);

-- Whether a text is a stored one with something in the place of each placeholder.
CREATE OR REPLACE FUNCTION _fills_in(content text, stored text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN content LIKE replace(replace(regexp_replace(stored, '([\\%_])', '\\\1', 'g'), '"' || _placeholder() || '"', '_%'), _placeholder(), '_%');

-- Gives a replayed message or a reimported record the wording that it has had since a removal. It is recognised by the
-- words around the placeholders, so the outcome is the same for the removed value and for a wrong guess.
CREATE OR REPLACE FUNCTION _as_rewritten(m memories, is_dated boolean) RETURNS memories
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    old memories;
BEGIN
    SELECT * INTO old FROM memories o
    WHERE o.tenant = m.tenant AND coalesce(o.user_id, '') = coalesce(m.user_id, '') AND strpos(o.text || o.metadata::text, '[forgotten]') > 0
      AND (o.kind, o.role, o.chat_id, o.branch) IS NOT DISTINCT FROM (m.kind, m.role, m.chat_id, m.branch)
      AND (o.user_id IS NOT NULL OR o.space = ANY (_readable()) OR o.audience = m.audience) AND _is_within_bindings(o, _current_actor())
      AND (o.ref = m.ref AND (m.chat_id IS NOT NULL OR o.session = m.session)
           OR coalesce(starts_with(m.ref, 'import:') AND starts_with(o.ref, 'import:'), m.kind = 'note')
              AND (o.agent_id, o.project_id, o.source, o.speaker, o.type, o.key) IS NOT DISTINCT FROM (m.agent_id, m.project_id, m.source, m.speaker, m.type, m.key)
              AND CASE WHEN is_dated THEN m.valid_from IN (o.valid_from, o.stated_from) ELSE length(replace(o.text, _placeholder(), '')) >= 8 END)
      AND _fills_in(m.text, o.text)
    ORDER BY o.entry DESC LIMIT 1;
    -- A record that is stored under its own identity is another one, which only has similar words.
    IF NOT FOUND OR EXISTS (SELECT FROM memories WHERE fingerprint = _fingerprint(m) AND tenant = m.tenant AND id <> old.id AND text <> old.text) THEN
        RETURN m;
    END IF;
    RETURN jsonb_populate_record(m, jsonb_build_object('text', old.text, 'ref', old.ref, 'profile_spans', old.profile_spans) || (
        SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(_free_text(old))
        WHERE key <> 'text' AND _fills_in((_free_text(m)->key)::text, value::text)));
END $$;
CALL _plan_by_index('_as_rewritten');

-- The same, for the chunks of a document that is stored again.
CREATE OR REPLACE FUNCTION _chunks_as_rewritten(chunks _draft[], stored memories[]) RETURNS _draft[] LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT jsonb_populate_record(chunks[place], coalesce((
        SELECT jsonb_build_object('text', o.text, 'metadata', CASE WHEN _fills_in((chunks[place]).metadata::text, o.metadata::text) THEN o.metadata ELSE (chunks[place]).metadata END)
        FROM unnest(stored) o
        WHERE strpos(o.text, _placeholder()) > 0 AND o.text <> _placeholder() AND _fills_in((chunks[place]).text, o.text)
          AND (chunks[place]).text NOT IN (SELECT text FROM unnest(stored)) LIMIT 1), '{}'))
    FROM generate_subscripts(chunks, 1) place ORDER BY place);

CALL _grant_to_scope('EXECUTE ON FUNCTION _as_rewritten, _chunks_as_rewritten, _fills_in, _placeholder');

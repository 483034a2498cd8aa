-- While a removal can be undone, its values are also removed from new messages, as a part of the same forgetting.
-- A placeholder tells the writer that a word was the value, so only rooms that could read the value are served.

-- Whether a text states the rule's value on purpose, and does not just mention it.
CREATE OR REPLACE FUNCTION _gives_again(content text, rule jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN EXISTS (
    SELECT FROM regexp_split_to_table(_text_without(replace(content, _placeholder(), '_'), rule), _english('statement_end')) statement
    WHERE strpos(statement, _placeholder()) > 0 AND CASE WHEN statement ~* _english('to_remember') THEN true
        ELSE statement ~* _english('giving') AND replace(statement, _placeholder(), '_') !~* (_english('question') || '|' || _english('gone')) END);

-- After a topic is forgotten, someone may quote it while speaking of its deletion. This makes a rule of each name, and each
-- run of three or more words, that the description shares with the versions that are `gone` and with none that `remain`.
-- The rule has changed nothing in its source, so its `original` is empty.
CREATE OR REPLACE FUNCTION _guard_topic(forgetting_id uuid, description text, gone bigint[], remain bigint[], is_confined boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    words text[] := (regexp_split_to_array(btrim(description), '[\s,;:.-]+'))[:40];
    sources jsonb := (SELECT jsonb_object_agg(entry, _bare(text)) FROM memories WHERE entry = ANY (gone));
    covered integer := 0;
    phrase text;
    shared text;
    runs text[] := '{}';
    pattern text;
BEGIN
    FOR opening IN 1..cardinality(words) LOOP
        CONTINUE WHEN words[opening] ~* _english('determiner');
        shared := NULL;
        FOR closing IN opening..cardinality(words) LOOP
            phrase := array_to_string(words[opening:closing], ' ');
            EXIT WHEN _bare(words[closing]) = '' OR NOT EXISTS (SELECT FROM jsonb_each_text(sources) WHERE strpos(value, _bare(phrase)) > 0);
            IF closing > covered AND closing - opening >= 2 THEN
                shared := phrase;
                covered := closing;
            END IF;
        END LOOP;
        runs := runs || shared;
    END LOOP;
    FOR pattern IN
        SELECT _spellings(part) FROM unnest(runs || ARRAY(SELECT (regexp_matches(description, '\m[A-Z][[:lower:]]{2,}(?: [A-Z][[:lower:]]+)*', 'g'))[1])) part
        WHERE EXISTS (SELECT FROM _stems(part) WHERE _stem(stem) IS NOT NULL) GROUP BY part ORDER BY length(part) DESC
    LOOP
        INSERT INTO removed_values (tenant, forgetting, entry, at, rule, original)
        SELECT tenant, forgetting_id, entry, _now(),
            jsonb_strip_nulls(jsonb_build_object('pattern', pattern, 'repeats', _english('was_deleted'), 'confined', nullif(is_confined, false))), '{}'
        FROM memories WHERE entry = ANY (gone) AND text COLLATE "C" ~* pattern
          AND NOT EXISTS (SELECT FROM memories WHERE entry = ANY (remain) AND text COLLATE "C" ~* pattern);
    END LOOP;
END $$;

-- Whether a forgetting, which took a value from `source`, applies to a new memory that this actor writes.
CREATE OR REPLACE FUNCTION _reaches(f forgettings, source memories, m memories, a _actor) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    remover _actor;
BEGIN
    remover.tenant := f.tenant;
    SELECT u.id, u.role INTO remover.user_id, remover.role FROM pseudonyms p JOIN users u USING (tenant, id)
    WHERE (p.tenant, p.kind, p.pseudonym) = (f.tenant, 'user', f.user_pseudonym);
    remover.only_agent := (SELECT id FROM pseudonyms WHERE (tenant, kind, pseudonym) = (f.tenant, 'agent', f.agent_pseudonym));
    remover.only_project := (SELECT id FROM pseudonyms WHERE (tenant, kind, pseudonym) = (f.tenant, 'project', f.project_pseudonym));
    IF num_nulls(remover.user_id, remover.only_agent, remover.only_project) <> num_nulls(f.user_pseudonym, f.agent_pseudonym, f.project_pseudonym)
       OR source.erased_at IS NOT NULL OR NOT (_is_within_bindings(m, remover) AND _is_within_bindings(source, a)) THEN
        RETURN false;
    ELSIF m.chat_id IS NULL THEN
        RETURN m.user_id IS NOT DISTINCT FROM remover.user_id AND (source.space = ANY (_readable()) OR source.user_id = m.user_id) IS TRUE;
    END IF;
    RETURN (source.space = ANY (_readable())
        AND (m.user_id = remover.user_id OR source.chat_id = m.chat_id AND (m.role IN ('assistant', 'tool') OR _may_forget(m, remover, _readable())))
        -- Whoever came after the removal never saw the value, even where history is shared.
        AND NOT (SELECT strangers FROM chats WHERE tenant = m.tenant AND id = m.chat_id)
        AND NOT EXISTS (SELECT FROM participants WHERE tenant = m.tenant AND chat_id = m.chat_id AND NOT presence && tstzrange(NULL, f.at, '[]'))) IS TRUE;
END $$;

-- Treats the versions that a write has just stored. Of users' messages, those in `followed` lose a value, and those in
-- `left_to_agent` if the agent follows requests. When the remover gives a value again, it is no longer removed.
CREATE OR REPLACE FUNCTION _remove_repeats(scope jsonb, written bigint[], followed bigint[], left_to_agent bigint[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _current_actor();
    people text[];
    recent uuid[];
    m memories;
    one record;
BEGIN
    IF NOT EXISTS (SELECT FROM removed_values WHERE tenant = a.tenant AND at > _now() - interval '720 hours') OR scope ? 'write_only'
       OR scope ? 'credential' AND EXISTS (SELECT FROM keys WHERE login = session_user AND revoked_at IS NULL AND 'read' <> ALL (rights)) THEN
        RETURN;
    END IF;
    people := ARRAY(SELECT unnest(_pseudonyms_of(a.tenant, 'user', user_id)) FROM (
        SELECT user_id FROM memories WHERE entry = ANY (written)
        UNION SELECT user_id FROM participants WHERE tenant = a.tenant AND chat_id = a.chat_id) present);
    recent := ARRAY(
        SELECT id FROM forgettings WHERE tenant = a.tenant AND at > _now() - interval '720 hours' AND (
            user_pseudonym = ANY (people) OR user_pseudonym IS NULL AND a.user_id IS NULL
            OR chat_pseudonym = ANY ((SELECT _pseudonyms_of(a.tenant, 'chat', a.chat_id))::text[])));
    IF recent = '{}' THEN
        RETURN;
    ELSIF coalesce((SELECT follow_requests FROM agents WHERE tenant = a.tenant AND id = a.agent_id), true) THEN
        followed := followed || left_to_agent;
    END IF;
    -- The write may have left out the user's other chats, which can hold the sources.
    PERFORM _enter(scope);
    -- A rule is tried on all the versions in turn, because PostgreSQL keeps only a few patterns compiled.
    FOR one IN
        SELECT f AS forgetting, r.rule, array_agg(r.entry) AS sources FROM forgettings f JOIN removed_values r ON r.forgetting = f.id
        WHERE f.tenant = a.tenant AND f.id = ANY (recent) AND r.rule ? 'repeats'
          AND (r.original <> '{}' OR EXISTS (SELECT FROM memories WHERE entry = r.entry AND forgotten_at IS NOT NULL))
        GROUP BY f.tenant, f.id, r.rule ORDER BY min(r.number)
    LOOP
        FOR m IN SELECT * FROM memories v WHERE entry = ANY (written) AND CASE WHEN _may_hold(v, one.rule->>'pattern') THEN true END ORDER BY entry LOOP
            CONTINUE WHEN NOT EXISTS (
                SELECT FROM memories s WHERE entry = ANY (one.sources) AND _reaches(one.forgetting, s, m, a)
                  AND (NOT one.rule ? 'confined' OR (s.project_id, s.chat_id) IS NOT DISTINCT FROM (m.project_id, m.chat_id)));
            IF (m.kind = 'note' OR m.role = 'user') AND m.derived_from = '{}' AND _gives_again(m.text, one.rule) THEN
                UPDATE removed_values SET rule = rule - 'repeats' WHERE forgetting = (one.forgetting).id AND rule = one.rule
                  AND (one.forgetting).user_pseudonym = ANY (_pseudonyms_of(a.tenant, 'user', m.user_id));
                EXIT WHEN FOUND;
            ELSIF (m.role IN ('assistant', 'tool') OR m.entry = ANY (followed))
                  AND replace(jsonb_path_query_array(_free_text(m), '$.*')::text, _placeholder(), '') ~* (one.rule->>'repeats') THEN
                -- A restore either waits and then sees this removal, or has deleted the row.
                PERFORM FROM forgettings WHERE tenant = a.tenant AND id = (one.forgetting).id FOR KEY SHARE;
                EXIT WHEN NOT FOUND;
                PERFORM _remove_from(m.entry, one.rule, (one.forgetting).id, (one.forgetting).at);
            END IF;
        END LOOP;
    END LOOP;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _remove_repeats');

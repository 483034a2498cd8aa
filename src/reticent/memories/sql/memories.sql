-- Memories, and the spaces that group them by audience.

CREATE OR REPLACE FUNCTION _thread(tenant text, chat_id text, user_id text, session text) RETURNS bigint
LANGUAGE sql STABLE
RETURN hashtextextended(
    json_build_array(tenant, chat_id, CASE WHEN chat_id IS NULL THEN user_id END, session)::text, 0);

-- A hash of what makes a later write a repeat of this one.
CREATE OR REPLACE FUNCTION _fingerprint(m memories) RETURNS bigint LANGUAGE sql STABLE
RETURN CASE m.kind
    WHEN 'message' THEN _thread(m.tenant, m.chat_id, m.user_id, CASE WHEN m.chat_id IS NULL THEN m.session END)
        # hashtextextended(m.ref, coalesce(hashtext(m.branch), 0))
    WHEN 'note' THEN hashtextextended(jsonb_build_array(
        m.tenant, m.user_id, m.agent_id, m.project_id, m.chat_id, m.branch, m.visibility, m.text)::text, 0) END;

-- Notes succeed each other within a line: their key and their place. Its restricted tags, which can change, are
-- compared apart, and a branch shares its lines with the project. A document's versions are a line too.
CREATE OR REPLACE FUNCTION _line(m memories) RETURNS bigint LANGUAGE sql STABLE
RETURN CASE WHEN m.key IS NOT NULL THEN hashtextextended(json_build_array(
        m.tenant, m.agent_id, m.project_id, m.chat_id, m.key, m.visibility,
        CASE WHEN m.visibility IN ('private', 'chat') THEN m.user_id END)::text, 0)
    WHEN m.document IS NOT NULL THEN hashtextextended(json_build_array(
        m.tenant, m.agent_id, m.project_id, m.chat_id, m.document)::text, 0) END;

CREATE OR REPLACE FUNCTION _layer(m memories) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN m.kind IN ('message', 'summary') THEN 'session' WHEN m.visibility = 'private' THEN 'personal'
    WHEN m.project_id IS NOT NULL THEN 'project' ELSE 'ecosystem' END;

-- Finds the space with these fields, or makes it.
CREATE OR REPLACE FUNCTION _space(wanted spaces) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    found_id bigint;
BEGIN
    wanted.digest := sha256(convert_to(json_build_array(
        wanted.visibility, wanted.user_id, wanted.chat_id, wanted.agent_id, wanted.project_id,
        wanted.branch, wanted.restricted_tags, wanted.requires)::text, 'UTF8'));
    LOOP
        SELECT id INTO found_id FROM spaces WHERE tenant = wanted.tenant AND digest = wanted.digest;
        EXIT WHEN FOUND;
        INSERT INTO spaces (tenant, digest, visibility, user_id, chat_id, agent_id, project_id, branch,
                            restricted_tags, base, requires)
        VALUES (wanted.tenant, wanted.digest, wanted.visibility, wanted.user_id, wanted.chat_id, wanted.agent_id,
                wanted.project_id, wanted.branch, wanted.restricted_tags, wanted.base, wanted.requires)
        ON CONFLICT DO NOTHING;
    END LOOP;
    RETURN found_id;
END $$;

-- When a memory ends for the answers that are tied to it. An answer passes on only its own end: otherwise one forgotten
-- message would take a whole conversation, answer by answer.
CREATE OR REPLACE FUNCTION _end_of(m memories) RETURNS timestamptz LANGUAGE sql IMMUTABLE
RETURN CASE WHEN m.role IS DISTINCT FROM 'assistant' THEN m.hidden_from
    WHEN m.forgotten_at IS NULL AND m.erased_at IS NULL THEN coalesce(m.lapses_at, 'infinity') ELSE '-infinity' END;

-- Where a version belongs and until when it shows, from its own fields and its sources' present state.
-- An earlier version counts the latest one as a source, so narrowing a memory hides its past. So does a branch's copy.
CREATE OR REPLACE FUNCTION _placement(m memories, OUT space bigint, OUT hidden_from timestamptz, OUT lapses_at timestamptz)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    wanted spaces;
    sources uuid[] := array_remove(m.derived_from || m.tied_to || ARRAY[m.forked_from, CASE WHEN m.replaced_at IS NOT NULL THEN m.id END], NULL);
BEGIN
    wanted.tenant := m.tenant;
    wanted.visibility := m.visibility;
    wanted.user_id := CASE WHEN m.visibility = 'private' THEN m.user_id END;
    wanted.chat_id := CASE WHEN m.visibility = 'chat' THEN m.chat_id END;
    wanted.agent_id := m.agent_id;
    wanted.project_id := m.project_id;
    wanted.branch := m.branch;
    wanted.restricted_tags := '{}';
    wanted.requires := '{}';
    IF m.tags <> '{}' THEN
        wanted.restricted_tags := _restricted_among(m.tenant, m.tags);
    END IF;
    space := _space(wanted);
    lapses_at := CASE WHEN m.replaced_at IS NULL THEN (_lapse(m)).at END;
    hidden_from := CASE WHEN m.forgotten_at IS NULL AND m.erased_at IS NULL THEN coalesce(lapses_at, 'infinity') ELSE '-infinity' END;
    IF sources = '{}' AND coalesce(m.source_spaces, '{}') = '{}' THEN
        RETURN;
    END IF;

    -- The lock makes a change of a source wait for this write, so that the change reaches it.
    PERFORM FROM memories s WHERE s.id = ANY (sources) AND s.tenant = m.tenant FOR SHARE;
    wanted.base := space;
    SELECT coalesce(array_agg(DISTINCT needed ORDER BY needed) FILTER (WHERE needed <> wanted.base), '{}'),
           least(_placement.hidden_from, min(s.hidden_from))
    INTO wanted.requires, hidden_from
    FROM (
        SELECT latest.space, CASE
            WHEN latest.id IS NULL OR latest.erased_at IS NOT NULL THEN '-infinity'
            WHEN m.role IS DISTINCT FROM 'assistant' OR source_id IN (m.id, m.forked_from) THEN latest.hidden_from
            WHEN source_id = ANY (m.tied_to) THEN _end_of(latest) ELSE 'infinity' END
        FROM unnest(sources) source_id
        LEFT JOIN memories latest ON latest.id = source_id AND latest.tenant = m.tenant AND latest.replaced_at IS NULL
        UNION ALL
        SELECT unnest(m.source_spaces), 'infinity'
        UNION ALL
        -- It may quote the words that a source had then, so it is read only where the last version with those may be.
        SELECT (SELECT same.space FROM memories same WHERE (same.id, same.tenant, same.text) = (used.id, used.tenant, used.text)
                ORDER BY same.version DESC LIMIT 1), 'infinity'
        FROM memories used
        WHERE used.id = ANY (m.derived_from || m.tied_to) AND used.tenant = m.tenant AND used.recorded_at <= m.recorded_at AND used.replaced_at > m.arrived_at
    ) s (space, hidden_from)
    LEFT JOIN spaces p ON p.id = s.space
    LEFT JOIN unnest(p.requires || coalesce(p.base, s.space)) needed ON s.space IS NOT NULL;
    IF wanted.requires <> '{}' THEN
        space := _space(wanted);
    END IF;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _thread, _fingerprint, _line, _layer, _placement');
CALL _grant_to_scope('USAGE ON SEQUENCE entry_numbers');

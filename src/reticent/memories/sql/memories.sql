-- Hashes that identify related memories, and the assignment of each version to a space (an audience).

-- A hash that identifies a conversation: a session of a chat, or else of a user.
CREATE OR REPLACE FUNCTION _thread(tenant text, chat_id text, user_id text, session text) RETURNS bigint
LANGUAGE sql STABLE
RETURN hashtextextended(
    json_build_array(tenant, chat_id, CASE WHEN chat_id IS NULL THEN user_id END, session)::text, 0);

-- A hash for finding duplicates: of a message's ref, or of a note's text and scope.
CREATE OR REPLACE FUNCTION _fingerprint(m memories) RETURNS bigint LANGUAGE sql STABLE
RETURN CASE m.kind
    WHEN 'message' THEN _thread(m.tenant, m.chat_id, m.user_id, CASE WHEN m.chat_id IS NULL THEN m.session END)
        # hashtextextended(m.ref, coalesce(hashtext(m.branch), 0))
    WHEN 'note' THEN hashtextextended(jsonb_build_array(
        m.tenant, m.user_id, m.agent_id, m.project_id, m.chat_id, m.branch, m.visibility, m.text)::text, 0) END;

-- A hash shared by the memories that succeed each other: notes with one key in one scope, or one document's chunks. It
-- leaves out restricted tags, which can change and are compared separately, and the branch, so that a branch's note can
-- succeed the project's. It leaves out a chat's period too: everyone present reads the new note.
CREATE OR REPLACE FUNCTION _line(m memories) RETURNS bigint LANGUAGE sql STABLE
RETURN CASE WHEN m.key IS NOT NULL THEN hashtextextended(json_build_array(
        m.tenant, m.agent_id, m.project_id, m.chat_id, m.key, m.visibility,
        CASE WHEN m.visibility IN ('private', 'chat') THEN m.user_id
            WHEN m.visibility = 'shared' THEN jsonb_build_array(m.user_id, _admits(m))::text END)::text, 0)
    WHEN m.document IS NOT NULL THEN hashtextextended(json_build_array(
        m.tenant, m.agent_id, m.project_id, m.chat_id, m.document)::text, 0) END;

CREATE OR REPLACE FUNCTION _layer(m memories) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN m.kind IN ('message', 'summary') THEN 'session' WHEN m.visibility = 'private' THEN 'personal'
    WHEN m.project_id IS NOT NULL THEN 'project' ELSE 'ecosystem' END;

-- Returns the id of the space with these fields, and creates it if need be.
CREATE OR REPLACE FUNCTION _space(target spaces) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    found_id bigint;
BEGIN
    target.digest := sha256(convert_to(json_build_array(
        target.visibility, target.user_id, target.chat_id, target.agent_id, target.project_id,
        target.branch, target.restricted_tags, target.requires)::text
        || concat(extract(epoch FROM nullif(target.period, '-infinity')), target.admits), 'UTF8'));
    LOOP
        SELECT id INTO found_id FROM spaces WHERE tenant = target.tenant AND digest = target.digest;
        EXIT WHEN FOUND;
        INSERT INTO spaces (tenant, digest, visibility, user_id, chat_id, agent_id, project_id, branch,
                            restricted_tags, base, requires, period, admits)
        VALUES (target.tenant, target.digest, target.visibility, target.user_id, target.chat_id, target.agent_id,
                target.project_id, target.branch, target.restricted_tags, target.base, target.requires, target.period, target.admits)
        ON CONFLICT DO NOTHING;
    END LOOP;
    RETURN found_id;
END $$;

-- The time at which the answers tied to this memory must end. For an answer, only its own forgetting or expiry counts,
-- not that of its sources. Otherwise forgetting one message would cascade through the whole conversation.
CREATE OR REPLACE FUNCTION _end_for_answers(m memories) RETURNS timestamptz LANGUAGE sql IMMUTABLE
RETURN CASE WHEN m.role IS DISTINCT FROM 'assistant' THEN m.hidden_from
    WHEN m.forgotten_at IS NULL AND m.erased_at IS NULL THEN coalesce(m.lapses_at, 'infinity') ELSE '-infinity' END;

-- Computes a version's space, when it becomes hidden, and when it expires, from its own fields and its sources. A
-- derived memory is readable only where all its sources are. An earlier version counts the latest one as a source, so
-- narrowing a memory's audience also narrows its history. A branch's copy likewise counts the original.
CREATE OR REPLACE FUNCTION _placement(m memories, OUT space bigint, OUT hidden_from timestamptz, OUT lapses_at timestamptz)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    target spaces;
    sources uuid[] := array_remove(m.derived_from || m.tied_to || ARRAY[m.forked_from, CASE WHEN m.replaced_at IS NOT NULL THEN m.id END], NULL);
BEGIN
    target.tenant := m.tenant;
    target.visibility := m.visibility;
    target.user_id := CASE WHEN m.visibility = 'private' THEN m.user_id END;
    target.chat_id := CASE WHEN m.visibility = 'chat' THEN m.chat_id END;
    target.period := CASE WHEN m.visibility = 'chat' THEN m.period END;
    target.admits := CASE WHEN m.visibility = 'shared' THEN _admits(m) END;
    target.agent_id := m.agent_id;
    target.project_id := m.project_id;
    target.branch := m.branch;
    target.restricted_tags := '{}';
    target.requires := '{}';
    IF m.tags <> '{}' THEN
        target.restricted_tags := _restricted_among(m.tenant, m.tags);
    END IF;
    space := _space(target);
    lapses_at := CASE WHEN m.replaced_at IS NULL THEN (_expiry_of(m)).at END;
    hidden_from := CASE WHEN m.forgotten_at IS NULL AND m.erased_at IS NULL THEN coalesce(lapses_at, 'infinity') ELSE '-infinity' END;
    IF sources = '{}' AND coalesce(m.source_spaces, '{}') = '{}' THEN
        RETURN;
    END IF;

    -- Lock the sources, so that a concurrent change of one waits for this write and then propagates to it.
    -- The caller holds the memory itself.
    PERFORM FROM memories s WHERE s.id = ANY (array_remove(sources, m.id)) AND s.tenant = m.tenant FOR SHARE;
    target.base := space;
    SELECT coalesce(array_agg(DISTINCT needed ORDER BY needed) FILTER (WHERE needed <> target.base), '{}'),
           least(_placement.hidden_from, min(s.hidden_from))
    INTO target.requires, hidden_from
    FROM (
        SELECT latest.space, CASE
            WHEN latest.id IS NULL OR latest.erased_at IS NOT NULL THEN '-infinity'
            WHEN m.role IS DISTINCT FROM 'assistant' OR source_id IN (m.id, m.forked_from) THEN latest.hidden_from
            WHEN source_id = ANY (m.tied_to) THEN _end_for_answers(latest) ELSE 'infinity' END
        FROM unnest(sources) source_id
        LEFT JOIN LATERAL (
            SELECT * FROM memories v WHERE v.id = source_id AND v.tenant = m.tenant AND v.replaced_at IS NULL ORDER BY v.version DESC LIMIT 1
        ) latest ON true
        UNION ALL
        SELECT unnest(m.source_spaces), 'infinity'
        UNION ALL
        -- A source was revised since, and this memory may quote its old text. So it also requires the space of
        -- the last version that had that text.
        SELECT (SELECT same.space FROM memories same WHERE (same.id, same.tenant, same.text) = (used.id, used.tenant, used.text)
                ORDER BY same.version DESC LIMIT 1), 'infinity'
        FROM memories used
        WHERE used.id = ANY (m.derived_from || m.tied_to) AND used.tenant = m.tenant AND used.recorded_at <= m.recorded_at AND used.replaced_at > m.arrived_at
    ) s (space, hidden_from)
    LEFT JOIN spaces p ON p.id = s.space
    LEFT JOIN unnest(p.requires || coalesce(p.base, s.space)) needed ON s.space IS NOT NULL;
    IF target.requires <> '{}' THEN
        space := _space(target);
    END IF;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _thread, _fingerprint, _line, _layer, _placement');
CALL _grant_to_scope('USAGE ON SEQUENCE entry_numbers');

-- Memories, and the spaces that group them by audience.
SET LOCAL search_path = reticent, pg_temp;

-- Memories in one space have the same readers, so a policy is one comparison that B-trees can serve.
CREATE TABLE spaces (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text NOT NULL,
    digest bytea NOT NULL,
    visibility text NOT NULL,
    user_id text,  -- of a private space
    chat_id text,  -- of a chat space
    agent_id text,
    project_id text,
    restricted_tags text[] NOT NULL,
    -- A derived memory's space is a plain one (base) that also asks for its sources' plain spaces.
    base bigint,
    requires bigint[] NOT NULL,
    -- Lets a scope find its spaces without reading other people's.
    holder text NOT NULL GENERATED ALWAYS AS (CASE visibility
        WHEN 'private' THEN 'user:' || user_id
        WHEN 'chat' THEN 'chat:' || chat_id
        ELSE 'project:' || coalesce(project_id, '') END) STORED,
    UNIQUE (tenant, digest)
);
CREATE INDEX ON spaces (tenant, holder);
CREATE INDEX ON spaces (tenant, agent_id) WHERE agent_id IS NOT NULL;

-- One row for each version. The latest has no replaced_at.
CREATE TABLE memories (
    entry bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space bigint NOT NULL,
    thread bigint,  -- a hash of the session's name and what it is local to
    fingerprint bigint,
    confidence double precision NOT NULL CHECK (confidence BETWEEN 0 AND 1),
    valid_from timestamptz NOT NULL,
    valid_until timestamptz CHECK (valid_until > valid_from),
    recorded_at timestamptz NOT NULL DEFAULT _now(),
    -- When the first version was written. It orders listings, and messages said at the same moment.
    arrived_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    replaced_at timestamptz,
    expires_at timestamptz,
    forgotten_at timestamptz,
    -- The earliest of its own and its sources' expiry; -infinity once any of them is forgotten.
    hidden_from timestamptz NOT NULL,
    id uuid NOT NULL,
    version integer NOT NULL DEFAULT 1,
    tenant text NOT NULL,
    kind text NOT NULL CHECK (kind IN ('note', 'message', 'chunk', 'summary')),
    visibility text NOT NULL CHECK (visibility IN ('chat', 'private', 'team', 'public')),
    layer text NOT NULL GENERATED ALWAYS AS (CASE
        WHEN kind IN ('message', 'summary') THEN 'session'
        WHEN visibility = 'private' THEN 'personal'
        WHEN project_id IS NOT NULL THEN 'project'
        ELSE 'ecosystem' END) STORED,
    user_id text,
    agent_id text,
    project_id text,
    chat_id text,
    session text,
    ref text,
    speaker text,
    role text,
    type text,
    source text,
    key text,
    tags text[] NOT NULL,
    derived_from uuid[] NOT NULL,
    tool_call_id text,
    tool_calls jsonb,
    metadata jsonb NOT NULL,
    text text NOT NULL,
    UNIQUE (id, tenant, version)
);
CREATE INDEX ON memories (space, arrived_at, id);
CREATE INDEX ON memories (thread, valid_from, arrived_at) WHERE thread IS NOT NULL;
CREATE INDEX ON memories (fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX ON memories (user_id, tenant) WHERE user_id IS NOT NULL;
CREATE INDEX ON memories (session, tenant) WHERE visibility = 'private' AND role = 'user';
CREATE INDEX ON memories USING gin (derived_from) WHERE derived_from <> '{}';

CREATE FUNCTION _thread(tenant text, chat_id text, user_id text, session text) RETURNS bigint
LANGUAGE sql STABLE
RETURN hashtextextended(
    json_build_array(tenant, chat_id, CASE WHEN chat_id IS NULL THEN user_id END, session)::text, 0);

-- A hash of what makes a later write a repeat of this one.
CREATE FUNCTION _fingerprint(m memories) RETURNS bigint LANGUAGE sql STABLE
RETURN CASE m.kind
    WHEN 'message' THEN _thread(m.tenant, m.chat_id, m.user_id, CASE WHEN m.chat_id IS NULL THEN m.session END)
        # hashtextextended(m.ref, 0)
    WHEN 'note' THEN hashtextextended(jsonb_build_array(
        m.tenant, m.user_id, m.agent_id, m.project_id, m.chat_id, m.visibility, m.text)::text, 0) END;

-- Finds the space with these fields, or makes it.
CREATE FUNCTION _space(wanted spaces) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    found_id bigint;
BEGIN
    wanted.digest := sha256(convert_to(json_build_array(
        wanted.visibility, wanted.user_id, wanted.chat_id, wanted.agent_id, wanted.project_id,
        wanted.restricted_tags, wanted.requires)::text, 'UTF8'));
    LOOP
        SELECT id INTO found_id FROM spaces WHERE tenant = wanted.tenant AND digest = wanted.digest;
        EXIT WHEN FOUND;
        INSERT INTO spaces (tenant, digest, visibility, user_id, chat_id, agent_id, project_id,
                            restricted_tags, base, requires)
        VALUES (wanted.tenant, wanted.digest, wanted.visibility, wanted.user_id, wanted.chat_id, wanted.agent_id,
                wanted.project_id, wanted.restricted_tags, wanted.base, wanted.requires)
        ON CONFLICT DO NOTHING;
    END LOOP;
    RETURN found_id;
END $$;

-- Where a version belongs and until when it shows, from its own fields and its sources' present state.
-- An earlier version counts the latest one as a source, so narrowing a memory hides its past.
CREATE FUNCTION _placement(m memories, OUT space bigint, OUT hidden_from timestamptz)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    wanted spaces;
    sources uuid[] := m.derived_from || CASE WHEN m.replaced_at IS NOT NULL THEN ARRAY[m.id] END;
BEGIN
    wanted.tenant := m.tenant;
    wanted.visibility := m.visibility;
    wanted.user_id := CASE WHEN m.visibility = 'private' THEN m.user_id END;
    wanted.chat_id := CASE WHEN m.visibility = 'chat' THEN m.chat_id END;
    wanted.agent_id := m.agent_id;
    wanted.project_id := m.project_id;
    wanted.restricted_tags := '{}';
    wanted.requires := '{}';
    IF m.tags <> '{}' THEN
        wanted.restricted_tags := ARRAY(
            SELECT id FROM tags WHERE tenant = m.tenant AND id = ANY (m.tags) AND restricted ORDER BY id COLLATE "C");
    END IF;
    space := _space(wanted);
    hidden_from := CASE WHEN m.forgotten_at IS NULL THEN coalesce(m.expires_at, 'infinity') ELSE '-infinity' END;
    IF sources = '{}' THEN
        RETURN;
    END IF;

    -- The lock makes a change of a source wait for this write, so that the change reaches it.
    PERFORM FROM memories s WHERE s.id = ANY (sources) AND s.tenant = m.tenant FOR SHARE;
    wanted.base := space;
    SELECT coalesce(array_agg(DISTINCT needed ORDER BY needed) FILTER (WHERE needed <> wanted.base), '{}'),
           least(_placement.hidden_from, min(coalesce(s.hidden_from, '-infinity')))
    INTO wanted.requires, hidden_from
    FROM unnest(sources) source_id
    LEFT JOIN memories s ON s.id = source_id AND s.tenant = m.tenant AND s.replaced_at IS NULL
    LEFT JOIN spaces p ON p.id = s.space
    LEFT JOIN unnest(p.requires || coalesce(p.base, p.id)) needed ON p.id IS NOT NULL;
    IF wanted.requires <> '{}' THEN
        space := _space(wanted);
    END IF;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _thread, _fingerprint, _placement');
CALL _seal();

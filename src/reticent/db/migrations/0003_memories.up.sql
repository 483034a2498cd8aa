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
    branch text,
    restricted_tags text[] NOT NULL,
    -- A derived memory's space is a plain one (base) that also asks for its sources' plain spaces.
    base bigint,
    requires bigint[] NOT NULL,
    -- Lets a scope find its spaces without reading other people's.
    holder text NOT NULL GENERATED ALWAYS AS (CASE visibility
        WHEN 'private' THEN 'user:' || user_id
        WHEN 'chat' THEN 'chat:' || chat_id
        ELSE 'project:' || coalesce(project_id, '') END) STORED,
    created_at timestamptz NOT NULL DEFAULT _now(),
    UNIQUE (tenant, digest)
);
CREATE INDEX ON spaces (tenant, holder);
CREATE INDEX ON spaces (tenant, agent_id) WHERE agent_id IS NOT NULL;

-- From `known_at` on we believe that a version is true only until `ends_at`, since `successor` takes over.
-- One that a branch made counts only there.
CREATE TYPE _ending AS (known_at timestamptz, ends_at timestamptz, successor uuid, branch text);

CREATE SEQUENCE entry_numbers;

-- One row for each version. The latest recorded has no replaced_at, and says who may read them all.
CREATE TABLE memories (
    entry bigint PRIMARY KEY,
    space bigint NOT NULL,
    thread bigint,  -- a hash of the session's name and what it is local to, or of a document's version
    fingerprint bigint,
    line bigint,
    confidence double precision NOT NULL CHECK (confidence BETWEEN 0 AND 1),
    valid_from timestamptz NOT NULL,
    -- As its writer gave it, and as we now believe. A corrected version ends where it begins.
    stated_until timestamptz CHECK (stated_until > valid_from),
    valid_until timestamptz CHECK (valid_until >= valid_from),
    recorded_at timestamptz NOT NULL,
    -- When the first version was written. It orders listings, and messages said at the same moment.
    arrived_at timestamptz NOT NULL,
    replaced_at timestamptz,
    -- As its writer gave it, and after whatever retention is switched on.
    expires_at timestamptz,
    lapses_at timestamptz,
    restored_at timestamptz,
    forgotten_at timestamptz,
    erased_at timestamptz,  -- by an erasure whose purge is yet to come
    -- The earliest of its own and its sources' lapse; -infinity once any of them is forgotten or erased.
    hidden_from timestamptz NOT NULL,
    id uuid NOT NULL,
    forked_from uuid,  -- the memory of which this is a branch's copy, and whose id it goes by
    version integer NOT NULL,
    is_cold boolean NOT NULL,  -- searched only when a query asks about the past
    tenant text NOT NULL,
    kind text NOT NULL CHECK (kind IN ('note', 'message', 'chunk', 'summary')),
    visibility text NOT NULL CHECK (visibility IN ('chat', 'private', 'team', 'public')),
    user_id text,
    agent_id text,
    project_id text,
    chat_id text,
    branch text,
    session text,
    document text,
    ref text,
    speaker text,
    role text,
    type text,
    source text,
    key text,
    status text CHECK (status IN ('proposed', 'accepted', 'rejected', 'deprecated')),
    tags text[] NOT NULL,
    derived_from uuid[] NOT NULL,
    endings _ending[],
    tool_call_id text,
    tool_calls jsonb,
    options text[],
    rationale text,
    metadata jsonb NOT NULL,
    text text NOT NULL,
    UNIQUE (id, tenant, version)
);
CREATE INDEX ON memories (line) WHERE line IS NOT NULL;
CREATE INDEX ON memories (forked_from) WHERE forked_from IS NOT NULL;
CREATE INDEX ON memories (tenant, hidden_from) WHERE hidden_from < 'infinity';
CREATE INDEX ON memories (space, arrived_at, id);
-- Or a list of notes would read through every message of their spaces.
CREATE INDEX memories_but_messages ON memories (space, arrived_at, id) WHERE kind <> 'message';
CREATE INDEX ON memories (thread, valid_from, arrived_at) WHERE thread IS NOT NULL;
CREATE INDEX ON memories (fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX ON memories (user_id, tenant, arrived_at) WHERE user_id IS NOT NULL;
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
        # hashtextextended(m.ref, coalesce(hashtext(m.branch), 0))
    WHEN 'note' THEN hashtextextended(jsonb_build_array(
        m.tenant, m.user_id, m.agent_id, m.project_id, m.chat_id, m.branch, m.visibility, m.text)::text, 0) END;

-- Notes succeed each other within a line: their key and their place. Its restricted tags, which can change, are
-- compared apart, and a branch shares its lines with the project. A document's versions are a line too.
CREATE FUNCTION _line(m memories) RETURNS bigint LANGUAGE sql STABLE
RETURN CASE WHEN m.key IS NOT NULL THEN hashtextextended(json_build_array(
        m.tenant, m.agent_id, m.project_id, m.chat_id, m.key, m.visibility,
        CASE WHEN m.visibility IN ('private', 'chat') THEN m.user_id END)::text, 0)
    WHEN m.document IS NOT NULL THEN hashtextextended(json_build_array(
        m.tenant, m.agent_id, m.project_id, m.chat_id, m.document)::text, 0) END;

CREATE FUNCTION _layer(m memories) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN m.kind IN ('message', 'summary') THEN 'session' WHEN m.visibility = 'private' THEN 'personal'
    WHEN m.project_id IS NOT NULL THEN 'project' ELSE 'ecosystem' END;

-- Finds the space with these fields, or makes it.
CREATE FUNCTION _space(wanted spaces) RETURNS bigint LANGUAGE plpgsql AS $$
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

-- Where a version belongs and until when it shows, from its own fields and its sources' present state.
-- An earlier version counts the latest one as a source, so narrowing a memory hides its past. So does a branch's copy.
CREATE FUNCTION _placement(m memories, OUT space bigint, OUT hidden_from timestamptz, OUT lapses_at timestamptz)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    wanted spaces;
    sources uuid[] := array_remove(m.derived_from || ARRAY[m.forked_from, CASE WHEN m.replaced_at IS NOT NULL THEN m.id END], NULL);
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
        wanted.restricted_tags := ARRAY(
            SELECT id FROM tags WHERE tenant = m.tenant AND id = ANY (m.tags) AND restricted ORDER BY id COLLATE "C");
    END IF;
    space := _space(wanted);
    lapses_at := CASE WHEN m.replaced_at IS NULL THEN (_lapse(m)).at END;
    hidden_from := CASE WHEN m.forgotten_at IS NULL AND m.erased_at IS NULL THEN coalesce(lapses_at, 'infinity') ELSE '-infinity' END;
    IF sources = '{}' THEN
        RETURN;
    END IF;

    -- The lock makes a change of a source wait for this write, so that the change reaches it.
    PERFORM FROM memories s WHERE s.id = ANY (sources) AND s.tenant = m.tenant FOR SHARE;
    wanted.base := space;
    SELECT coalesce(array_agg(DISTINCT needed ORDER BY needed) FILTER (WHERE needed <> wanted.base), '{}'),
           least(_placement.hidden_from, min(s.hidden_from))
    INTO wanted.requires, hidden_from
    FROM (
        SELECT latest.space, coalesce(latest.hidden_from, '-infinity') FROM unnest(sources) source_id
        LEFT JOIN memories latest ON latest.id = source_id AND latest.tenant = m.tenant AND latest.replaced_at IS NULL
        UNION ALL
        -- It may quote the words that a source had then, so it is read only where the last version with those may be.
        SELECT (SELECT same.space FROM memories same WHERE (same.id, same.tenant, same.text) = (used.id, used.tenant, used.text)
                ORDER BY same.version DESC LIMIT 1), 'infinity'
        FROM memories used
        WHERE used.id = ANY (m.derived_from) AND used.tenant = m.tenant AND used.recorded_at <= m.recorded_at AND used.replaced_at > m.arrived_at
    ) s (space, hidden_from)
    LEFT JOIN spaces p ON p.id = s.space
    LEFT JOIN unnest(p.requires || coalesce(p.base, p.id)) needed ON p.id IS NOT NULL;
    IF wanted.requires <> '{}' THEN
        space := _space(wanted);
    END IF;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _thread, _fingerprint, _line, _layer, _placement');
CALL _grant_to_scope('USAGE ON SEQUENCE entry_numbers');
CALL _seal();

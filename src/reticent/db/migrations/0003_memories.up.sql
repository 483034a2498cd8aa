-- Memories, and the spaces that group them by audience.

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

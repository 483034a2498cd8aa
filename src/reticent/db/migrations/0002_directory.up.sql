-- Who and what there is: the facts from which the access rule is computed.

CREATE TABLE users (
    tenant text NOT NULL,
    id text NOT NULL,
    role text NOT NULL DEFAULT 'client' CHECK (role IN ('client', 'employee', 'admin')),
    clearances text[] NOT NULL DEFAULT '{}',
    goal text,
    contexts text[],  -- 'private', 'group' and names of areas; null for everywhere
    PRIMARY KEY (tenant, id)
);

CREATE TABLE aliases (
    tenant text NOT NULL,
    alias text NOT NULL,
    user_id text NOT NULL,
    PRIMARY KEY (tenant, alias),
    FOREIGN KEY (tenant, user_id) REFERENCES users ON DELETE CASCADE
);
CREATE INDEX ON aliases (tenant, user_id);

CREATE TABLE agents (
    tenant text NOT NULL,
    id text NOT NULL,
    display_name text,
    call_name text,
    role text,
    expertise text[] NOT NULL DEFAULT '{}',
    system_prompt text,
    model text,
    model_tier text NOT NULL DEFAULT 'standard' CHECK (model_tier IN ('premium', 'standard', 'budget', 'ultra_budget')),
    memory boolean NOT NULL DEFAULT true,
    quota bigint,  -- the most memories that it may have
    retention_days integer,
    confidence_floor double precision,
    retention_tier text,  -- 'auto', or one fixed tier
    framework text,
    data_region text,
    PRIMARY KEY (tenant, id)
);

CREATE TABLE projects (
    tenant text NOT NULL,
    id text NOT NULL,
    name text,
    retention_tier text,
    PRIMARY KEY (tenant, id)
);

CREATE TABLE branches (
    tenant text NOT NULL,
    project_id text NOT NULL,
    name text NOT NULL,
    user_id text,  -- who made it
    forked_at timestamptz NOT NULL,
    PRIMARY KEY (tenant, project_id, name),
    FOREIGN KEY (tenant, project_id) REFERENCES projects ON DELETE CASCADE
);

CREATE TABLE members (
    tenant text NOT NULL,
    project_id text NOT NULL,
    user_id text NOT NULL,
    PRIMARY KEY (tenant, project_id, user_id),
    FOREIGN KEY (tenant, project_id) REFERENCES projects ON DELETE CASCADE,
    FOREIGN KEY (tenant, user_id) REFERENCES users ON DELETE CASCADE
);
CREATE INDEX ON members (tenant, user_id);

CREATE TABLE chats (
    tenant text NOT NULL,
    id text NOT NULL,
    project_id text,
    purpose text,
    strangers boolean NOT NULL DEFAULT false,
    PRIMARY KEY (tenant, id),
    FOREIGN KEY (tenant, project_id) REFERENCES projects
);

CREATE TABLE participants (
    tenant text NOT NULL,
    chat_id text NOT NULL,
    user_id text NOT NULL,
    PRIMARY KEY (tenant, chat_id, user_id),
    FOREIGN KEY (tenant, chat_id) REFERENCES chats ON DELETE CASCADE,
    FOREIGN KEY (tenant, user_id) REFERENCES users ON DELETE CASCADE
);
CREATE INDEX ON participants (tenant, user_id);

CREATE TABLE tags (
    tenant text NOT NULL,
    id text NOT NULL,
    restricted boolean NOT NULL DEFAULT false,
    areas text[] CHECK (areas IS NULL OR restricted),  -- null for everywhere
    PRIMARY KEY (tenant, id)
);

-- An API key has a digest, and a database login has a login.
CREATE TABLE keys (
    tenant text NOT NULL,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    name text NOT NULL,
    -- Unique across tenants, because the key is what names the tenant.
    digest bytea UNIQUE,
    login text CHECK ((login IS NULL) <> (digest IS NULL)),
    -- PostgREST's login, which vouches for the user in each request's claims.
    is_gateway boolean NOT NULL DEFAULT false,
    require_user boolean NOT NULL DEFAULT false,
    rights text[] NOT NULL CHECK (rights <@ '{read,write,admin,debug,compliance}'),
    user_id text,
    agent_id text,
    project_id text,
    rate_limit integer,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz,
    PRIMARY KEY (tenant, id)
);
CREATE UNIQUE INDEX ON keys (login) WHERE revoked_at IS NULL;

-- Legal holds. Nothing of a subject that has one expires or is purged.
CREATE TABLE holds (
    tenant text NOT NULL,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    subject_kind text NOT NULL CHECK (subject_kind IN ('user', 'agent', 'project', 'chat')),
    subject text NOT NULL,
    reason text NOT NULL,
    placed_at timestamptz NOT NULL DEFAULT _now(),
    PRIMARY KEY (tenant, id)
);

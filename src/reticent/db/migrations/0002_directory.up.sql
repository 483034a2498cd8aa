-- Who and what there is: the facts from which the access rule is computed.
SET LOCAL search_path = reticent, pg_temp;

CREATE TABLE users (
    tenant text NOT NULL,
    id text NOT NULL,
    role text NOT NULL DEFAULT 'client' CHECK (role IN ('client', 'employee', 'admin')),
    clearances text[] NOT NULL DEFAULT '{}',
    goal text,
    PRIMARY KEY (tenant, id)
);

CREATE TABLE agents (
    tenant text NOT NULL,
    id text NOT NULL,
    system_prompt text,
    expertise text[] NOT NULL DEFAULT '{}',
    model text,
    PRIMARY KEY (tenant, id)
);

CREATE TABLE projects (
    tenant text NOT NULL,
    id text NOT NULL,
    name text,
    PRIMARY KEY (tenant, id)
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
    PRIMARY KEY (tenant, id)
);

CREATE TABLE keys (
    tenant text NOT NULL,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    name text NOT NULL,
    -- Unique across tenants, because the key is what names the tenant.
    digest bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz,
    PRIMARY KEY (tenant, id)
);

CALL _seal();

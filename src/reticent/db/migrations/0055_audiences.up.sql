-- Chat history. A chat's life is divided into periods: a new one starts whenever its participants change. A period is
-- named by its start, and the first one by -infinity. A person's presence covers the periods that they may read.
ALTER TABLE chats
    ADD history text NOT NULL DEFAULT 'from_join' CHECK (history IN ('from_join', 'shared')),
    ADD period timestamptz NOT NULL DEFAULT '-infinity',
    ADD stranger_presence tstzmultirange NOT NULL DEFAULT '{}';
UPDATE chats SET stranger_presence = '{(,)}' WHERE strangers;

-- The defaults fill the existing rows only, so that everyone keeps what they could read.
ALTER TABLE participants ADD presence tstzmultirange NOT NULL DEFAULT '{(,)}';
ALTER TABLE participants ALTER presence DROP DEFAULT;

CREATE TABLE former_participants (
    tenant text NOT NULL,
    chat_id text NOT NULL,
    user_id text NOT NULL,
    presence tstzmultirange NOT NULL,
    PRIMARY KEY (tenant, chat_id, user_id),
    FOREIGN KEY (tenant, chat_id) REFERENCES chats ON DELETE CASCADE,
    FOREIGN KEY (tenant, user_id) REFERENCES users ON DELETE CASCADE
);
CREATE INDEX ON former_participants (tenant, user_id);

-- Named audiences.
CREATE TABLE groups (
    tenant text NOT NULL,
    id text NOT NULL,
    name text,
    PRIMARY KEY (tenant, id)
);

CREATE TABLE group_members (
    tenant text NOT NULL,
    group_id text NOT NULL,
    user_id text NOT NULL,
    PRIMARY KEY (tenant, group_id, user_id),
    FOREIGN KEY (tenant, group_id) REFERENCES groups ON DELETE CASCADE,
    FOREIGN KEY (tenant, user_id) REFERENCES users ON DELETE CASCADE
);
CREATE INDEX ON group_members (tenant, user_id);

ALTER TABLE memories
    ADD period timestamptz DEFAULT '-infinity',  -- it counts only with the visibility chat
    ADD audience jsonb,
    DROP CONSTRAINT memories_visibility_check,
    ADD CONSTRAINT memories_visibility_check CHECK (visibility IN ('chat', 'private', 'shared', 'team', 'public')),
    ADD CONSTRAINT memories_audience_check CHECK ((visibility = 'shared') = (audience IS NOT NULL));
ALTER TABLE memories ALTER period DROP DEFAULT;

ALTER TABLE spaces DROP holder;
ALTER TABLE spaces
    ADD holder text NOT NULL GENERATED ALWAYS AS (CASE visibility
        WHEN 'private' THEN 'user:' || user_id WHEN 'chat' THEN 'chat:' || chat_id WHEN 'shared' THEN 'shared'
        ELSE 'project:' || coalesce(project_id, '') END) STORED,
    ADD period timestamptz,
    ADD admits text[];  -- a shared space's readers, as labels: user:ana, group:hr, staff
UPDATE spaces SET period = '-infinity' WHERE visibility = 'chat';
CREATE INDEX ON spaces (tenant, holder);
-- The tenant is one more label, because other tenants have users and groups of the same names.
CREATE INDEX spaces_by_reader ON spaces USING gin ((admits || ('tenant:' || tenant))) WITH (fastupdate = off) WHERE admits IS NOT NULL;
CREATE INDEX spaces_for_staff ON spaces (tenant) WHERE 'staff' = ANY (admits);

-- One call of forget_about. It names its caller by pseudonyms, so merging and erasure need not change it.
CREATE TABLE forgettings (
    tenant text NOT NULL,
    id uuid NOT NULL,
    at timestamptz NOT NULL,
    memory_ids uuid[] NOT NULL,  -- those that it forgot whole
    user_pseudonym text,
    chat_pseudonym text,
    agent_pseudonym text,  -- these two are what the credential was bound to
    project_pseudonym text,
    PRIMARY KEY (tenant, id)
);
CREATE INDEX forgettings_by_time ON forgettings (tenant, at);

-- A version's wording before a value was removed from it.
CREATE TABLE removed_values (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text NOT NULL,
    forgetting uuid NOT NULL,
    entry bigint NOT NULL REFERENCES memories ON DELETE CASCADE,
    at timestamptz NOT NULL,
    rule jsonb NOT NULL,  -- the patterns, to apply them again when an earlier removal is undone
    original jsonb NOT NULL  -- the columns that were changed
);
CREATE INDEX removed_values_by_entry ON removed_values (entry);
CREATE INDEX removed_values_by_forgetting ON removed_values (forgetting);
CREATE INDEX removed_values_by_time ON removed_values (tenant, at);

CREATE INDEX memories_rewritten ON memories (tenant, coalesce(user_id, '')) WHERE strpos(text || metadata::text, '[forgotten]') > 0;

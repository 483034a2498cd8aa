-- The search index. All of it is computed from the memories, and can be built again from them.
SELECT set_config('search_path', 'reticent, ' || reticent._pgvector_schema() || ', pg_temp', true);

-- A narrow row for each searchable version, packed so that one scan hands ranking all that it needs.
CREATE TABLE entries (
    entry bigint PRIMARY KEY,
    space bigint NOT NULL,
    thread bigint,
    live_from timestamptz NOT NULL,
    live_until timestamptz NOT NULL,
    arrived_at timestamptz NOT NULL,
    length integer NOT NULL,  -- in terms
    traits bytea NOT NULL,  -- see _traits
    terms bytea NOT NULL  -- (term int4, frequency int2) for each distinct term
);
CREATE INDEX ON entries (space);
CREATE INDEX ON entries (thread, live_from, arrived_at) WHERE thread IS NOT NULL;

-- GIN goes unused under row-level security, and would count words in memories that the reader may not see.
CREATE TABLE postings (
    space bigint NOT NULL,
    entry bigint NOT NULL,
    term integer NOT NULL,
    frequency smallint NOT NULL,  -- 0 for a mark of the speaker
    length smallint NOT NULL,
    PRIMARY KEY (space, term, entry) INCLUDE (frequency, length)
) WITH (autovacuum_vacuum_insert_scale_factor = 0.01);

-- A space's size is the sum of its rows. Writers add rows, so that none waits for another.
CREATE TABLE tallies (
    space bigint NOT NULL,
    entries bigint NOT NULL,
    length bigint NOT NULL
);
CREATE INDEX ON tallies (space);

-- A tenant's embedding model, and the one that it is moving to. The first vector fills in the name.
CREATE TABLE models (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text NOT NULL,
    active boolean NOT NULL,
    name text,
    dimensions integer,
    -- Its usual cosines for a question and an unrelated text, and for a question and its answer.
    unrelated real,
    related real,
    UNIQUE (tenant, active)
);

-- One vector for each part of a text. They have unit length, so the inner product is the cosine.
CREATE TABLE vectors (
    entry bigint NOT NULL,
    space bigint NOT NULL,
    model integer NOT NULL,
    part integer NOT NULL,
    -- Tells a process which vectors have come into a space since it sketched that space.
    stamp xid8 NOT NULL DEFAULT pg_current_xact_id(),
    embedding halfvec NOT NULL,
    PRIMARY KEY (entry, model, part)
) WITH (toast_tuple_target = 8160);
ALTER TABLE vectors ALTER embedding SET STORAGE MAIN;
CREATE INDEX ON vectors (space, model, stamp);

-- Versions that wait for their vectors. Until due_at, someone is already at work on one.
CREATE TABLE unembedded (
    entry bigint NOT NULL,
    model integer NOT NULL,
    due_at timestamptz NOT NULL,
    PRIMARY KEY (entry, model)
);
CREATE INDEX ON unembedded (model, due_at);

-- The memories that hold each imported file's records. A row has no text, names nobody, and goes with its memory.
CREATE TABLE import_members (
    import_id uuid NOT NULL,
    entry bigint NOT NULL REFERENCES memories ON DELETE CASCADE,  -- the memory's first version
    imported_at timestamptz NOT NULL DEFAULT _now(),
    forgotten_at timestamptz,  -- when it was forgotten with the whole import
    by_service boolean NOT NULL,
    tenant text NOT NULL,
    format text NOT NULL,
    PRIMARY KEY (tenant, import_id, entry)
);
CREATE INDEX ON import_members (entry);

-- A hash, since a caller's own metadata may be longer than a B-tree's key.
CREATE INDEX memories_from_mem0 ON memories USING hash ((metadata->>'mem0_id')) WHERE metadata ? 'mem0_id';

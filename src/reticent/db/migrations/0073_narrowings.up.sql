-- The readers that each version had before its import was narrowed, so that this can be undone. A row goes with its version.
CREATE TABLE narrowings (
    number bigint GENERATED ALWAYS AS IDENTITY,
    entry bigint NOT NULL REFERENCES memories ON DELETE CASCADE,
    step uuid NOT NULL,  -- the same for all that one call narrowed
    outcome bigint NOT NULL,  -- a hash of what the version became
    period timestamptz,
    tag_count integer NOT NULL,  -- narrowing only appends tags
    had_owner boolean NOT NULL,
    tenant text NOT NULL,
    visibility text NOT NULL,
    audience jsonb,
    PRIMARY KEY (entry, step)
);
CREATE INDEX ON narrowings (tenant) WHERE audience IS NOT NULL;

-- The marks by which a write that is sent again is applied once. An erasure leaves them, or a retry would undo it.

CREATE TABLE idempotency_keys (
    tenant text NOT NULL,
    digest bytea NOT NULL,  -- of the credential and the key
    request bytea NOT NULL,  -- a hash that only the holder of both can make
    attempt uuid NOT NULL,
    marked_at timestamptz NOT NULL,
    results jsonb NOT NULL DEFAULT '[]',  -- ids and numbers, for each statement that wrote; empty while an import is unfinished
    PRIMARY KEY (tenant, digest)
);
CREATE INDEX ON idempotency_keys (marked_at);

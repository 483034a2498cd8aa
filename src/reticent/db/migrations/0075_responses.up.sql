-- Which stored messages make up each of the proxy's responses, so that a client can continue from one. It holds no text.

CREATE TABLE responses (
    tenant text NOT NULL,
    digest bytea NOT NULL,  -- of the response's random id, its scope and its session
    outline jsonb NOT NULL,  -- see answers/continuing.py
    at timestamptz NOT NULL,
    PRIMARY KEY (tenant, digest)
);
CREATE INDEX ON responses (tenant, at);

-- The messages that wait for a language model to draw facts from them.

CREATE TABLE unextracted (
    entry bigint PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    tenant text NOT NULL,
    due_at timestamptz NOT NULL,
    failures integer NOT NULL DEFAULT 0
);
CREATE INDEX ON unextracted (tenant, due_at);

-- The access log, the pseudonyms by which it names people, and the counters of rate limits.

-- Erasing someone removes their rows here, so the log keeps all of its own. Merged users have several.
CREATE TABLE pseudonyms (
    tenant text NOT NULL,
    pseudonym text NOT NULL,
    kind text NOT NULL,
    id text NOT NULL,
    is_current boolean NOT NULL DEFAULT true,
    PRIMARY KEY (tenant, pseudonym)
);
CREATE UNIQUE INDEX ON pseudonyms (tenant, kind, id) WHERE is_current;
CREATE INDEX ON pseudonyms (tenant, kind, id) WHERE NOT is_current;

-- For 30 days after a purge, a call that was under way, or one that checks the result, must not link the name to a new
-- pseudonym. A mark has 16 bits, so it fits one name in 65,536 and identifies no one.
CREATE TABLE tombstones (
    tenant text NOT NULL,
    mark integer NOT NULL,
    until timestamptz NOT NULL
);
CREATE INDEX ON tombstones (tenant, mark);

CREATE SEQUENCE access_numbers;

-- It holds no memory or query text.
CREATE TABLE access_log (
    at timestamptz NOT NULL,
    number bigint NOT NULL,
    duration_ms real NOT NULL,
    tokens integer NOT NULL,
    uses integer NOT NULL,  -- how many of the first memory_ids counted as used
    cost double precision,  -- in USD; null when a price is unknown
    cached boolean NOT NULL DEFAULT false,  -- the result cache answered
    tenant text NOT NULL,
    operation text NOT NULL,
    outcome text NOT NULL,  -- 'ok', or the error's name
    degraded text,
    credential text NOT NULL,  -- 'database', 'token', or the id of a key or a login
    user_pseudonym text,
    agent text,
    project text,
    chat_pseudonym text,
    area text,
    subject text,  -- what an administrator changed; a user or a chat by its pseudonym
    memory_ids uuid[] NOT NULL,
    scores real[] NOT NULL,
    owners text[] NOT NULL,  -- the pseudonyms of those memories' users
    request_id text,
    trace_id text,
    source text,
    workflow text,
    feature text,
    spending jsonb,  -- for each model that was called: see Spent in model/access.py
    PRIMARY KEY (tenant, at, number)
) PARTITION BY RANGE (at);
CREATE INDEX ON access_log USING gin (owners) WITH (gin_pending_list_limit = 256) WHERE owners <> '{}';
-- These labels are a caller's own words, so a purge must find its user's.
CREATE INDEX ON access_log (tenant, user_pseudonym)
WHERE user_pseudonym IS NOT NULL AND num_nonnulls(request_id, trace_id, source, workflow, feature) > 0;

-- Losing it in a crash only resets the counts.
CREATE UNLOGGED TABLE rate_windows (
    tenant text NOT NULL,
    bucket text NOT NULL,
    ends_at timestamptz NOT NULL,
    calls integer NOT NULL,
    PRIMARY KEY (tenant, bucket)
);

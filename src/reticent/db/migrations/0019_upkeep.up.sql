-- The last run of each job, and the sessions that get no summary.

-- The last run of each job. While it is unfinished and its lease lasts, no other begins.
CREATE TABLE job_runs (
    tenant text NOT NULL,
    job text NOT NULL,
    started_at timestamptz NOT NULL,
    leased_until timestamptz,
    finished_at timestamptz,
    succeeded_at timestamptz,  -- the start of the last run that did
    counts jsonb,
    failures integer NOT NULL DEFAULT 0,  -- in a row
    error text,
    PRIMARY KEY (tenant, job)
);

-- Sessions whose summary was forgotten, and then purged. They get no new one.
CREATE TABLE declined_summaries (
    space bigint REFERENCES spaces ON DELETE CASCADE,
    thread bigint,
    PRIMARY KEY (space, thread)
);

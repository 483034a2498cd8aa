-- The events that record each change to a memory.

-- They hold no text. That is read from the versions, under the rule, when an event is told.
CREATE TABLE events (
    number bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL,
    stamp xid8 NOT NULL DEFAULT pg_current_xact_id(),  -- lets a stream tell what it has not seen
    space bigint NOT NULL,  -- that of `entry`; 0, which no scope reads, while an erasure hides it
    entry bigint NOT NULL,
    other bigint,  -- the version before it; or the one after, when it was superseded
    memory_id uuid NOT NULL,
    change text NOT NULL CHECK (change IN ('created', 'modified', 'reverted', 'superseded', 'forgotten', 'restored')),
    kind text NOT NULL,
    user_id text,  -- who did it
    agent_id text,
    branch text,
    PRIMARY KEY (space, at, number)
);
CREATE INDEX ON events (space, stamp);
CREATE INDEX ON events (entry);

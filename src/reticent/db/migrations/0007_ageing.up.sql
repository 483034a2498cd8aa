-- How much each memory was used, and the time limits of sessions.

-- Apart from the memories, whose indexes each recall would otherwise rewrite. It has no row for the unused.
CREATE TABLE usage (
    id uuid NOT NULL,
    last_used_at timestamptz,
    archived_at timestamptz,
    confidence double precision NOT NULL,  -- after uses and ratings, before decay
    uses integer NOT NULL DEFAULT 0,
    tier smallint NOT NULL DEFAULT 0,  -- the highest ever reached: see _tiers
    is_valued boolean NOT NULL DEFAULT false,  -- its value has passed 0.5
    tenant text NOT NULL,
    PRIMARY KEY (id, tenant)
) WITH (fillfactor = 70);

CREATE TABLE session_ttls (
    thread bigint PRIMARY KEY,
    tenant text NOT NULL,
    ttl interval,
    active_at timestamptz NOT NULL,
    lapsed_at timestamptz  -- when it last ran out: later messages do not bring back those before
);

-- Events that a bot has acknowledged and not yet finished: see bots/inbox.py. It holds ids and times, and no text.
CREATE TABLE bot_inbox (
    tenant text NOT NULL,
    id text NOT NULL,
    address text NOT NULL,
    sender text,
    time bigint[] NOT NULL,  -- the platform's time, then the order within that second
    ref text,  -- of the message that it is about
    is_deletion boolean NOT NULL,
    outline jsonb NOT NULL,
    due_at timestamptz NOT NULL DEFAULT _now(),
    failed_at timestamptz,  -- the first failure
    lease uuid,
    leased_until timestamptz,
    PRIMARY KEY (tenant, id)
);
CREATE INDEX ON bot_inbox (tenant, address);

ALTER TABLE bot_messages ADD COLUMN reply_to text;  -- the ref of the message that it replies to

-- Requests for erasure, and the memories that each one hides.

CREATE TABLE erasures (
    tenant text NOT NULL,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    status text NOT NULL DEFAULT 'requested'
        CHECK (status IN ('requested', 'approved', 'rejected', 'executed', 'restored', 'purging', 'purged')),
    subject_kind text NOT NULL,
    subject text,  -- null once the subject is purged
    pseudonym text NOT NULL,
    reason text,  -- null after the purge, since it may quote what was erased
    legal_basis text,
    framework text,
    -- With any of these three it takes only some memories, and the subject stays.
    types text[],
    before timestamptz,
    confidence_below double precision,
    requested_at timestamptz NOT NULL DEFAULT _now(),
    requested_by text NOT NULL,  -- a credential
    requester text,  -- the pseudonym of that credential's user
    due_at timestamptz NOT NULL,
    decided_at timestamptz,
    decided_by text,
    executed_at timestamptz,
    purge_at timestamptz,
    purged_at timestamptz,
    goal text,  -- the user's, which is kept out of prompts until a restore
    memories integer,
    derived integer,
    mentions uuid[],
    found jsonb,
    remaining jsonb,
    PRIMARY KEY (tenant, id)
);
-- Each call that is logged asks whether its user is being purged.
CREATE INDEX ON erasures (tenant, subject) WHERE status = 'purging';

-- The versions that an erasure takes, and how far each has come. It makes a purge resumable, and checkable.
CREATE TABLE erased (
    erasure uuid NOT NULL,
    entry bigint NOT NULL,
    id uuid NOT NULL,
    space bigint NOT NULL,
    thread bigint,
    is_own boolean NOT NULL,  -- the subject's, and not just derived from that
    is_whole boolean NOT NULL,  -- false for the past of a memory that a person has since detached
    stage text NOT NULL DEFAULT 'found' CHECK (stage IN ('found', 'hidden', 'unindexed', 'purged')),
    PRIMARY KEY (erasure, entry)
);
CREATE INDEX ON erased (erasure, stage);
CREATE INDEX ON erased (entry);

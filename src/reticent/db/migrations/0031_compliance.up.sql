-- The compliance log: append-only, and chained by hashes. It holds pseudonyms, ids, fixed words and numbers, and no text.

CREATE TABLE compliance_log (
    tenant text NOT NULL,
    number bigint NOT NULL,  -- from 1 in each tenant, without a gap
    at timestamptz NOT NULL,
    action text NOT NULL,
    credential text NOT NULL,
    actor text,  -- the pseudonym of the credential's user
    subject text,  -- a pseudonym, as is `object`
    object text,
    reference uuid,  -- of an erasure, a hold, an export or a key
    framework text,
    details json NOT NULL,  -- not jsonb, since the hash is of its text
    memory_ids uuid[],  -- what an erasure took, so that a restore can take it again
    hash bytea NOT NULL,
    PRIMARY KEY (tenant, number)
);

-- Where each chain ends. Writers take turns on its row.
CREATE TABLE compliance_heads (
    tenant text PRIMARY KEY,
    number bigint NOT NULL DEFAULT 0,
    hash bytea NOT NULL DEFAULT '',
    erasures bigint NOT NULL DEFAULT 0  -- a process that sees this change drops its caches
);

-- What an erasure needs to reach a user's revisions, links and labels, and to keep what they write afterwards.
ALTER TABLE erasures
    ADD other_names text[],  -- to find mentions by; null after the purge
    ADD name_pattern text,  -- all of its names, only while it is being purged
    ADD log_scrubbed_at timestamptz,
    ADD revisions integer,
    ADD kept integer;  -- the memories and revisions that the subject wrote after the execution

-- Who wrote each version after a memory's first. The user is null for a service, and after their erasure.
CREATE TABLE revisers (
    entry bigint PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    tenant text NOT NULL,
    user_id text
);
CREATE INDEX ON revisers (tenant, user_id) WHERE user_id IS NOT NULL;

-- The wording that an executed erasure took out of others' memories, until its restore or its purge.
CREATE TABLE erased_revisions (
    erasure uuid NOT NULL,
    entry bigint NOT NULL REFERENCES memories ON DELETE CASCADE,
    is_own boolean NOT NULL,  -- the subject wrote this version; false if it only carried their wording on
    original jsonb NOT NULL,  -- the columns that were changed
    digests jsonb NOT NULL,  -- of what took their place
    PRIMARY KEY (erasure, entry)
);
CREATE INDEX ON erased_revisions (entry);

ALTER TABLE links ADD user_id text;  -- who made it

-- An assistant's message ends only with the memories that it is tied to: see sql/answers.sql.
ALTER TABLE memories
    ADD tied_to uuid[],  -- empty, not null, once a person has detached it
    ADD source_spaces bigint[];  -- the audiences of its sources that were purged
CREATE INDEX memories_tied_to ON memories USING gin (tied_to) WHERE tied_to <> '{}';
CREATE INDEX memories_source_spaces ON memories (tenant) WHERE source_spaces <> '{}';

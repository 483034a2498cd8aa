-- What lets an upgrade tell which SQL the database already has.
ALTER TABLE migrations ADD checksum text;

-- One row for each time that the functions, policies, triggers and grants were applied. The last is current.
CREATE TABLE code_versions (
    number integer PRIMARY KEY,
    release text NOT NULL,
    checksum text NOT NULL,
    declarations text NOT NULL,  -- a checksum of everything but the routines' bodies
    files jsonb NOT NULL,  -- each file's checksum
    applied_at timestamptz NOT NULL DEFAULT now()
);

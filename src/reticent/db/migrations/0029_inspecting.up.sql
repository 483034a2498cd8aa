-- The secret for the hashes that debugging shows in place of text.

-- Each tenant's key is made from this. No restricted role can read it.
CREATE TABLE hash_secret (secret bytea NOT NULL);
INSERT INTO hash_secret VALUES (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));

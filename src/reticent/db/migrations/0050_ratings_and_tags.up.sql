-- One rating of a memory for each person. All services together have one, with no user.
CREATE TABLE ratings (
    id uuid NOT NULL,  -- the memory's
    number bigint NOT NULL,  -- from access_numbers, so that a merge of users keeps the later rating
    stars real NOT NULL,
    affects_expiry boolean NOT NULL,  -- whoever gave it could forget the memory then
    tenant text NOT NULL,
    user_id text,
    FOREIGN KEY (id, tenant) REFERENCES usage ON DELETE CASCADE,
    FOREIGN KEY (tenant, user_id) REFERENCES users ON DELETE CASCADE
);
CREATE UNIQUE INDEX ON ratings (id, tenant, user_id) NULLS NOT DISTINCT;
CREATE INDEX ON ratings (tenant, user_id);

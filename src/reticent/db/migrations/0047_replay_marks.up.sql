-- What a forgotten or erased memory leaves behind, so that a replay or an import cannot bring it back.

CREATE TABLE replay_marks (
    mark bigint NOT NULL,  -- 64 bits of a keyed hash
    entry bigint NOT NULL,  -- the version that left it, which may be purged
    is_erased boolean NOT NULL,
    tenant text NOT NULL,
    PRIMARY KEY (tenant, mark, entry)
);
CREATE INDEX ON replay_marks (entry);

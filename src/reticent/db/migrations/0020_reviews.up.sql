-- What consolidation did or noticed, for people to judge.

CREATE TABLE reviews (
    tenant text NOT NULL,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    kind text NOT NULL CHECK (kind IN ('merge', 'lookalike', 'contradiction', 'pattern')),
    status text NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'approved', 'rejected')),
    memory_ids uuid[] NOT NULL,  -- first the one that a merge kept, or that words a pattern best
    opinion text CHECK (opinion IN ('contradictory', 'compatible')),  -- a language model's, which changes nothing
    created_at timestamptz NOT NULL DEFAULT _now(),
    PRIMARY KEY (tenant, id)
);
CREATE INDEX ON reviews USING gin (memory_ids);
CREATE INDEX ON reviews (tenant, status, created_at, id);

-- What decides whether a tenant moves to the multilingual model by itself, and which files made its vectors.
ALTER TABLE models
    -- 'settings' named it, callers supply their own 'vectors', or the tenant's 'language' called for it. Null may move.
    ADD chosen_by text CHECK (chosen_by IN ('settings', 'vectors', 'language')),
    -- When the last few queries came that this model could not read.
    ADD foreign_queries timestamptz[] NOT NULL DEFAULT '{}',
    -- The commit of its Hugging Face repository.
    ADD revision text;

-- Nothing recorded who made a vector. Only SQL callers could store their own, so their tenants keep their model.
UPDATE models m SET chosen_by = 'vectors'
WHERE active AND (name IS NULL AND dimensions IS NOT NULL OR EXISTS (SELECT FROM keys WHERE tenant = m.tenant AND login IS NOT NULL));

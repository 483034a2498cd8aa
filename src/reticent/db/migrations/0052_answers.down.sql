-- The older schema cannot keep a purged source's audience, so such answers are hidden: they name a source that is gone.
UPDATE memories SET derived_from = derived_from || gen_random_uuid(), hidden_from = '-infinity' WHERE source_spaces <> '{}';
UPDATE memories SET derived_from = ARRAY(SELECT DISTINCT unnest(derived_from || tied_to)) WHERE NOT tied_to <@ derived_from;
ALTER TABLE memories DROP tied_to, DROP source_spaces;

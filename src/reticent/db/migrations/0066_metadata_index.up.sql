-- For `where`. Each key holds the space, so that a search reads nothing of other spaces.
CREATE INDEX memories_by_metadata ON memories USING gin (jsonb_set('{}', ARRAY[space::text], metadata) jsonb_path_ops)
WITH (gin_pending_list_limit = 64) WHERE metadata <> '{}';

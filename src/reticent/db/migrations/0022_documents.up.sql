-- An index for the chunks of documents.

-- A hash, since a caller's own metadata may be longer than a B-tree's key.
CREATE INDEX memories_placed ON memories USING hash ((metadata->>'placed_by')) WHERE document IS NOT NULL AND metadata ? 'placed_by';

-- Every prompt looks for the latest entries in each space that its room may read.
CREATE INDEX memories_entries ON memories (space, valid_from, arrived_at) WHERE kind = 'note' AND type = 'entry';

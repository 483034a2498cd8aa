DROP INDEX memories_by_metadata;

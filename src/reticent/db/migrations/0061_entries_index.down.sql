DROP INDEX memories_entries;

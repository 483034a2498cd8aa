DROP INDEX memories_from_mem0;
DROP TABLE import_members;

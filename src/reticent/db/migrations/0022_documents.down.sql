DROP INDEX memories_placed;

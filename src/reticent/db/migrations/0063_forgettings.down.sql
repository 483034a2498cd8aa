DROP INDEX memories_rewritten;
DROP TABLE removed_values, forgettings;

DROP INDEX memories_speakers;
ALTER TABLE memories DROP pinned, DROP profile_spans;

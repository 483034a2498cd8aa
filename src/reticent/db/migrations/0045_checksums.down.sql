DROP TABLE code_versions;
ALTER TABLE migrations DROP checksum;

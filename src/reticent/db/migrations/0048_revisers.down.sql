ALTER TABLE links DROP user_id;
DROP TABLE erased_revisions, revisers;
ALTER TABLE erasures DROP other_names, DROP name_pattern, DROP log_scrubbed_at, DROP revisions, DROP kept;

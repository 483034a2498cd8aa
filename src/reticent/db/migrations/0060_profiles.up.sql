ALTER TABLE memories
    ADD pinned boolean NOT NULL DEFAULT false,
    ADD profile_spans jsonb;  -- what the text states about its user, by facet; null until it is classified

CREATE INDEX memories_pinned ON memories (space) WHERE pinned;
CREATE INDEX memories_profiled ON memories (tenant, user_id, jsonb_path_query_array(profile_spans, '$.keyvalue().key'), valid_from)
    WHERE profile_spans <> '{}';
CREATE INDEX memories_unprofiled ON memories (tenant, user_id, entry)
    WHERE profile_spans IS NULL AND user_id IS NOT NULL AND (kind = 'note' OR role = 'user') AND erased_at IS NULL;
CREATE INDEX memories_speakers ON memories (tenant, user_id, speaker) WHERE role = 'user';

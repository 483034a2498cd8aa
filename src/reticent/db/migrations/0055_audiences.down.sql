DO $$
BEGIN
    IF EXISTS (SELECT FROM memories WHERE visibility = 'shared') OR EXISTS (
        SELECT FROM spaces s JOIN chats c ON (c.tenant, c.id) = (s.tenant, s.chat_id) AND c.history = 'from_join'
        WHERE c.strangers AND NOT c.stranger_presence @> s.period OR EXISTS (
            SELECT FROM participants p WHERE (p.tenant, p.chat_id) = (c.tenant, c.id) AND NOT p.presence @> s.period)) THEN
        RAISE EXCEPTION 'Earlier schemas have no named audiences and show newcomers a chat''s past, so going back would open memories to more readers. Restore an earlier backup instead.';
    END IF;
END $$;

DROP TABLE group_members, groups, former_participants;
ALTER TABLE participants DROP presence;
ALTER TABLE chats DROP history, DROP period, DROP stranger_presence;
ALTER TABLE memories
    DROP period, DROP audience,
    DROP CONSTRAINT memories_visibility_check,
    ADD CONSTRAINT memories_visibility_check CHECK (visibility IN ('chat', 'private', 'team', 'public'));

DELETE FROM spaces WHERE visibility = 'shared';
ALTER TABLE spaces DROP holder, DROP period, DROP admits;
ALTER TABLE spaces ADD holder text NOT NULL GENERATED ALWAYS AS (CASE visibility
    WHEN 'private' THEN 'user:' || user_id WHEN 'chat' THEN 'chat:' || chat_id
    ELSE 'project:' || coalesce(project_id, '') END) STORED;
CREATE INDEX ON spaces (tenant, holder);

-- This puts created_at after holder again, so that the table is exactly as it was.
ALTER TABLE spaces ALTER created_at DROP NOT NULL;
ALTER TABLE spaces RENAME created_at TO first_used_at;
ALTER TABLE spaces ADD created_at timestamptz NOT NULL DEFAULT _now();
UPDATE spaces SET created_at = first_used_at;
ALTER TABLE spaces DROP first_used_at;

DO $$
BEGIN
    IF EXISTS (SELECT FROM holds WHERE subject_kind = 'group') THEN
        RAISE EXCEPTION 'Earlier schemas have no legal holds on groups. Release those holds first.';
    END IF;
END $$;

ALTER TABLE holds
    DROP CONSTRAINT holds_subject_kind_check,
    ADD CONSTRAINT holds_subject_kind_check CHECK (subject_kind IN ('user', 'agent', 'project', 'chat'));

ALTER TABLE erasures DROP stranger_chats;

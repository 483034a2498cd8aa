ALTER TABLE holds
    DROP CONSTRAINT holds_subject_kind_check,
    ADD CONSTRAINT holds_subject_kind_check CHECK (subject_kind IN ('user', 'agent', 'project', 'chat', 'group'));

ALTER TABLE erasures ADD stranger_chats text[];  -- the chats in which the purge leaves the user as a stranger

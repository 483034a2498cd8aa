-- Release 0.1.0 stored a group's first ephemeral Telegram message, whose id is 0, for the whole group.
DO $$
DECLARE
    heard record;
    ids uuid[];
BEGIN
    FOR heard IN SELECT tenant, chat_id, ref, memory_id FROM bot_messages WHERE ref ~ '^telegram:-[0-9]+:0$' LOOP
        ids := ARRAY(
            SELECT DISTINCT id FROM _versions_of(heard.tenant, 'chat', heard.chat_id)
            WHERE (id = heard.memory_id OR ref = heard.ref || ':answer') AND user_id IS NOT NULL);
        UPDATE memories SET visibility = 'private' WHERE tenant = heard.tenant AND id = ANY (ids);
        PERFORM _refresh_after_move(heard.tenant, ids);
    END LOOP;
END $$;

-- The chat bots' shared state. Its rows are deleted along with their chat or their user.

-- A purge leaves a tombstone for a chat's id. Deliveries name the chat by its addresses, so each needs a tombstone too.
CREATE OR REPLACE FUNCTION _mark_address() RETURNS trigger LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    INSERT INTO tombstones VALUES (OLD.tenant, _tombstone('chat', OLD.address), _now() + interval '720 hours');
    RETURN NULL;
END $$;
CREATE TRIGGER mark_address AFTER DELETE ON bot_rooms FOR EACH ROW WHEN (OLD.address <> OLD.chat_id) EXECUTE FUNCTION _mark_address();

-- The erasure history of the user or the chat that has these names on a platform: see ErasureHistory in erasures.py.
-- A purged subject leaves only a tombstone, for 30 days. After that its purge could be anyone's, so it applies to all.
CREATE OR REPLACE FUNCTION _erasures_of(tenant_id text, kind text, names text[],
                             OUT is_known boolean, OUT hidden_at timestamptz, OUT tombstoned_at timestamptz, OUT anonymous_purge_at timestamptz)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    ids text[] := CASE kind
        WHEN 'user' THEN ARRAY(SELECT id FROM users WHERE tenant = tenant_id AND id = ANY (ARRAY(SELECT _user_named(tenant_id, unnest(names)))))
        ELSE ARRAY(SELECT id FROM chats WHERE tenant = tenant_id AND id = ANY (names || ARRAY(
            SELECT chat_id FROM bot_rooms WHERE tenant = tenant_id AND address = ANY (names)))) END;
BEGIN
    is_known := ids <> '{}';
    SELECT max(executed_at) FILTER (WHERE status IN ('executed', 'purging') AND subject = ANY (ids || names)),
           max(purged_at) FILTER (WHERE purged_at <= _now() - interval '720 hours')
    INTO hidden_at, anonymous_purge_at FROM erasures e WHERE tenant = tenant_id AND subject_kind = kind AND _takes_all(e);
    SELECT max(until) - interval '720 hours' INTO tombstoned_at FROM tombstones
    WHERE tenant = tenant_id AND mark = ANY (ARRAY(SELECT _tombstone(kind, unnest(names))));
END $$;

-- Moves all of one chat into another: for a supergroup whose messages arrived before the notice of its migration, and
-- to archive the private chat of a phone number's previous holder.
CREATE OR REPLACE FUNCTION _merge_chats(tenant_id text, leaving text, staying text) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    ids uuid[] := ARRAY(SELECT DISTINCT id FROM _versions_of(tenant_id, 'chat', leaving));
BEGIN
    PERFORM _fail('Conflict', 'The erasure %s of one of these chats is still open, and would take the other along.', id::text)
    FROM erasures WHERE tenant = tenant_id AND subject_kind = 'chat' AND subject IN (leaving, staying)
      AND status NOT IN ('rejected', 'restored', 'purged');
    UPDATE memories SET chat_id = staying WHERE id = ANY (ids) AND tenant = tenant_id;
    INSERT INTO participants SELECT tenant, staying, user_id FROM participants WHERE tenant = tenant_id AND chat_id = leaving
    ON CONFLICT DO NOTHING;
    INSERT INTO bot_sightings AS s SELECT tenant, staying, user_id, turn FROM bot_sightings WHERE tenant = tenant_id AND chat_id = leaving
    ON CONFLICT (tenant, chat_id, user_id) DO UPDATE SET turn = greatest(s.turn, excluded.turn);
    UPDATE bot_rooms SET chat_id = staying WHERE tenant = tenant_id AND chat_id = leaving;
    UPDATE bot_messages SET chat_id = staying WHERE tenant = tenant_id AND chat_id = leaving;
    UPDATE holds SET subject = staying WHERE (tenant, subject_kind, subject) = (tenant_id, 'chat', leaving);
    UPDATE erasures SET subject = staying WHERE (tenant, subject_kind, subject) = (tenant_id, 'chat', leaving);
    DELETE FROM exports WHERE (tenant, subject_kind, subject) = (tenant_id, 'chat', leaving);
    UPDATE pseudonyms SET id = staying, is_current = false WHERE (tenant, kind, id) = (tenant_id, 'chat', leaving);
    UPDATE chats c SET strangers = true, project_id = coalesce(l.project_id, c.project_id) FROM chats l
    WHERE (c.tenant, c.id, l.tenant, l.id) = (tenant_id, staying, tenant_id, leaving);
    PERFORM _refresh_after_move(tenant_id, ids);
    PERFORM _settle_hold(h) FROM holds h WHERE (tenant, subject_kind, subject) = (tenant_id, 'chat', staying);
    DELETE FROM spaces WHERE tenant = tenant_id AND chat_id = leaving;
    DELETE FROM chats WHERE tenant = tenant_id AND id = leaving;
END $$;

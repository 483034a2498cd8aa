-- bot_chat_at --
SELECT chat_id FROM reticent.bot_rooms WHERE tenant = %(tenant)s AND address = %(address)s

-- bot_add_address --
INSERT INTO reticent.bot_rooms (tenant, address, chat_id) VALUES (%(tenant)s, %(address)s, %(chat)s) ON CONFLICT DO NOTHING

-- bot_drop_address --
DELETE FROM reticent.bot_rooms WHERE tenant = %(tenant)s AND address = %(address)s

-- bot_former_holders --
SELECT substr(name, length(%(prefix)s::text) + 1) FROM (
    SELECT alias FROM reticent.aliases WHERE tenant = %(tenant)s
    UNION ALL SELECT id FROM reticent.users WHERE tenant = %(tenant)s) names (name)
WHERE starts_with(name, %(prefix)s) AND substr(name, length(%(prefix)s::text) + 1) ~ '^[0-9]+$'

-- bot_chats_of --
-- A group that became a supergroup keeps its first address as its id, and is reached at the other.
SELECT reticent._now(), coalesce(json_object_agg(chat_id, (
    SELECT address FROM reticent.bot_rooms r WHERE (r.tenant, r.chat_id) = (p.tenant, p.chat_id)
    ORDER BY address = chat_id LIMIT 1) ORDER BY turn DESC NULLS LAST), '{}')
FROM reticent.participants p LEFT JOIN reticent.bot_sightings USING (tenant, chat_id, user_id)
WHERE tenant = %(tenant)s AND user_id = %(user)s

-- bot_merge_chats --
SELECT reticent._merge_chats(%(tenant)s, %(leaving)s, %(staying)s)

-- bot_lock_chat --
SELECT FROM reticent.chats WHERE tenant = %(tenant)s AND id = %(chat)s FOR NO KEY UPDATE

-- bot_assume_strangers --
UPDATE reticent.bot_rooms SET doubted_at = reticent._now() WHERE tenant = %(tenant)s AND chat_id = %(chat)s

-- bot_strangers_assumed_since --
SELECT bool_or(doubted_at >= %(since)s) FROM reticent.bot_rooms WHERE tenant = %(tenant)s AND chat_id = %(chat)s

-- bot_participants --
SELECT reticent._now(), coalesce(jsonb_object_agg(user_id, user_id || ARRAY(
    SELECT alias FROM reticent.aliases a WHERE a.tenant = p.tenant AND a.user_id = p.user_id)), '{}')
FROM reticent.participants p WHERE tenant = %(tenant)s AND chat_id = %(chat)s

-- bot_record_presence --
INSERT INTO reticent.bot_sightings AS s VALUES (%(tenant)s, %(chat)s, %(user)s, %(time)s::bigint[])
ON CONFLICT (tenant, chat_id, user_id) DO UPDATE SET turn = excluded.turn WHERE s.turn <= excluded.turn
RETURNING true

-- bot_erasure_history --
SELECT * FROM reticent._erasures_of(%(tenant)s, %(kind)s, %(names)s::text[])

-- bot_memory_exists --
SELECT EXISTS (SELECT FROM reticent.memories WHERE id = b.memory_id AND tenant = b.tenant AND erased_at IS NULL)
FROM reticent.bot_messages b WHERE tenant = %(tenant)s AND ref = %(ref)s AND memory_id IS NOT NULL

-- bot_claim --
INSERT INTO reticent.bot_messages AS m (tenant, chat_id, ref, claimed_until)
VALUES (%(tenant)s, %(chat)s, %(ref)s, reticent._now() + interval '5 minutes')
ON CONFLICT (tenant, ref) DO UPDATE SET claimed_until = excluded.claimed_until
WHERE m.handled < %(time)s::bigint[] AND (m.claimed_until > reticent._now()) IS NOT TRUE
RETURNING is_answered, memory_id::text, parts_sent

-- bot_is_handled --
SELECT EXISTS (SELECT FROM reticent.bot_messages WHERE tenant = %(tenant)s AND ref = %(ref)s AND handled >= %(time)s::bigint[])

-- bot_save_progress --
UPDATE reticent.bot_messages SET is_answered = is_answered OR %(is_answered)s, memory_id = %(memory)s::uuid,
    parts_sent = %(parts)s::bigint[], handled = greatest(handled, %(handled)s::bigint[]),
    claimed_until = CASE WHEN %(renew)s THEN reticent._now() + interval '5 minutes' END
WHERE tenant = %(tenant)s AND ref = %(ref)s

-- bot_memory --
SELECT memory_id::text FROM reticent.bot_messages WHERE tenant = %(tenant)s AND ref = %(ref)s

-- bot_create_code --
INSERT INTO reticent.bot_links (tenant, user_id, digest, platform, expires_at)
VALUES (%(tenant)s, %(user)s, %(digest)s, %(platform)s, reticent._now() + interval '10 minutes')
ON CONFLICT (tenant, user_id) DO UPDATE SET (digest, platform, expires_at) = (excluded.digest, excluded.platform, excluded.expires_at)

-- bot_count_attempt --
INSERT INTO reticent.bot_links AS l (tenant, user_id, tries, tries_until)
VALUES (%(tenant)s, %(user)s, 1, reticent._now() + interval '1 hour')
ON CONFLICT (tenant, user_id) DO UPDATE SET
    tries = CASE WHEN l.tries_until > reticent._now() THEN l.tries + 1 ELSE 1 END,
    tries_until = CASE WHEN l.tries_until > reticent._now() THEN l.tries_until ELSE excluded.tries_until END
RETURNING tries

-- bot_use_code --
UPDATE reticent.bot_links SET digest = NULL
WHERE tenant = %(tenant)s AND digest = %(digest)s AND expires_at > reticent._now() RETURNING user_id, platform

-- is_replayed_delivery --
SELECT reticent._is_replayed_delivery(%(tenant)s, %(address)s, %(ref)s, %(text)s, to_timestamp(%(sent)s::bigint))

-- bot_prune --
DELETE FROM reticent.bot_messages b WHERE tenant = %(tenant)s AND heard_at < reticent._now() - interval '720 hours'
  AND NOT EXISTS (SELECT FROM reticent.memories WHERE id = b.memory_id AND tenant = b.tenant)

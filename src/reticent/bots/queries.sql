-- bot_chat_at --
SELECT chat_id FROM reticent.bot_rooms WHERE tenant = %(tenant)s AND address = %(address)s

-- bot_add_address --
INSERT INTO reticent.bot_rooms (tenant, address, chat_id, census) VALUES (%(tenant)s, %(address)s, %(chat)s, coalesce(
    (SELECT census FROM reticent.bot_rooms WHERE tenant = %(tenant)s AND chat_id = %(chat)s LIMIT 1), '{}'))
ON CONFLICT DO NOTHING

-- bot_drop_address --
DELETE FROM reticent.bot_rooms WHERE tenant = %(tenant)s AND address = %(address)s

-- bot_former_holders --
SELECT substr(name, length(%(prefix)s::text) + 1) FROM (
    SELECT alias FROM reticent.aliases WHERE tenant = %(tenant)s
    UNION ALL SELECT id FROM reticent.users WHERE tenant = %(tenant)s) names (name)
WHERE starts_with(name, %(prefix)s) AND substr(name, length(%(prefix)s::text) + 1) ~ '^[0-9]+$'

-- bot_chats_of --
-- A group that became a supergroup keeps its first address as its id, and is reached at the other.
SELECT coalesce(json_object_agg(chat_id, (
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

-- bot_enrolments --
SELECT name, u.role, p.user_id IS NOT NULL FROM unnest(%(names)s::text[]) name
LEFT JOIN LATERAL (
    SELECT id, role FROM reticent.users WHERE tenant = %(tenant)s AND id = (SELECT reticent._user_named(%(tenant)s, name))) u ON true
LEFT JOIN reticent.participants p ON (p.tenant, p.chat_id, p.user_id) = (%(tenant)s, %(chat)s, u.id)
ORDER BY name

-- bot_sighting --
SELECT turn, joined, is_placed FROM reticent.bot_sightings WHERE tenant = %(tenant)s AND chat_id = %(chat)s AND user_id = %(user)s

-- bot_record_presence --
INSERT INTO reticent.bot_sightings AS s VALUES (%(tenant)s, %(chat)s, %(user)s, %(time)s::bigint[], %(joined)s::bigint[], %(is_placed)s)
ON CONFLICT (tenant, chat_id, user_id) DO UPDATE
SET turn = greatest(s.turn, excluded.turn), joined = excluded.joined, is_placed = excluded.is_placed

-- bot_placements --
SELECT user_id, coalesce(is_placed, true) FROM reticent.participants LEFT JOIN reticent.bot_sightings USING (tenant, chat_id, user_id)
WHERE tenant = %(tenant)s AND chat_id = %(chat)s

-- bot_cohort_membership --
-- Someone with an earlier stay may have been added again only by a late message, and then was never counted.
SELECT user_id, is_placed IS FALSE AND presence = multirange(range_merge(presence))
FROM reticent.participants LEFT JOIN reticent.bot_sightings USING (tenant, chat_id, user_id)
WHERE tenant = %(tenant)s AND chat_id = %(chat)s AND user_id = ANY (%(users)s::text[])

-- bot_set_placed --
UPDATE reticent.bot_sightings SET is_placed = %(is_placed)s
WHERE tenant = %(tenant)s AND chat_id = %(chat)s AND user_id = ANY (%(users)s::text[])

-- bot_census --
SELECT census FROM reticent.bot_rooms WHERE tenant = %(tenant)s AND chat_id = %(chat)s LIMIT 1

-- bot_censuses_with_marks --
SELECT DISTINCT ON (chat_id) chat_id, census FROM reticent.bot_rooms WHERE tenant = %(tenant)s AND census @? '$.cohorts[*].marks[*]'

-- bot_save_census --
UPDATE reticent.bot_rooms SET census = %(census)s::text::jsonb WHERE tenant = %(tenant)s AND chat_id = %(chat)s

-- bot_lock_updates --
INSERT INTO reticent.bot_updates AS u VALUES (%(tenant)s, %(platform)s)
ON CONFLICT (tenant, platform) DO UPDATE SET log = u.log RETURNING reticent._now(), log

-- bot_save_updates --
UPDATE reticent.bot_updates SET log = %(log)s::text::jsonb WHERE tenant = %(tenant)s AND platform = %(platform)s

-- bot_updates --
SELECT log FROM reticent.bot_updates u JOIN reticent.bot_rooms r USING (tenant)
WHERE tenant = %(tenant)s AND chat_id = %(chat)s AND platform = split_part(address, ':', 1) LIMIT 1

-- bot_has_messages --
SELECT reticent._now(), EXISTS (SELECT FROM reticent.bot_messages WHERE tenant = %(tenant)s AND chat_id = %(chat)s AND memory_id IS NOT NULL)

-- bot_start_period --
SELECT reticent._start_period(%(tenant)s, %(chat)s)

-- bot_set_stranger_presence --
UPDATE reticent.chats SET stranger_presence = CASE WHEN strangers THEN multirange(tstzrange(%(since)s::timestamptz, NULL)) ELSE '{}' END
WHERE tenant = %(tenant)s AND id = %(chat)s

-- bot_extend_presence --
UPDATE reticent.participants SET presence = presence + multirange(tstzrange(%(since)s::timestamptz, NULL))
WHERE tenant = %(tenant)s AND chat_id = %(chat)s AND user_id = %(user)s

-- bot_open_history --
UPDATE reticent.participants SET presence = '{(,)}'
WHERE tenant = %(tenant)s AND chat_id = %(chat)s AND user_id = ANY (%(users)s::text[]) AND presence <> '{(,)}' RETURNING user_id

-- bot_hide_late_message --
SELECT reticent._hide_late_message(%(tenant)s, %(chat)s, %(memory)s::uuid, %(sent)s::bigint[])

-- bot_erasure_history --
SELECT * FROM reticent._erasures_of(%(tenant)s, %(kind)s, %(names)s::text[])

-- bot_memory_exists --
SELECT EXISTS (SELECT FROM reticent.memories WHERE id = b.memory_id AND tenant = b.tenant AND erased_at IS NULL)
FROM reticent.bot_messages b WHERE tenant = %(tenant)s AND ref = %(ref)s AND memory_id IS NOT NULL

-- bot_claim --
INSERT INTO reticent.bot_messages AS m (tenant, chat_id, ref, reply_to, claimed_until)
VALUES (%(tenant)s, %(chat)s, %(ref)s, %(reply_to)s, reticent._now() + interval '5 minutes')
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

-- bot_record_answer --
INSERT INTO reticent.bot_messages (tenant, chat_id, ref, memory_id) VALUES (%(tenant)s, %(chat)s, %(ref)s, %(memory)s::uuid)
ON CONFLICT DO NOTHING

-- bot_memory_owner --
SELECT m.id::text, m.user_id, b.chat_id FROM reticent.bot_messages b
JOIN reticent.memories m ON (m.tenant, m.id) = (b.tenant, b.memory_id) AND m.replaced_at IS NULL
WHERE b.tenant = %(tenant)s AND b.ref = %(ref)s

-- bot_slack_channels --
-- A ref lacks the first letter of its channel's id. A direct message's chat has its user's address, and its id starts with D.
SELECT chat_id, 'slack:' || part || ':', coalesce((
    SELECT substr(address, 7) FROM reticent.bot_rooms r WHERE tenant = %(tenant)s AND r.chat_id = b.chat_id AND address ~ '^slack:[CG]'
    ORDER BY address = r.chat_id LIMIT 1), 'D' || part)
FROM reticent.bot_messages b, split_part(ref, ':', 2) part
WHERE tenant = %(tenant)s AND starts_with(ref, 'slack:') AND memory_id IS NOT NULL GROUP BY chat_id, part ORDER BY max(heard_at) DESC

-- bot_stored_versions --
SELECT substr(ref, length(%(prefix)s::text) + 1), handled FROM reticent.bot_messages b
WHERE tenant = %(tenant)s AND chat_id = %(chat)s AND starts_with(ref, %(prefix)s) AND EXISTS (
    SELECT FROM reticent.memories WHERE id = b.memory_id AND tenant = b.tenant AND replaced_at IS NULL AND hidden_from > reticent._now())

-- bot_unlinked_memory --
SELECT id::text FROM reticent.memories
WHERE fingerprint = (SELECT reticent._fingerprint(jsonb_populate_record(NULL::reticent.memories, jsonb_build_object(
        'kind', 'message', 'tenant', %(tenant)s::text, 'chat_id', %(chat)s::text, 'user_id', %(user)s::text, 'ref', %(ref)s::text))))
  AND (tenant, chat_id, ref) = (%(tenant)s, %(chat)s, %(ref)s) AND replaced_at IS NULL
UNION ALL
-- A note has no ref. It is the one that the sender stored since the unfinished attempt began, and that no message accounts for.
(SELECT m.id::text FROM reticent.bot_messages b JOIN reticent.memories m USING (tenant, chat_id)
 WHERE (tenant, b.ref) = (%(tenant)s, %(ref)s) AND b.handled = '{}' AND m.user_id = %(user)s AND m.arrived_at >= b.heard_at
   AND m.kind = 'note' AND m.source = split_part(b.ref, ':', 1)
   AND NOT EXISTS (SELECT FROM reticent.bot_messages o WHERE (o.tenant, o.chat_id, o.memory_id) = (m.tenant, m.chat_id, m.id))
 ORDER BY m.arrived_at LIMIT 1)

-- bot_overtaking_requests --
SELECT asking.text FROM reticent.memories m
JOIN reticent.followed_requests r USING (tenant, user_id, chat_id)
JOIN reticent.memories asking ON (asking.tenant, asking.id) = (r.tenant, r.id) AND asking.replaced_at IS NULL
JOIN reticent.bot_messages b ON (b.tenant, b.ref) = (asking.tenant, asking.ref)
WHERE (m.tenant, m.id) = (%(tenant)s, %(memory)s::uuid) AND m.version = 1 AND m.replaced_at IS NULL AND m.hidden_from > reticent._now()
  AND r.at BETWEEN m.valid_from AND m.arrived_at AND asking.id <> m.id
  AND r.acts @? '$[*].outcome ? (@.status != "refused")'
  AND coalesce(b.reply_to = m.ref, asking.valid_from > m.valid_from AND NOT EXISTS (
      SELECT FROM reticent.memories o WHERE (o.tenant, o.thread, o.user_id, o.role) = (m.tenant, m.thread, m.user_id, 'user')
        AND o.valid_from > m.valid_from AND o.valid_from < asking.valid_from))

-- bot_inbox_add --
INSERT INTO reticent.bot_inbox (tenant, id, address, sender, time, ref, is_deletion, outline)
VALUES (%(tenant)s, %(id)s, %(address)s, %(sender)s, %(time)s::bigint[], %(ref)s, %(is_deletion)s, %(outline)s)
ON CONFLICT DO NOTHING

-- bot_inbox_lock --
SELECT pg_advisory_xact_lock(hashtext('reticent.inbox'), hashtext(%(tenant)s))

-- bot_inbox_lease --
WITH leased AS (
    UPDATE reticent.bot_inbox SET lease = %(lease)s, leased_until = reticent._now() + make_interval(secs => %(seconds)s)
    WHERE tenant = %(tenant)s AND address = (
        SELECT address FROM reticent.bot_inbox WHERE tenant = %(tenant)s GROUP BY address
        HAVING min(due_at) <= reticent._now() AND (max(leased_until) > reticent._now()) IS NOT TRUE ORDER BY min(due_at) LIMIT 1)
    RETURNING *)
SELECT id, outline, is_deletion, due_at <= reticent._now(), coalesce(date_part('epoch', reticent._now() - failed_at), 0)
FROM leased ORDER BY time, id

-- bot_inbox_renew --
UPDATE reticent.bot_inbox SET leased_until = reticent._now() + make_interval(secs => %(seconds)s)
WHERE tenant = %(tenant)s AND lease = ANY (%(leases)s::uuid[])

-- bot_inbox_begin --
WITH entry AS (SELECT ref FROM reticent.bot_inbox WHERE tenant = %(tenant)s AND id = %(id)s AND lease = %(lease)s),
freed AS (
    UPDATE reticent.bot_messages SET claimed_until = NULL
    WHERE tenant = %(tenant)s AND ref = (SELECT ref FROM entry) AND claimed_until IS NOT NULL)
SELECT true FROM entry

-- bot_inbox_finish --
DELETE FROM reticent.bot_inbox WHERE tenant = %(tenant)s AND id = %(id)s

-- bot_inbox_release --
UPDATE reticent.bot_inbox SET lease = NULL, leased_until = NULL,
    due_at = CASE WHEN due_at <= reticent._now() THEN reticent._now() + make_interval(secs => %(delay)s) ELSE due_at END,
    failed_at = coalesce(failed_at, CASE WHEN id = ANY (%(failed)s::text[]) THEN reticent._now() END)
WHERE tenant = %(tenant)s AND lease = %(lease)s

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

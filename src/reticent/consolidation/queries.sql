-- tenants_extracting --
SELECT DISTINCT tenant FROM reticent.unextracted WHERE due_at <= reticent._now()

-- retry_extraction --
UPDATE reticent.unextracted SET due_at = reticent._now() WHERE tenant = %(tenant)s AND failures > 0

-- take_unextracted --
SELECT entry, id, valid_from, user_id, agent_id, project_id, chat_id, branch, space, coalesce(
    (SELECT timezone FROM reticent.chats WHERE tenant = m.tenant AND id = m.chat_id),
    (SELECT timezone FROM reticent.users WHERE tenant = m.tenant AND id = m.user_id))
FROM reticent._take_unextracted(%(tenant)s, 20, 8000) m

-- turns_around --
SELECT id, coalesce(speaker, role), text, valid_from, entry = ANY (%(entries)s::bigint[])
FROM reticent._turns_around(%(tenant)s, %(entries)s::bigint[])

-- current_facts --
SELECT * FROM reticent._current_facts(%(space)s, %(entries)s::bigint[])

-- add_facts --
SELECT {memory} FROM reticent._add_facts(%(tenant)s, %(drafts)s)

-- extracted --
DELETE FROM reticent.unextracted WHERE entry = ANY (%(entries)s::bigint[])

-- extraction_failed --
UPDATE reticent.unextracted
SET failures = failures + 1, due_at = reticent._now() + interval '1 minute' * 2 ^ least(failures, 10)
WHERE entry = ANY (%(entries)s::bigint[])

-- count_unextracted --
SELECT count(*), count(*) FILTER (WHERE failures > 0) FROM reticent.unextracted WHERE tenant = %(tenant)s

-- reviews --
SELECT (review).id, (review).kind, (review).status, (review).created_at, (review).opinion, shown.*
FROM reticent._reviews(%(scope)s, %(status)s, %(after_time)s, %(after_id)s, %(limit)s),
LATERAL (SELECT {memory} FROM (SELECT (memory).*) fields) shown

-- decide_review --
SELECT {memory} FROM reticent._decide_review(%(scope)s, %(id)s, %(approving)s, %(keep)s, %(text)s)

-- cool --
SELECT reticent._move_to_cold_index(%(tenant)s)

-- sessions_to_summarise --
SELECT * FROM reticent._sessions_to_summarise(%(tenant)s)

-- session_texts --
SELECT id, coalesce(speaker, role), text, reticent._now() FROM reticent.memories
WHERE tenant = %(tenant)s AND thread = %(thread)s AND space = %(space)s AND kind = 'message' AND role IN ('user', 'assistant')
  AND replaced_at IS NULL AND hidden_from > reticent._now()
ORDER BY valid_from, arrived_at

-- add_summary --
SELECT reticent._add_summary(%(tenant)s, %(sources)s::uuid[], %(text)s, %(facts)s)

-- spaces_with_new_notes --
SELECT DISTINCT space FROM reticent._latest_in(%(tenant)s)
WHERE kind = 'note' AND branch IS NULL AND recorded_at >= coalesce(%(since)s::timestamptz, '-infinity')

-- shared_project_spaces --
SELECT id FROM reticent.spaces
WHERE tenant = %(tenant)s AND visibility IN ('team', 'public') AND project_id IS NOT NULL
  AND branch IS NULL AND restricted_tags = '{}' AND requires = '{}'

-- Notes are merged only if their hashes match, which cover everything but their wording and their dates.
-- A merge keeps the first note, so those that would live longest come first.
-- current_notes --
SELECT entry, text, key, project_id, recorded_at >= coalesce(%(since)s::timestamptz, '-infinity'),
       md5(jsonb_build_array(user_id, chat_id, type, source, key, ARRAY(SELECT unnest(tags) ORDER BY 1), metadata, derived_from,
                             status, rationale, options, stated_until, expires_at, pinned)::text),
       (SELECT reticent._vector_bytes(embedding) FROM reticent.vectors v
        WHERE v.entry = m.entry AND part = 0 AND model = (SELECT id FROM reticent.models WHERE tenant = %(tenant)s AND active))
FROM reticent.memories m
WHERE space = ANY (%(spaces)s::bigint[]) AND kind = 'note' AND replaced_at IS NULL AND hidden_from > reticent._now()
  AND valid_from <= reticent._now() AND coalesce(valid_until > reticent._now(), true)
ORDER BY lapses_at DESC, (reticent._age_of(m)).tier DESC, entry

-- notes_in_patterns --
SELECT m.entry FROM reticent.reviews r, unnest(r.memory_ids) memory_id, LATERAL (
    SELECT entry FROM reticent.memories WHERE id = memory_id AND tenant = r.tenant AND replaced_at IS NULL OFFSET 0) m
WHERE r.tenant = %(tenant)s AND r.kind = 'pattern' AND (r.status <> 'open' OR NOT reticent._is_outdated(r))

-- model_scale --
SELECT unrelated, related FROM reticent.models WHERE tenant = %(tenant)s AND active AND related IS NOT NULL

-- open_review --
SELECT reticent._open_review(%(tenant)s, %(kind)s, %(entries)s::bigint[])

-- unjudged --
SELECT r.id, array_agg(m.text ORDER BY m.valid_from) FROM reticent.reviews r
JOIN reticent.memories m ON m.id = ANY (r.memory_ids) AND m.tenant = r.tenant
WHERE r.tenant = %(tenant)s AND r.kind = 'contradiction' AND r.status = 'open' AND r.opinion IS NULL
  AND m.replaced_at IS NULL AND m.hidden_from > reticent._now()
GROUP BY r.id HAVING count(*) = 2

-- set_opinion --
UPDATE reticent.reviews SET opinion = %(opinion)s WHERE tenant = %(tenant)s AND id = %(id)s

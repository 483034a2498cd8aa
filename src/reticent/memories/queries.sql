-- link_for_replay --
SELECT {link} FROM reticent._links(%(scope)s || '{"projects": "*", "chats": "*"}', %(id)s)
WHERE (source, name, target, url) IS NOT DISTINCT FROM (%(id)s::uuid, %(name)s::text, %(to)s::uuid, %(url)s::text)

-- write --
SELECT entry, recorded_at >= reticent._now(), {memory} FROM reticent._write(%(scope)s, %(drafts)s)

-- revise --
SELECT entry, {memory} FROM reticent._revise(%(scope)s, %(id)s, %(changes)s)

-- revert --
SELECT entry, {memory} FROM reticent._revert(%(scope)s, %(id)s, %(version)s)

-- awaiting_vectors --
SELECT entry FROM reticent.unembedded WHERE entry = ANY (%(entries)s::bigint[])

-- rate --
-- The log's row is written after the rating has locked the memory, so ratings are logged in the order applied.
SELECT reticent._log(%(scope)s, %(facts)s), {memory} FROM reticent._rate(%(scope)s, %(id)s, %(stars)s)

-- forget --
SELECT to_jsonb(report) FROM reticent._forget(%(scope)s, %(id)s) report

-- restore --
SELECT reticent._restore(%(scope)s, %(id)s)

-- set_session_ttl --
SELECT reticent._set_session_ttl(%(scope)s, %(session)s, %(seconds)s * interval '1 second')

-- get --
SELECT {memory} FROM reticent._get(%(scope)s, %(filters)s, %(id)s)

-- history --
SELECT {memory} FROM reticent._history(%(scope)s, %(id)s)

-- messages --
SELECT {memory} FROM reticent._messages(%(scope)s, %(session)s, %(limit)s)

-- page --
SELECT arrived_at, began, own_id, {memory} FROM coalesce(%(began)s, clock_timestamp()) began,
reticent._page(%(scope)s, %(filters)s, %(after_time)s, %(after_id)s, began, %(limit)s)

-- set_link --
SELECT {link} FROM reticent._set_link(%(scope)s, %(id)s, %(name)s, %(to)s, %(url)s, %(read_at)s, %(linking)s)

-- links --
SELECT {link} FROM reticent._links(%(scope)s, %(id)s)

-- dependents --
SELECT {memory} FROM reticent._dependents(%(scope)s, %(id)s, %(name)s)

-- versions_for_replay --
SELECT {memory} FROM reticent._written_before(%(scope)s, %(entries)s::bigint[])

-- Testing the two columns first spares most rows the function call.
-- memory_purge_due --
SELECT 1 FROM reticent.memories m
WHERE tenant = %(tenant)s AND hidden_from < 'infinity' AND hidden_from <= %(due_by)s AND replaced_at IS NULL
  AND CASE WHEN forgotten_at <= %(due_by)s::timestamptz - interval '720 hours' OR lapses_at <= %(due_by)s
           THEN reticent._purge_time(m) <= %(due_by)s END
UNION ALL
SELECT 1 FROM reticent.removed_values r
WHERE tenant = %(tenant)s AND at <= %(due_by)s::timestamptz - interval '720 hours' AND reticent._is_removal_due(r)
LIMIT 1

-- expire --
SELECT * FROM reticent._expire(%(tenant)s, 500)

-- archive --
SELECT reticent._archive(%(tenant)s)

-- browse_newest --
SELECT arrived_at, own_id, {memory} FROM reticent._newest_page(%(scope)s, %(filters)s, %(time)s, %(id)s, %(limit)s, %(upcoming)s)

-- browse_own --
SELECT arrived_at, own_id, {memory} FROM reticent._own_newest_page(%(scope)s, %(time)s, %(id)s, %(limit)s)

-- browse_forgotten --
SELECT gone_at, own_id, purge_at, {memory}
FROM (SELECT gone_at, purge_at, (shown).* FROM reticent._own_forgotten(%(scope)s, %(time)s, %(id)s, %(limit)s)) listed

-- browse_thread --
SELECT valid_from, arrived_at, own_id, {memory}
FROM reticent._thread_page(%(scope)s, %(anchor)s, %(said)s, %(time)s, %(id)s, %(limit)s)

-- browse_by_ids --
SELECT {memory} FROM reticent._memories_by_id(%(scope)s, %(ids)s::uuid[])

-- browse_permissions --
SELECT * FROM reticent._permissions_on(%(scope)s, %(id)s)

-- A crash of PostgreSQL may lose the last moment's rows. Waiting for the disk would double a recall's time.

-- log --
SELECT reticent._log(%(scope)s, %(facts)s), (SELECT erasures FROM reticent.compliance_heads WHERE tenant = %(tenant)s),
       reticent._now(), set_config('synchronous_commit', 'off', true)

-- erasure_counts --
SELECT tenant, erasures FROM reticent.compliance_heads WHERE tenant = ANY (%(tenants)s::text[])

-- log_page --
SELECT number, at, operation, outcome, degraded, credential, user_pseudonym, agent, project, chat_pseudonym, area,
       subject, memory_ids, scores, request_id, trace_id, source, workflow, feature, tokens, cost, duration_ms,
       viewed_as, (reticent._key_of(l)).name
FROM reticent.access_log l
WHERE tenant = %(tenant)s
  AND at >= coalesce(%(since)s::timestamptz, '-infinity') AND at < coalesce(%(until)s::timestamptz, 'infinity')
  AND (at, number) < (coalesce(%(before)s::timestamptz, 'infinity'), %(number)s)
  AND (%(user)s::text IS NULL OR user_pseudonym = ANY (
      reticent._pseudonyms_of(%(tenant)s, 'user', reticent._user_named(%(tenant)s, %(user)s)) || %(user)s::text))
  AND (%(viewed_as)s::text IS NULL OR viewed_as = ANY (
      reticent._pseudonyms_of(%(tenant)s, 'user', reticent._user_named(%(tenant)s, %(viewed_as)s)) || %(viewed_as)s::text))
  AND (%(chat)s::text IS NULL OR chat_pseudonym = ANY (reticent._pseudonyms_of(%(tenant)s, 'chat', %(chat)s) || %(chat)s::text))
  AND (%(agent)s::text IS NULL OR agent = %(agent)s)
  AND (%(project)s::text IS NULL OR project = %(project)s)
  AND (%(memory)s::uuid IS NULL OR %(memory)s::uuid = ANY (memory_ids))
  AND (%(operation)s::text IS NULL OR operation = %(operation)s)
  AND (%(outcome)s::text IS NULL OR outcome = %(outcome)s)
  AND (%(request_id)s::text IS NULL OR request_id = %(request_id)s)
  AND (%(workflow)s::text IS NULL OR workflow = %(workflow)s)
ORDER BY at DESC, number DESC LIMIT %(limit)s + 1

-- exported_memories --
SELECT coalesce(array_agg(DISTINCT id::text), '{}'), array_remove(coalesce(array_agg(DISTINCT user_id), '{}'), NULL)
FROM reticent.memories WHERE entry = ANY (%(entries)s::bigint[]) AND tenant = %(tenant)s

-- identify --
SELECT id FROM reticent.pseudonyms WHERE tenant = %(tenant)s AND pseudonym = %(pseudonym)s

-- readings --
SELECT * FROM reticent._readings(%(scope)s, %(id)s, %(since)s, %(until)s, %(limit)s)

-- count_call --
SELECT reticent._count_call(
    %(tenant)s,
    %(kind)s || ':' || coalesce(reticent._pseudonym(%(tenant)s, 'user', reticent._user_named(%(tenant)s, %(user)s)), %(key)s),
    %(most)s, %(seconds)s)

-- chain_rows --
SELECT hash, number, (extract(epoch FROM at) * 1000000)::bigint, action, credential, actor, subject, object, reference, framework,
       details::text, array_to_string(memory_ids, ',')
FROM reticent.compliance_log WHERE tenant = %(tenant)s AND number > %(after)s ORDER BY number LIMIT 5000

-- compliance_page --
SELECT number, at, action, credential, actor, subject, object, reference, framework, details, encode(hash, 'hex')
FROM reticent.compliance_log
WHERE tenant = %(tenant)s AND number < %(before)s
  AND at >= coalesce(%(since)s::timestamptz, '-infinity') AND at < coalesce(%(until)s::timestamptz, 'infinity')
  AND (%(action)s::text IS NULL OR %(action)s IN (action, split_part(action, '.', 1)))
  AND (%(user)s::text IS NULL OR ARRAY[actor, subject, object] && (SELECT
      reticent._pseudonyms_of(%(tenant)s, 'user', reticent._user_named(%(tenant)s, %(user)s)) || %(user)s::text))
ORDER BY number DESC LIMIT %(limit)s + 1

-- compliance_head --
SELECT number, hash FROM reticent.compliance_heads WHERE tenant = %(tenant)s

-- A row without a framework label may fall under any framework, so every report includes it.
-- report_operations --
SELECT operation, agent, count(*) FROM reticent.access_log l
WHERE tenant = %(tenant)s AND at >= %(since)s AND at < %(until)s AND NOT EXISTS (
    SELECT FROM reticent.agents WHERE tenant = l.tenant AND id = l.agent AND framework <> %(framework)s)
GROUP BY 1, 2 ORDER BY 1

-- report_actions --
SELECT action, count(*) FROM reticent.compliance_log
WHERE tenant = %(tenant)s AND at >= %(since)s AND at < %(until)s AND (framework <> %(framework)s) IS NOT TRUE GROUP BY 1 ORDER BY 1

-- report_erasures --
SELECT ARRAY(SELECT DISTINCT agent_id FROM reticent.erased x JOIN reticent.spaces s ON s.id = x.space WHERE erasure = e.id), {erasure}
FROM reticent.erasures e
WHERE tenant = %(tenant)s AND (framework <> %(framework)s) IS NOT TRUE
  AND (status IN ('requested', 'approved') OR status IN ('executed', 'purging') AND purge_at < reticent._now() - interval '24 hours')
ORDER BY requested_at

-- report_agents --
SELECT id, framework, data_region, memory, retention_days, retention_tier,
       (SELECT count(*) FROM reticent._versions_of(a.tenant, 'agent', a.id) WHERE replaced_at IS NULL AND hidden_from > reticent._now())
FROM reticent.agents a WHERE tenant = %(tenant)s AND (framework <> %(framework)s) IS NOT TRUE ORDER BY id COLLATE "C"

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

-- preview_erasure --
SELECT * FROM reticent._preview_erasure(%(by)s, %(selection)s, %(with_mentions)s)

-- request_erasure --
SELECT {erasure} FROM reticent._request_erasure(%(by)s, %(selection)s, %(days)s)

-- decide_erasure --
SELECT {erasure} FROM reticent._decide_erasure(%(by)s, %(id)s, %(approve)s, %(self_approval)s)

-- execute_erasure --
SELECT {erasure} FROM reticent._execute_erasure(%(by)s, %(id)s, %(immediately)s)

-- erase_mentions --
SELECT {erasure} FROM reticent._erase_mentions(%(by)s, %(id)s, %(memories)s::uuid[], %(immediately)s)

-- restore_erasure --
SELECT {erasure} FROM reticent._restore_erasure(%(by)s, %(id)s)

-- list_erasures --
SELECT {erasure} FROM reticent.erasures
WHERE tenant = %(tenant)s AND (%(id)s::uuid IS NULL OR id = %(id)s) AND (%(status)s::text IS NULL OR status = %(status)s)
  AND (%(user)s::text IS NULL OR subject_kind = 'user' AND subject = reticent._user_named(%(tenant)s, %(user)s))
  AND (%(before)s::timestamptz IS NULL OR (requested_at, id) < (%(before)s, %(before_id)s::uuid))
ORDER BY requested_at DESC, id DESC LIMIT %(limit)s + 1

-- erasure_receipt --
SELECT id, subject_kind, pseudonym, e.framework, requested_at, purged_at, memories, derived, coalesce(found, remaining), remaining,
       NOT remaining @? '$.* ? (@ > 0)', number || ':' || encode(hash, 'hex'), coalesce(revisions, 0), coalesce(kept, 0),
       coalesce(cardinality(mentions), 0), cardinality(reticent._not_erased(e.tenant, mentions))
FROM reticent.erasures e JOIN reticent.compliance_log l ON (l.tenant, l.reference, l.action) = (e.tenant, e.id, 'erasure.purge')
WHERE e.tenant = %(tenant)s AND id = %(id)s

-- erasures_to_unindex --
SELECT id FROM reticent.erasures e
WHERE tenant = %(tenant)s AND status = 'executed' AND EXISTS (SELECT FROM reticent.erased WHERE erasure = e.id AND stage = 'hidden')

-- purges_due --
SELECT reticent._purges_due(%(tenant)s)

-- unindex_erased --
SELECT reticent._unindex_erased(%(tenant)s, %(id)s)

-- summaries_to_rebuild --
SELECT * FROM reticent._summaries_to_rebuild(%(id)s)

-- begin_purge --
SELECT reticent._begin_purge(%(by)s, %(id)s)

-- continue_purge --
SELECT reticent._continue_purge(%(by)s, %(id)s)

-- finish_purge --
SELECT memories + derived FROM reticent._finish_purge(%(by)s, %(id)s)

-- place_hold --
SELECT {hold} FROM reticent._place_hold(%(by)s, %(subject_kind)s, %(subject)s, %(reason)s)

-- release_hold --
SELECT {hold} FROM reticent._release_hold(%(by)s, %(id)s)

-- list_holds --
SELECT {hold} FROM reticent.holds WHERE tenant = %(tenant)s ORDER BY placed_at

-- resolve_subject --
SELECT reticent._resolve_subject(%(tenant)s, %(subject_kind)s, %(subject)s)

-- exportable_entries --
SELECT reticent._exportable_entries(%(by)s, %(subject_kind)s, %(subject)s), reticent._now()

-- exported_versions --
SELECT reticent._exported_versions(%(tenant)s, %(entries)s::bigint[], %(reader)s)

-- exported_revisions --
SELECT reticent._exported_revisions(%(by)s, %(subject)s)

-- exported_access --
SELECT * FROM reticent._exported_access(%(by)s, %(subject_kind)s, %(subject)s, %(after_time)s, %(after_number)s, 1000)

-- add_export --
INSERT INTO reticent.exports (tenant, subject_kind, subject, format, with_access, credential, secret, expires_at)
VALUES (%(tenant)s, %(subject_kind)s, %(subject)s, %(format)s, %(with_access)s, %(credential)s, %(secret)s,
        date_trunc('second', reticent._now()) + interval '168 hours')
RETURNING id, expires_at

-- A link stops working when the key that created it is revoked or expires.
-- export_by_id --
SELECT secret, x.tenant, credential, subject_kind, subject, format, with_access, k.agent_id, k.project_id
FROM reticent.exports x LEFT JOIN reticent.keys k ON k.tenant = x.tenant AND k.id::text = x.credential
WHERE x.id = %(id)s AND x.expires_at > reticent._now() AND (credential IN ('database', 'token')
    OR k.id IS NOT NULL AND k.revoked_at IS NULL AND coalesce(k.expires_at > reticent._now(), true))

-- memberships_of --
SELECT ARRAY(SELECT project_id FROM reticent.members
             WHERE tenant = %(tenant)s AND user_id = %(user)s AND project_id = coalesce(%(project)s, project_id) ORDER BY 1),
       ARRAY(SELECT id FROM reticent.participants p JOIN reticent.chats c ON (c.tenant, c.id) = (p.tenant, p.chat_id)
             WHERE p.tenant = %(tenant)s AND user_id = %(user)s AND (%(project)s::text IS NULL OR project_id = %(project)s) ORDER BY 1),
       ARRAY(SELECT group_id FROM reticent.group_members WHERE tenant = %(tenant)s AND user_id = %(user)s AND %(project)s::text IS NULL ORDER BY 1)

-- Whether the subject is in the directory or has a key, and whether it appears in the logs.
-- subject_presence --
SELECT EXISTS (SELECT FROM reticent.users WHERE kind = 'user' AND (tenant, id) = (%(tenant)s, subject))
    OR EXISTS (SELECT FROM reticent.agents WHERE kind = 'agent' AND (tenant, id) = (%(tenant)s, subject))
    OR EXISTS (SELECT FROM reticent.projects WHERE kind = 'project' AND (tenant, id) = (%(tenant)s, subject))
    OR EXISTS (SELECT FROM reticent.groups WHERE kind = 'group' AND (tenant, id) = (%(tenant)s, subject))
    OR EXISTS (SELECT FROM reticent.chats WHERE kind = 'chat' AND (tenant, id) = (%(tenant)s, subject))
    OR EXISTS (SELECT FROM reticent.keys WHERE tenant = %(tenant)s AND subject = CASE kind WHEN 'user' THEN user_id WHEN 'agent' THEN agent_id END),
    kind IN ('user', 'agent') AND reticent._pseudonyms_of(%(tenant)s, kind, subject) <> '{}'
FROM (SELECT %(kind)s::text, CASE WHEN %(kind)s = 'user' THEN reticent._user_named(%(tenant)s, %(name)s) ELSE %(name)s END) requested (kind, subject)

-- An agent that has stored no memory is not in the directory.
-- agent_has_acted --
SELECT EXISTS (SELECT FROM reticent.access_log WHERE tenant = %(tenant)s AND agent = %(name)s)
    OR EXISTS (SELECT FROM reticent._events_of(%(tenant)s) WHERE agent_id = %(name)s)

-- subject_names --
SELECT id FROM reticent.users WHERE tenant = %(tenant)s AND %(kind)s = 'user'
UNION ALL SELECT alias FROM reticent.aliases WHERE tenant = %(tenant)s AND %(kind)s = 'user'
UNION ALL SELECT id FROM reticent.agents WHERE tenant = %(tenant)s AND %(kind)s = 'agent'
UNION ALL SELECT id FROM reticent.projects WHERE tenant = %(tenant)s AND %(kind)s = 'project'
UNION ALL SELECT id FROM reticent.groups WHERE tenant = %(tenant)s AND %(kind)s = 'group'
UNION ALL SELECT id FROM reticent.chats WHERE tenant = %(tenant)s AND %(kind)s = 'chat'

-- erasure_purge_due --
SELECT 1 FROM reticent.erasures
WHERE tenant = %(tenant)s AND (status = 'purging' OR status = 'executed' AND purge_at <= %(due_by)s)
  AND id IN (SELECT reticent._purges_due(%(tenant)s))
LIMIT 1

-- attest --
SELECT reticent._attest(%(by)s, %(action)s, %(facts)s)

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

-- What has no framework of its own may fall under any, so a report never leaves it out.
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

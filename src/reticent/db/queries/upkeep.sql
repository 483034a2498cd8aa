-- now --
SELECT reticent._now()

-- job_runs --
SELECT job, started_at, finished_at, counts, failures, error FROM reticent.job_runs WHERE tenant = %(tenant)s

-- A job that has never run waits for its first time after the tenant's first write. One that fails waits longer each time.
-- tenants_due --
SELECT t.tenant FROM (
    SELECT tenant, min(created_at) AS began
    FROM (SELECT tenant, created_at FROM reticent.spaces UNION ALL SELECT tenant, requested_at FROM reticent.erasures) used GROUP BY tenant) t
LEFT JOIN reticent.job_runs r ON r.tenant = t.tenant AND r.job = %(job)s
WHERE coalesce(r.succeeded_at, t.began) < %(due_at)s AND NOT reticent._is_scratch(t.tenant)
  AND (r.leased_until > reticent._now()) IS NOT TRUE
  AND (r.failures > 0 AND r.finished_at + least(r.failures, 12) * interval '5 minutes' > reticent._now()) IS NOT TRUE

-- claim_job --
INSERT INTO reticent.job_runs AS r (tenant, job, started_at, leased_until)
VALUES (%(tenant)s, %(job)s, reticent._now(), reticent._now() + interval '3 minutes')
ON CONFLICT (tenant, job) DO UPDATE SET started_at = excluded.started_at, leased_until = excluded.leased_until, finished_at = NULL
WHERE (r.leased_until > reticent._now() OR r.succeeded_at >= %(due_at)s::timestamptz) IS NOT TRUE
RETURNING succeeded_at

-- last_success --
SELECT max(succeeded_at) FROM reticent.job_runs WHERE tenant = %(tenant)s AND job = %(job)s

-- renew_job --
UPDATE reticent.job_runs SET leased_until = reticent._now() + interval '3 minutes' WHERE tenant = %(tenant)s AND job = %(job)s

-- release_job --
UPDATE reticent.job_runs SET leased_until = NULL WHERE tenant = %(tenant)s AND job = %(job)s

-- end_job --
UPDATE reticent.job_runs SET leased_until = NULL, finished_at = reticent._now(), counts = %(counts)s, error = %(error)s,
    succeeded_at = CASE WHEN %(error)s::text IS NULL THEN started_at ELSE succeeded_at END,
    failures = CASE WHEN %(error)s::text IS NULL THEN 0 ELSE failures + 1 END
WHERE tenant = %(tenant)s AND job = %(job)s

-- expire --
SELECT * FROM reticent._expire(%(tenant)s, 500)

-- archive --
SELECT reticent._archive(%(tenant)s)

-- cool --
SELECT reticent._cool(%(tenant)s)

-- add_log_partitions --
SELECT reticent._add_log_partition(reticent._now())::integer
     + reticent._add_log_partition(reticent._now() + interval '1 month')::integer

-- stale_tables --
SELECT relname FROM pg_stat_user_tables
WHERE schemaname = 'reticent' AND n_dead_tup + n_mod_since_analyze > 1000 + n_live_tup / 20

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

-- Notes are merged only if they agree in `sameness`: everything but their wording and their dates.
-- A merge keeps the first, so those that would live longest lead.
-- current_notes --
SELECT entry, text, key, project_id, recorded_at >= coalesce(%(since)s::timestamptz, '-infinity'),
       md5(jsonb_build_array(user_id, chat_id, type, source, key, ARRAY(SELECT unnest(tags) ORDER BY 1), metadata, derived_from,
                             status, rationale, options, stated_until, expires_at)::text),
       (SELECT reticent._numbers(embedding) FROM reticent.vectors v
        WHERE v.entry = m.entry AND part = 0 AND model = (SELECT id FROM reticent.models WHERE tenant = %(tenant)s AND active))
FROM reticent.memories m
WHERE space = ANY (%(spaces)s::bigint[]) AND kind = 'note' AND replaced_at IS NULL AND hidden_from > reticent._now()
  AND valid_from <= reticent._now() AND coalesce(valid_until > reticent._now(), true)
ORDER BY lapses_at DESC, (reticent._age_of(m)).tier DESC, entry

-- model_scale --
SELECT unrelated, related FROM reticent.models WHERE tenant = %(tenant)s AND active AND related IS NOT NULL

-- flag --
SELECT reticent._flag(%(tenant)s, %(kind)s, %(entries)s::bigint[])

-- unjudged --
SELECT r.id, array_agg(m.text ORDER BY m.valid_from) FROM reticent.reviews r
JOIN reticent.memories m ON m.id = ANY (r.memory_ids) AND m.tenant = r.tenant
WHERE r.tenant = %(tenant)s AND r.kind = 'contradiction' AND r.status = 'open' AND r.opinion IS NULL
  AND m.replaced_at IS NULL AND m.hidden_from > reticent._now()
GROUP BY r.id HAVING count(*) = 2

-- set_opinion --
UPDATE reticent.reviews SET opinion = %(opinion)s WHERE tenant = %(tenant)s AND id = %(id)s

-- job_queue_release --
SELECT obj_description(to_regclass('reticent.procrastinate_jobs'), 'pg_class')

-- clear_job_queue --
SELECT reticent._drop_job_queue(), set_config('search_path', 'reticent, pg_temp', true)

-- seal --
CALL reticent._seal()

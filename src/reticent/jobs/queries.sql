-- bot_prune --
DELETE FROM reticent.bot_messages b WHERE tenant = %(tenant)s AND heard_at < reticent._now() - interval '720 hours'
  AND NOT EXISTS (SELECT FROM reticent.memories WHERE id = b.memory_id AND tenant = b.tenant)

-- retry_extraction --
UPDATE reticent.unextracted SET due_at = reticent._now() WHERE tenant = %(tenant)s AND failures > 0

-- The jobs that have something to purge. The test of the two columns spares most rows the function call.
-- purge_jobs_due --
SELECT 'erase' WHERE EXISTS (
    SELECT FROM reticent.erasures
    WHERE tenant = %(tenant)s AND (status = 'purging' OR status = 'executed' AND purge_at <= %(due_by)s)
      AND id IN (SELECT reticent._purges_due(%(tenant)s)))
UNION ALL
SELECT 'expire' WHERE EXISTS (
    SELECT FROM reticent.memories m
    WHERE tenant = %(tenant)s AND hidden_from < 'infinity' AND hidden_from <= %(due_by)s AND replaced_at IS NULL
      AND CASE WHEN forgotten_at <= %(due_by)s::timestamptz - interval '720 hours' OR lapses_at <= %(due_by)s
               THEN reticent._purge_time(m) <= %(due_by)s END)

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

-- add_log_partitions --
SELECT reticent._add_log_partition(reticent._now())::integer
     + reticent._add_log_partition(reticent._now() + interval '1 month')::integer

-- stale_tables --
SELECT relname FROM pg_stat_user_tables
WHERE schemaname = 'reticent' AND n_dead_tup + n_mod_since_analyze > 1000 + n_live_tup / 20

-- job_queue_release --
SELECT obj_description(to_regclass('reticent.procrastinate_jobs'), 'pg_class')

-- clear_job_queue --
SELECT reticent._drop_job_queue(), set_config('search_path', 'reticent, pg_temp', true)

-- seal --
CALL reticent._seal()

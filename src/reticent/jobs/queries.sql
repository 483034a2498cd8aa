-- now --
SELECT reticent._now()

-- job_runs --
SELECT job, started_at, finished_at, counts, failures, error FROM reticent.job_runs WHERE tenant = %(tenant)s

-- A job that has never run waits for its first scheduled time after the tenant's first write.
-- A job that fails waits five minutes longer each time, up to an hour.
-- jobs_due --
SELECT j.job, t.tenant FROM (
    SELECT tenant, min(created_at) AS began
    FROM (SELECT tenant, created_at FROM reticent.spaces UNION ALL SELECT tenant, requested_at FROM reticent.erasures) used GROUP BY tenant) t
CROSS JOIN unnest(%(jobs)s::text[], %(due_at)s::timestamptz[]) WITH ORDINALITY j (job, due_at, position)
LEFT JOIN reticent.job_runs r ON r.tenant = t.tenant AND r.job = j.job
WHERE coalesce(r.succeeded_at, t.began) < j.due_at AND NOT reticent._is_scratch(t.tenant)
  AND (r.leased_until > reticent._now()) IS NOT TRUE
  AND (r.failures > 0 AND r.finished_at + least(r.failures, 12) * interval '5 minutes' > reticent._now()) IS NOT TRUE
ORDER BY j.position

-- Several workers may have found the job due. With backoff, the others do not retry at once when the first fails.
-- claim_job --
INSERT INTO reticent.job_runs AS r (tenant, job, started_at, leased_until)
VALUES (%(tenant)s, %(job)s, reticent._now(), reticent._now() + interval '3 minutes')
ON CONFLICT (tenant, job) DO UPDATE SET started_at = excluded.started_at, leased_until = excluded.leased_until, finished_at = NULL
WHERE (r.leased_until > reticent._now() OR r.succeeded_at >= %(due_at)s::timestamptz
       OR %(with_backoff)s AND r.failures > 0 AND r.finished_at + least(r.failures, 12) * interval '5 minutes' > reticent._now()) IS NOT TRUE
RETURNING started_at, succeeded_at

-- last_success --
SELECT max(succeeded_at) FROM reticent.job_runs WHERE tenant = %(tenant)s AND job = %(job)s

-- renew_job --
UPDATE reticent.job_runs SET leased_until = reticent._now() + interval '3 minutes' WHERE tenant = %(tenant)s AND job = %(job)s

-- If the start differs, another process holds the lease by now.
-- release_job --
UPDATE reticent.job_runs SET leased_until = NULL WHERE tenant = %(tenant)s AND job = %(job)s AND started_at = %(started_at)s

-- end_job --
UPDATE reticent.job_runs SET leased_until = NULL, finished_at = reticent._now(), counts = %(counts)s, error = %(error)s,
    succeeded_at = CASE WHEN %(error)s::text IS NULL THEN started_at ELSE succeeded_at END,
    failures = CASE WHEN %(error)s::text IS NULL THEN 0 ELSE failures + 1 END
WHERE tenant = %(tenant)s AND job = %(job)s

-- add_log_partitions --
SELECT reticent._add_log_partition(reticent._now())::integer
     + reticent._add_log_partition(reticent._now() + interval '1 month')::integer

-- The names are quoted for use in a statement.
-- stale_tables --
SELECT format('reticent.%%I', relname) FROM pg_stat_user_tables
WHERE schemaname = 'reticent' AND n_dead_tup + n_mod_since_analyze > 1000 + n_live_tup / 20

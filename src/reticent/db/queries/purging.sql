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

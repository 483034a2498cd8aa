-- changes --
SELECT * FROM reticent._changes(%(scope)s, %(filters)s, %(after_time)s, %(after_number)s, %(until)s, %(limit)s)

-- changes_before --
SELECT * FROM reticent._changes_before(%(scope)s, %(before_time)s, %(before_number)s, %(limit)s)

-- The second value changes with a restore and survives a failover, just as the transaction ids do.
-- snapshot --
SELECT pg_current_snapshot()::text, (extract(epoch FROM applied_at) * 1000000)::bigint FROM reticent.migrations WHERE version = 1

-- changes_between --
SELECT * FROM reticent._changes_between(
    %(scope)s, %(filters)s, %(since)s, %(seen)s::text::pg_snapshot, %(reached)s::text::pg_snapshot, %(after_number)s, %(limit)s)

-- changes --
SELECT * FROM reticent._changes(%(scope)s, %(filters)s, %(after_time)s, %(after_number)s, %(until)s, %(limit)s)

-- changes_before --
SELECT * FROM reticent._changes_before(%(scope)s, %(before_time)s, %(before_number)s, %(limit)s)

-- With a mark that a restore changes and a failover keeps, as they do the transaction ids.
-- snapshot --
SELECT pg_current_snapshot()::text, (extract(epoch FROM applied_at) * 1000000)::bigint FROM reticent.migrations WHERE version = 1

-- changes_between --
SELECT * FROM reticent._changes_between(
    %(scope)s, %(filters)s, %(since)s, %(seen)s::text::pg_snapshot, %(reached)s::text::pg_snapshot, %(after_number)s, %(limit)s)

-- set_link --
SELECT {link} FROM reticent._set_link(%(scope)s, %(id)s, %(name)s, %(to)s, %(url)s, %(read_at)s, %(linking)s)

-- links --
SELECT {link} FROM reticent._links(%(scope)s, %(id)s)

-- dependents --
SELECT {memory} FROM reticent._dependents(%(scope)s, %(id)s, %(name)s)

-- create_branch --
SELECT {branch} FROM reticent._create_branch(%(scope)s, %(name)s)

-- branches --
SELECT {branch} FROM reticent._branches(%(scope)s)

-- compare_branch --
SELECT memory_id, conflict, side, {memory}
FROM (SELECT memory_id, conflict, side, (memory).* FROM reticent._compare_branch(%(scope)s)) found

-- merge_branch --
SELECT reticent._merge_branch(%(scope)s, %(keep)s)

-- drop_branch --
SELECT reticent._drop_branch(%(scope)s)

-- reviews --
SELECT (review).id, (review).kind, (review).status, (review).created_at, (review).opinion, shown.*
FROM reticent._reviews(%(scope)s, %(status)s, %(after_time)s, %(after_id)s, %(limit)s),
LATERAL (SELECT {memory} FROM (SELECT (memory).*) fields) shown

-- judge --
SELECT {memory} FROM reticent._judge(%(scope)s, %(id)s, %(approving)s, %(keep)s, %(text)s)

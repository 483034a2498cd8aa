-- write --
SELECT entry, recorded_at = reticent._now(), {memory} FROM reticent._write(%(scope)s, %(drafts)s)

-- set_forgotten --
SELECT reticent._set_forgotten(%(scope)s, %(id)s, %(forgetting)s)

-- get --
SELECT {memory} FROM reticent._get(%(scope)s, %(id)s)

-- messages --
SELECT {memory} FROM reticent._messages(%(scope)s, %(session)s, %(limit)s)

-- page --
SELECT arrived_at, coalesce(%(began)s, reticent._now()), {memory}
FROM reticent._page(%(scope)s, %(filters)s, %(after_time)s, %(after_id)s, %(began)s, %(limit)s)

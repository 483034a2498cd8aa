-- browse_newest --
SELECT arrived_at, own_id, {memory} FROM reticent._newest(%(scope)s, %(filters)s, %(time)s, %(id)s, %(limit)s)

-- browse_own --
SELECT arrived_at, own_id, {memory} FROM reticent._own_newest(%(scope)s, %(time)s, %(id)s, %(limit)s)

-- browse_forgotten --
SELECT gone_at, own_id, purge_at, {memory}
FROM (SELECT gone_at, purge_at, (shown).* FROM reticent._own_forgotten(%(scope)s, %(time)s, %(id)s, %(limit)s)) listed

-- browse_thread --
SELECT valid_from, arrived_at, own_id, {memory}
FROM reticent._thread_page(%(scope)s, %(anchor)s, %(said)s, %(time)s, %(id)s, %(limit)s)

-- browse_by_ids --
SELECT {memory} FROM reticent._several(%(scope)s, %(ids)s::uuid[])

-- browse_permissions --
SELECT * FROM reticent._standing(%(scope)s, %(id)s)

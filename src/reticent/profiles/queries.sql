-- read_profile --
SELECT to_jsonb(item), {memory}
FROM (SELECT item, (memory).* FROM reticent._profile(%(scope)s, %(filters)s, %(most)s, %(with_pinned)s)) listed

-- profile_user --
SELECT user_id FROM reticent._permissions_on(%(scope)s, NULL)

-- unprofiled --
SELECT * FROM reticent._unprofiled(%(tenant)s, %(user)s, %(after)s, 500)

-- store_profile_spans --
SELECT reticent._store_profile_spans(%(tenant)s, %(results)s)

-- users_unprofiled --
SELECT user_id, count(*) FROM reticent.memories m WHERE tenant = %(tenant)s AND reticent._awaits_profile(m) GROUP BY user_id

-- tenants_unprofiled --
SELECT DISTINCT tenant FROM reticent.memories m WHERE reticent._awaits_profile(m)

-- remove_profile_entry --
SELECT * FROM reticent._remove_profile_entry(%(scope)s, %(id)s)

-- restore_profile_spans --
SELECT reticent._restore_profile_spans(%(scope)s, %(removed)s::text::jsonb)

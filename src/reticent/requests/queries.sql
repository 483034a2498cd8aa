-- request_state --
SELECT * FROM reticent._request_state(%(scope)s, %(user)s, %(session)s, %(message)s, %(texts)s::text[])

-- turns_before --
SELECT * FROM reticent._turns_before(%(scope)s, %(user)s, %(session)s, %(message)s, %(most)s)

-- Two deliveries of one message must not both find it unhandled.
-- lock_request --
SELECT pg_advisory_xact_lock(hashtext('reticent.request'), hashtext(%(message)s::text))

-- requests_of_messages --
SELECT id, acts FROM reticent.followed_requests WHERE tenant = %(tenant)s AND id = ANY (%(ids)s::uuid[]) ORDER BY at

-- record_requests --
SELECT reticent._record_requests(%(scope)s, %(session)s, %(message)s, %(acts)s, %(limits)s, %(due_at)s)

-- lift_request_limits --
UPDATE reticent.followed_requests SET limits = NULL, due_at = NULL WHERE tenant = %(tenant)s AND id = %(id)s

-- room_timezone --
SELECT coalesce((reticent._current_actor()).timezone, 'UTC') FROM reticent._enter(%(scope)s)

-- requests_due --
SELECT r.id, r.acts, r.user_id, m.agent_id, m.project_id, r.chat_id
FROM reticent.followed_requests r JOIN reticent.memories m USING (tenant, id)
WHERE tenant = %(tenant)s AND r.due_at <= coalesce(%(due_by)s, reticent._now()) AND m.replaced_at IS NULL AND m.erased_at IS NULL ORDER BY r.due_at

-- tenants_with_requests_due --
SELECT DISTINCT tenant FROM reticent.followed_requests r JOIN reticent.memories m USING (tenant, id)
WHERE r.due_at <= (SELECT reticent._now()) AND m.replaced_at IS NULL AND m.erased_at IS NULL

-- lock_due_request --
SELECT acts FROM reticent.followed_requests WHERE tenant = %(tenant)s AND id = %(id)s AND due_at <= reticent._now() FOR UPDATE

-- update_requests --
UPDATE reticent.followed_requests SET acts = %(acts)s, due_at = %(due_at)s WHERE tenant = %(tenant)s AND id = %(id)s

-- postpone_request --
UPDATE reticent.followed_requests SET due_at = reticent._now() + interval '1 hour' WHERE tenant = %(tenant)s AND id = %(id)s AND due_at IS NOT NULL

-- exported_requests --
SELECT at, act->'outcome'->>'kind', act->'outcome'->>'status', act->'outcome'->'memories'
FROM reticent.followed_requests, jsonb_array_elements(acts) act WHERE tenant = %(tenant)s AND user_id = %(user)s ORDER BY at

-- people_known --
SELECT * FROM reticent._people_known(%(scope)s, %(names)s::text[])

-- groups_named --
SELECT id FROM reticent.groups WHERE tenant = %(tenant)s AND (lower(id) = %(name)s OR lower(name) = %(name)s)

-- user_pseudonyms --
SELECT reticent._pseudonym(%(tenant)s, 'user', id) FROM unnest(%(users)s::text[]) id

-- confide --
SELECT reticent._confide(%(scope)s, %(id)s, %(people)s::text[])

-- share --
SELECT reticent._share(%(scope)s, %(id)s, %(audience)s)

-- restore_audience --
SELECT reticent._restore_audience(%(scope)s, %(id)s, %(version)s)

-- reset_profile_spans --
SELECT reticent._reset_profile_spans(%(scope)s, %(ids)s::uuid[])

-- after_requests --
SELECT {memory} FROM reticent._after_requests(%(scope)s, %(ids)s::uuid[])

-- forgotten_among --
SELECT * FROM reticent._forgotten_among(%(scope)s, %(session)s, %(texts)s::text[])

-- last_other_message --
SELECT reticent._last_other_message(%(scope)s, %(session)s, %(ref)s)

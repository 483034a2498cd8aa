-- create_missing_users --
SELECT reticent._create_missing_actors(%(tenant)s, %(users)s, NULL)

-- user_named --
SELECT reticent._user_named(%(tenant)s, %(name)s)

-- users_named --
SELECT DISTINCT reticent._user_named(%(tenant)s, unnest(%(names)s::text[]))

-- unknown_users --
SELECT name FROM unnest(%(names)s::text[]) WITH ORDINALITY given (name, place), reticent._user_named(%(tenant)s, name) person
WHERE CASE WHEN %(project)s::text IS NULL THEN NOT EXISTS (SELECT FROM reticent.users WHERE tenant = %(tenant)s AND id = person)
    ELSE NOT EXISTS (SELECT FROM reticent.members WHERE (tenant, project_id, user_id) = (%(tenant)s, %(project)s, person))
     AND NOT EXISTS (SELECT FROM reticent.participants p JOIN reticent.chats c ON (c.tenant, c.id) = (p.tenant, p.chat_id)
                     WHERE (p.tenant, c.project_id, p.user_id) = (%(tenant)s, %(project)s, person)) END
GROUP BY name ORDER BY min(place)

-- similar_users --
-- A cheap first filter. Staff come first, since a client in their place withholds the most.
SELECT name FROM (
    SELECT id AS name, id, role FROM reticent.users WHERE tenant = %(tenant)s
    UNION ALL
    SELECT alias, id, role FROM reticent.aliases a JOIN reticent.users u ON (u.tenant, u.id) = (a.tenant, a.user_id)
    WHERE a.tenant = %(tenant)s AND %(project)s::text IS NULL) known, lower(btrim(%(name)s)) typed
WHERE abs(length(name) - length(typed)) <= 3 AND (%(project)s::text IS NULL OR EXISTS (
    SELECT FROM reticent.members WHERE (tenant, project_id, user_id) = (%(tenant)s, %(project)s, known.id)))
ORDER BY lower(name) <> typed, role = 'client', name COLLATE "C" LIMIT 1000

-- lock_tenant --
SELECT reticent._lock_tenant(%(tenant)s, %(alone)s)

-- check_timezone --
SELECT reticent._check_timezone(%(name)s)

-- create_user --
INSERT INTO reticent.users (tenant, id) VALUES (%(tenant)s, %(id)s) ON CONFLICT DO NOTHING RETURNING true

-- put_user --
UPDATE reticent.users u SET (role, clearances, goal, contexts, timezone) = (
    SELECT role, clearances, goal, contexts, timezone FROM jsonb_populate_record(u, %(fields)s))
WHERE tenant = %(tenant)s AND id = %(id)s

-- users --
SELECT id, role, clearances, goal, ARRAY(
    SELECT alias FROM reticent.aliases WHERE tenant = u.tenant AND user_id = u.id ORDER BY alias COLLATE "C"), contexts, timezone
FROM reticent.users u
WHERE tenant = %(tenant)s AND (%(id)s::text IS NULL OR id = %(id)s) ORDER BY id COLLATE "C"

-- taken_alias --
SELECT alias FROM reticent.aliases WHERE tenant = %(tenant)s AND alias = ANY (%(aliases)s) AND user_id <> %(id)s
UNION ALL
SELECT id FROM reticent.users WHERE tenant = %(tenant)s AND id = ANY (%(aliases)s)

-- set_aliases --
WITH dropped AS (
    DELETE FROM reticent.aliases WHERE tenant = %(tenant)s AND user_id = %(id)s AND alias <> ALL (%(aliases)s::text[]))
INSERT INTO reticent.aliases SELECT %(tenant)s, unnest(%(aliases)s::text[]), %(id)s ON CONFLICT DO NOTHING

-- merge_users --
SELECT * FROM reticent._merge_users(%(tenant)s, %(leaving)s, %(staying)s)

-- move_memories --
SELECT * FROM reticent._move_memories(%(tenant)s, %(origin)s, %(destination)s, %(ids)s::uuid[])

-- create_agent --
INSERT INTO reticent.agents (tenant, id) VALUES (%(tenant)s, %(id)s) ON CONFLICT DO NOTHING RETURNING true

-- put_agent --
UPDATE reticent.agents a SET ({agent}) = (SELECT {agent} FROM jsonb_populate_record(a, %(fields)s))
WHERE tenant = %(tenant)s AND id = %(id)s

-- agents --
SELECT {agent} FROM reticent.agents
WHERE tenant = %(tenant)s AND (%(id)s::text IS NULL OR id = %(id)s) ORDER BY id COLLATE "C"

-- apply_retention --
SELECT reticent._apply_retention(%(tenant)s, %(agent)s, %(project)s)

-- create_project --
INSERT INTO reticent.projects (tenant, id) VALUES (%(tenant)s, %(id)s) ON CONFLICT DO NOTHING RETURNING true

-- put_project --
UPDATE reticent.projects p SET (name, retention_tier) = (SELECT name, retention_tier FROM jsonb_populate_record(p, %(fields)s))
WHERE tenant = %(tenant)s AND id = %(id)s

-- projects --
SELECT id, name, retention_tier, ARRAY(
    SELECT user_id FROM reticent.members WHERE tenant = p.tenant AND project_id = p.id ORDER BY user_id COLLATE "C")
FROM reticent.projects p
WHERE tenant = %(tenant)s AND (%(id)s::text IS NULL OR id = %(id)s) ORDER BY id COLLATE "C"

-- change_project_members --
WITH gone AS (
    DELETE FROM reticent.members WHERE tenant = %(tenant)s AND project_id = %(id)s AND user_id = ANY (%(leaving)s::text[]))
INSERT INTO reticent.members SELECT %(tenant)s, %(id)s, unnest(%(joining)s::text[]) ON CONFLICT DO NOTHING

-- create_group --
INSERT INTO reticent.groups (tenant, id) VALUES (%(tenant)s, %(id)s) ON CONFLICT DO NOTHING RETURNING true

-- put_group --
UPDATE reticent.groups g SET name = (jsonb_populate_record(g, %(fields)s)).name WHERE tenant = %(tenant)s AND id = %(id)s

-- groups --
SELECT id, name, ARRAY(
    SELECT user_id FROM reticent.group_members WHERE tenant = g.tenant AND group_id = g.id ORDER BY user_id COLLATE "C")
FROM reticent.groups g
WHERE tenant = %(tenant)s AND (%(id)s::text IS NULL OR id = %(id)s) ORDER BY id COLLATE "C"

-- change_group_members --
WITH gone AS (
    DELETE FROM reticent.group_members WHERE tenant = %(tenant)s AND group_id = %(id)s AND user_id = ANY (%(leaving)s::text[]))
INSERT INTO reticent.group_members SELECT %(tenant)s, %(id)s, unnest(%(joining)s::text[]) ON CONFLICT DO NOTHING

-- create_chat --
INSERT INTO reticent.chats (tenant, id) VALUES (%(tenant)s, %(id)s) ON CONFLICT DO NOTHING RETURNING true

-- put_chat --
UPDATE reticent.chats c SET (project_id, purpose, history, timezone) = (
    SELECT project_id, purpose, history, timezone FROM jsonb_populate_record(c, %(fields)s))
WHERE tenant = %(tenant)s AND id = %(id)s

-- chats --
SELECT id, project_id, purpose, strangers, ARRAY(
    SELECT user_id FROM reticent.participants WHERE tenant = c.tenant AND chat_id = c.id ORDER BY user_id COLLATE "C"), history, timezone
FROM reticent.chats c
WHERE tenant = %(tenant)s AND (%(id)s::text IS NULL OR id = %(id)s) ORDER BY id COLLATE "C"

-- change_chat_members --
SELECT reticent._change_participants(%(tenant)s, %(id)s, %(joining)s::text[], %(leaving)s::text[])

-- set_strangers --
SELECT reticent._set_strangers(%(tenant)s, %(id)s, %(strangers)s)

-- open_history --
UPDATE reticent.participants SET presence = '{(,)}'
WHERE tenant = %(tenant)s AND chat_id = %(id)s AND user_id = %(user)s AND presence <> '{(,)}' RETURNING true

-- tag_named --
SELECT reticent._tag_named(%(tenant)s, %(name)s)

-- create_tag --
INSERT INTO reticent.tags (tenant, id) VALUES (%(tenant)s, %(id)s) ON CONFLICT DO NOTHING RETURNING true

-- restrict_tag --
SELECT reticent._restrict_tag(%(tenant)s, %(id)s, %(restricted)s)

-- put_tag --
UPDATE reticent.tags t SET areas = (jsonb_populate_record(t, %(fields)s)).areas WHERE tenant = %(tenant)s AND id = %(id)s

-- tags --
SELECT id, restricted, areas FROM reticent.tags
WHERE tenant = %(tenant)s AND (%(id)s::text IS NULL OR id = %(id)s) ORDER BY id COLLATE "C"

-- remove_record --
SELECT reticent._remove_record(%(tenant)s, %(noun)s, %(id)s)

-- keys --
SELECT {key} FROM reticent.keys WHERE tenant = %(tenant)s ORDER BY created_at, id

-- key_by_digest --
SELECT tenant, {key} FROM reticent.keys
WHERE digest = %(digest)s AND revoked_at IS NULL AND coalesce(expires_at > reticent._now(), true)

-- create_key --
INSERT INTO reticent.keys (
    tenant, name, digest, prefix, login, is_gateway, require_user, rights, user_id, agent_id, project_id, rate_limit, expires_at)
VALUES (%(tenant)s, %(name)s, %(digest)s, %(prefix)s, %(login)s, %(is_gateway)s, %(require_user)s, %(rights)s, %(user)s, %(agent)s,
        %(project)s, %(rate_limit)s, %(expires_at)s)
RETURNING {key}

-- change_key --
UPDATE reticent.keys SET (rights, user_id, agent_id, project_id, rate_limit, expires_at) =
    (%(rights)s, %(user)s, %(agent)s, %(project)s, %(rate_limit)s, %(expires_at)s)
WHERE tenant = %(tenant)s AND id = %(id)s RETURNING {key}

-- revoke_key --
UPDATE reticent.keys SET revoked_at = coalesce(revoked_at, now()) WHERE tenant = %(tenant)s AND id = %(id)s
RETURNING {key}

-- create_login --
SELECT reticent._create_login(%(login)s, %(verifier)s)

-- drop_login --
SELECT reticent._drop_login(%(login)s)

-- open_to_gateway --
SELECT reticent._open_to_gateway(%(login)s)

-- add_sign_in --
WITH ended AS (DELETE FROM reticent.sign_ins WHERE tenant = %(tenant)s AND ends_at <= now())
INSERT INTO reticent.sign_ins VALUES (%(digest)s, %(tenant)s, %(key)s, %(is_link)s, now() + %(seconds)s * interval '1 second')

-- use_sign_in_link --
DELETE FROM reticent.sign_ins WHERE digest = %(digest)s AND is_link AND ends_at > now() RETURNING tenant, key_id

-- key_by_sign_in --
SELECT tenant, {key} FROM reticent.keys
WHERE (tenant, id) = (SELECT tenant, key_id FROM reticent.sign_ins WHERE digest = %(digest)s AND NOT is_link AND ends_at > now())
  AND revoked_at IS NULL AND (expires_at <= now()) IS NOT TRUE

-- end_sign_in --
DELETE FROM reticent.sign_ins WHERE digest = %(digest)s

-- oauth_token --
SELECT tenant, scopes, least(ends_at, expires_at), client_id, code_challenge, redirect_uri, {key}
FROM reticent.oauth_tokens t JOIN reticent.keys k USING (tenant)
WHERE t.digest = %(digest)s AND kind = %(kind)s AND k.id = key_id AND reticent._is_live_token(t)

-- token_user --
SELECT person, reticent._is_revoked_token(%(tenant)s, person, %(claims)s) FROM reticent._user_named(%(tenant)s, %(name)s) person

-- is_known_user --
SELECT EXISTS (SELECT FROM reticent.users WHERE tenant = %(tenant)s AND id = %(user)s)
    OR cardinality(reticent._pseudonyms_of(%(tenant)s, 'user', %(user)s)) > 0

-- keys_granted_by --
SELECT id FROM reticent.keys
WHERE tenant = %(tenant)s AND revoked_at IS NULL
  AND id IN (SELECT key_id FROM reticent.oauth_tokens WHERE tenant = %(tenant)s AND granted_by = %(id)s)

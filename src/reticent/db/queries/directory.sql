-- Each put changes the columns that are keys of `fields`, and keeps the rest.

-- introduce --
SELECT reticent._introduce(%(tenant)s, %(users)s, NULL)

-- make_user --
INSERT INTO reticent.users (tenant, id) VALUES (%(tenant)s, %(id)s) ON CONFLICT DO NOTHING

-- put_user --
UPDATE reticent.users u SET (role, clearances, goal) = (
    SELECT role, clearances, goal FROM jsonb_populate_record(u, %(fields)s))
WHERE tenant = %(tenant)s AND id = %(id)s

-- users --
SELECT id, role, clearances, goal FROM reticent.users
WHERE tenant = %(tenant)s AND (%(id)s::text IS NULL OR id = %(id)s) ORDER BY id COLLATE "C"

-- make_agent --
INSERT INTO reticent.agents (tenant, id) VALUES (%(tenant)s, %(id)s) ON CONFLICT DO NOTHING

-- put_agent --
UPDATE reticent.agents a SET (system_prompt, expertise, model) = (
    SELECT system_prompt, expertise, model FROM jsonb_populate_record(a, %(fields)s))
WHERE tenant = %(tenant)s AND id = %(id)s

-- agents --
SELECT id, system_prompt, expertise, model FROM reticent.agents
WHERE tenant = %(tenant)s AND (%(id)s::text IS NULL OR id = %(id)s) ORDER BY id COLLATE "C"

-- make_project --
INSERT INTO reticent.projects (tenant, id) VALUES (%(tenant)s, %(id)s) ON CONFLICT DO NOTHING

-- put_project --
UPDATE reticent.projects p SET name = (jsonb_populate_record(p, %(fields)s)).name
WHERE tenant = %(tenant)s AND id = %(id)s

-- projects --
SELECT id, name, ARRAY(
    SELECT user_id FROM reticent.members WHERE tenant = p.tenant AND project_id = p.id ORDER BY user_id COLLATE "C")
FROM reticent.projects p
WHERE tenant = %(tenant)s AND (%(id)s::text IS NULL OR id = %(id)s) ORDER BY id COLLATE "C"

-- add_to_project --
INSERT INTO reticent.members SELECT %(tenant)s, %(id)s, unnest(%(users)s::text[]) ON CONFLICT DO NOTHING

-- remove_from_project --
DELETE FROM reticent.members
WHERE tenant = %(tenant)s AND project_id = %(id)s AND (%(user)s::text IS NULL OR user_id = %(user)s)

-- make_chat --
INSERT INTO reticent.chats (tenant, id) VALUES (%(tenant)s, %(id)s) ON CONFLICT DO NOTHING

-- put_chat --
UPDATE reticent.chats c SET (project_id, purpose, strangers) = (
    SELECT project_id, purpose, strangers FROM jsonb_populate_record(c, %(fields)s))
WHERE tenant = %(tenant)s AND id = %(id)s

-- chats --
SELECT id, project_id, purpose, strangers, ARRAY(
    SELECT user_id FROM reticent.participants WHERE tenant = c.tenant AND chat_id = c.id ORDER BY user_id COLLATE "C")
FROM reticent.chats c
WHERE tenant = %(tenant)s AND (%(id)s::text IS NULL OR id = %(id)s) ORDER BY id COLLATE "C"

-- add_to_chat --
INSERT INTO reticent.participants SELECT %(tenant)s, %(id)s, unnest(%(users)s::text[]) ON CONFLICT DO NOTHING

-- remove_from_chat --
DELETE FROM reticent.participants
WHERE tenant = %(tenant)s AND chat_id = %(id)s AND (%(user)s::text IS NULL OR user_id = %(user)s)

-- make_tag --
INSERT INTO reticent.tags (tenant, id) VALUES (%(tenant)s, %(id)s) ON CONFLICT DO NOTHING

-- restrict_tag --
SELECT reticent._restrict_tag(%(tenant)s, %(id)s, %(restricted)s)

-- tags --
SELECT id, restricted FROM reticent.tags
WHERE tenant = %(tenant)s AND (%(id)s::text IS NULL OR id = %(id)s) ORDER BY id COLLATE "C"

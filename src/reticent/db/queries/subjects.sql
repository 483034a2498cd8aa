-- Whether the subject is in the directory or has a key, and whether the logs know it.
-- subject_presence --
SELECT EXISTS (SELECT FROM reticent.users WHERE kind = 'user' AND (tenant, id) = (%(tenant)s, subject))
    OR EXISTS (SELECT FROM reticent.agents WHERE kind = 'agent' AND (tenant, id) = (%(tenant)s, subject))
    OR EXISTS (SELECT FROM reticent.projects WHERE kind = 'project' AND (tenant, id) = (%(tenant)s, subject))
    OR EXISTS (SELECT FROM reticent.chats WHERE kind = 'chat' AND (tenant, id) = (%(tenant)s, subject))
    OR EXISTS (SELECT FROM reticent.keys WHERE tenant = %(tenant)s AND subject = CASE kind WHEN 'user' THEN user_id WHEN 'agent' THEN agent_id END),
    kind IN ('user', 'agent') AND reticent._pseudonyms_of(%(tenant)s, kind, subject) <> '{}'
FROM (SELECT %(kind)s::text, CASE WHEN %(kind)s = 'user' THEN reticent._user_named(%(tenant)s, %(name)s) ELSE %(name)s END) given (kind, subject)

-- An agent that has stored no memory is in no directory.
-- agent_has_acted --
SELECT EXISTS (SELECT FROM reticent.access_log WHERE tenant = %(tenant)s AND agent = %(name)s)
    OR EXISTS (SELECT FROM reticent._events_of(%(tenant)s) WHERE agent_id = %(name)s)

-- subject_names --
SELECT id FROM reticent.users WHERE tenant = %(tenant)s AND %(kind)s = 'user'
UNION ALL SELECT alias FROM reticent.aliases WHERE tenant = %(tenant)s AND %(kind)s = 'user'
UNION ALL SELECT id FROM reticent.agents WHERE tenant = %(tenant)s AND %(kind)s = 'agent'
UNION ALL SELECT id FROM reticent.projects WHERE tenant = %(tenant)s AND %(kind)s = 'project'
UNION ALL SELECT id FROM reticent.chats WHERE tenant = %(tenant)s AND %(kind)s = 'chat'

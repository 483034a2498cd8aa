SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _user_named;
DROP TABLE keys, tags, participants, chats, members, projects, agents, aliases, users;

SET LOCAL search_path = reticent, pg_temp;

DROP TABLE holds, keys, tags, participants, chats, members, branches, projects, agents;
DROP FUNCTION _user_named;
DROP TABLE aliases, users;

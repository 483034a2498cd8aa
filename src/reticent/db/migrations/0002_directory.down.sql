SET LOCAL search_path = reticent, pg_temp;

DROP TABLE keys, tags, participants, chats, members, projects, agents, users;

DROP TABLE holds, keys, tags, participants, chats, members, branches, projects, agents;
DROP TABLE aliases, users;

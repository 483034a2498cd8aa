-- Each subject has a pseudonym from the start, so that any backup that holds the subject holds its pseudonym too.
SELECT _pseudonym(tenant, 'user', id) FROM users;
SELECT _pseudonym(tenant, 'agent', id) FROM agents;
SELECT _pseudonym(tenant, 'project', id) FROM projects;
SELECT _pseudonym(tenant, 'chat', id) FROM chats;

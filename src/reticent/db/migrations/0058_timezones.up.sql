-- The zone of "today" and "yesterday", by its IANA name.
ALTER TABLE users ADD timezone text;
ALTER TABLE chats ADD timezone text;

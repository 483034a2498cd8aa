ALTER TABLE chats DROP inherited_presence;

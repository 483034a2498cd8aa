ALTER TABLE users DROP timezone;
ALTER TABLE chats DROP timezone;

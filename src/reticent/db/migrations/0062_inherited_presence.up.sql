-- The part of stranger_presence that came from an erased participant. It ends when the chat's strangers do.
ALTER TABLE chats ADD inherited_presence tstzmultirange NOT NULL DEFAULT '{}';

ALTER TABLE agents ADD follow_requests boolean NOT NULL DEFAULT true;

-- What was done about the requests of one message or tool call, so that it can be undone and is not done twice.
-- A row holds ids and fixed sentences, and none of the person's words.
CREATE TABLE followed_requests (
    tenant text NOT NULL,
    id uuid NOT NULL,  -- the message's, if there is one
    user_id text NOT NULL,
    chat_id text,
    thread bigint NOT NULL,
    at timestamptz NOT NULL,
    acts jsonb NOT NULL,
    limits text CHECK (limits IN ('reply', 'next', 'conversation')),  -- the later messages that it applies to
    PRIMARY KEY (tenant, id),
    FOREIGN KEY (tenant, user_id) REFERENCES users ON DELETE CASCADE,
    FOREIGN KEY (tenant, chat_id) REFERENCES chats ON DELETE CASCADE
);
CREATE INDEX followed_requests_by_user ON followed_requests (tenant, user_id, at);
CREATE INDEX followed_requests_limiting ON followed_requests (thread, at) WHERE limits IS NOT NULL;

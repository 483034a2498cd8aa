-- What the chat bots must agree on across servers and restarts. Each row goes with its chat or its user.

-- A platform's name for a chat. A group that became a supergroup has two.
CREATE TABLE bot_rooms (
    tenant text NOT NULL,
    address text NOT NULL,
    chat_id text NOT NULL,
    doubted_at timestamptz NOT NULL DEFAULT '-infinity',  -- when a count last found strangers
    PRIMARY KEY (tenant, address),
    FOREIGN KEY (tenant, chat_id) REFERENCES chats ON DELETE CASCADE
);
CREATE INDEX ON bot_rooms (tenant, chat_id);

-- The latest sign of whether someone is in a chat. A `turn` is the platform's time, then its order within a second.
CREATE TABLE bot_sightings (
    tenant text NOT NULL,
    chat_id text NOT NULL,
    user_id text NOT NULL,
    turn bigint[] NOT NULL,
    PRIMARY KEY (tenant, chat_id, user_id),
    FOREIGN KEY (tenant, chat_id) REFERENCES chats ON DELETE CASCADE,
    FOREIGN KEY (tenant, user_id) REFERENCES users ON DELETE CASCADE
);
CREATE INDEX ON bot_sightings (tenant, user_id);

-- It names no sender. It is kept for 30 days, well past the platforms' last repeat, and then as long as its memory.
CREATE TABLE bot_messages (
    tenant text NOT NULL,
    chat_id text NOT NULL,
    ref text NOT NULL,
    handled bigint[] NOT NULL DEFAULT '{}',  -- the turn of the latest version that was dealt with
    claimed_until timestamptz,
    is_answered boolean NOT NULL DEFAULT false,
    parts_sent bigint[] NOT NULL DEFAULT '{}',  -- marks, while an answer is half sent
    memory_id uuid,
    heard_at timestamptz NOT NULL DEFAULT _now(),
    PRIMARY KEY (tenant, ref),
    FOREIGN KEY (tenant, chat_id) REFERENCES chats ON DELETE CASCADE
);
CREATE INDEX ON bot_messages (tenant, chat_id);

-- A user's open link code, and their tries at other codes.
CREATE TABLE bot_links (
    tenant text NOT NULL,
    user_id text NOT NULL,
    digest bytea,
    platform text,
    expires_at timestamptz,
    tries integer NOT NULL DEFAULT 0,
    tries_until timestamptz NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (tenant, user_id),
    UNIQUE (tenant, digest),
    FOREIGN KEY (tenant, user_id) REFERENCES users ON DELETE CASCADE
);

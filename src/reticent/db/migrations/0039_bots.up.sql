-- What the chat bots must agree on across servers and restarts. Each row goes with its chat or its user.
SET LOCAL search_path = reticent, pg_temp;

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

-- It names no sender, so that it can outlive an erased one and keep a repeat from bringing their words back.
CREATE TABLE bot_messages (
    tenant text NOT NULL,
    chat_id text NOT NULL,
    ref text NOT NULL,
    handled bigint[] NOT NULL DEFAULT '{}',  -- the turn of the latest version that was dealt with
    claimed_until timestamptz,
    is_answered boolean NOT NULL DEFAULT false,
    parts_sent bigint[] NOT NULL DEFAULT '{}',  -- marks, while an answer is half sent
    memory_id uuid,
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

-- For a supergroup that was heard from before the news of which group it had been.
CREATE FUNCTION _merge_chats(tenant_id text, leaving text, staying text) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    ids uuid[] := ARRAY(SELECT DISTINCT id FROM _versions_of(tenant_id, 'chat', leaving));
BEGIN
    PERFORM _fail('Conflict', 'The erasure %s of one of these chats is still open, and would take the other along.', id::text)
    FROM erasures WHERE tenant = tenant_id AND subject_kind = 'chat' AND subject IN (leaving, staying)
      AND status NOT IN ('rejected', 'restored', 'purged');
    UPDATE memories SET chat_id = staying WHERE id = ANY (ids) AND tenant = tenant_id;
    INSERT INTO participants SELECT tenant, staying, user_id FROM participants WHERE tenant = tenant_id AND chat_id = leaving
    ON CONFLICT DO NOTHING;
    INSERT INTO bot_sightings AS s SELECT tenant, staying, user_id, turn FROM bot_sightings WHERE tenant = tenant_id AND chat_id = leaving
    ON CONFLICT (tenant, chat_id, user_id) DO UPDATE SET turn = greatest(s.turn, excluded.turn);
    UPDATE bot_rooms SET chat_id = staying WHERE tenant = tenant_id AND chat_id = leaving;
    UPDATE bot_messages SET chat_id = staying WHERE tenant = tenant_id AND chat_id = leaving;
    UPDATE holds SET subject = staying WHERE (tenant, subject_kind, subject) = (tenant_id, 'chat', leaving);
    UPDATE erasures SET subject = staying WHERE (tenant, subject_kind, subject) = (tenant_id, 'chat', leaving);
    DELETE FROM exports WHERE (tenant, subject_kind, subject) = (tenant_id, 'chat', leaving);
    UPDATE pseudonyms SET id = staying, is_current = false WHERE (tenant, kind, id) = (tenant_id, 'chat', leaving);
    UPDATE chats c SET strangers = true, project_id = coalesce(l.project_id, c.project_id) FROM chats l
    WHERE (c.tenant, c.id, l.tenant, l.id) = (tenant_id, staying, tenant_id, leaving);
    PERFORM _rehome(tenant_id, ids);
    DELETE FROM spaces WHERE tenant = tenant_id AND chat_id = leaving;
    DELETE FROM chats WHERE tenant = tenant_id AND id = leaving;
END $$;

CALL _seal();

-- Who may read an imported chat memory.
--
-- A chat's periods here say nothing about who was present in the store that made the export. So each set of readers in
-- a file gets a period of its own, which only they are present for. Such periods are instants in 1970, before any real
-- one, so no newcomer's presence covers them.

-- The present and former participants of a chat.
CREATE OR REPLACE FUNCTION _presences(tenant_id text, chat text) RETURNS TABLE (user_id text, presence tstzmultirange, is_present boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT user_id, presence, true FROM participants WHERE tenant = tenant_id AND chat_id = chat
    UNION ALL
    SELECT user_id, presence, false FROM former_participants WHERE tenant = tenant_id AND chat_id = chat;
END;

CREATE OR REPLACE FUNCTION _imported_periods() RETURNS tstzrange LANGUAGE sql IMMUTABLE RETURN '[1970-01-01 00:00+00,1971-01-01 00:00+00)'::tstzrange;

-- Those of a file's readers who are or were in the chat here, in the form of `_exported_readers`.
CREATE OR REPLACE FUNCTION _readers_here(tenant_id text, chat text, readers jsonb) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'users', ARRAY(
        SELECT user_id FROM _presences(tenant_id, chat)
        WHERE user_id IN (SELECT _user_named(tenant_id, jsonb_array_elements_text(readers->'users'))) ORDER BY user_id COLLATE "C"),
    'strangers', readers->'strangers' = 'true' AND EXISTS (SELECT FROM chats WHERE tenant = tenant_id AND id = chat));

-- Format 1 lists no readers. They are those who were present when the memory was stored, or, if the chat here is younger
-- than that, all who are in it now.
CREATE OR REPLACE FUNCTION _assumed_readers(m memories, chat text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    readers jsonb := _exported_readers(m.tenant, chat, m.recorded_at, NULL);
BEGIN
    IF readers->'users' = '[]' THEN
        readers := _exported_readers(m.tenant, chat, _current_period(m.tenant, chat), NULL);
    END IF;
    RETURN jsonb_set(readers, '{users}', readers->'users' || to_jsonb(array_remove(ARRAY[m.user_id], NULL)));
END $$;

-- Returns a period of the chat for which exactly these readers are present. It changes no one's access to a stored memory.
CREATE OR REPLACE FUNCTION _period_for(tenant_id text, chat text, readers jsonb) RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
    wanted jsonb := _readers_here(tenant_id, chat, readers);
    moment timestamptz := lower(_imported_periods()) + abs(hashtextextended(wanted::text, 0) % 1000000000000) * interval '1 microsecond';
    instant tstzmultirange;
BEGIN
    LOOP
        IF _exported_readers(tenant_id, chat, moment, NULL) = wanted THEN
            RETURN moment;
        END IF;
        PERFORM FROM chats WHERE tenant = tenant_id AND id = chat FOR NO KEY UPDATE;
        EXIT WHEN NOT EXISTS (SELECT FROM spaces WHERE tenant = tenant_id AND holder = 'chat:' || chat AND period = moment);
        moment := moment + interval '1 microsecond';
    END LOOP;
    instant := multirange(tstzrange(moment, moment + interval '1 microsecond'));
    UPDATE participants SET presence = CASE WHEN wanted->'users' ? user_id THEN presence + instant ELSE presence - instant END
    WHERE tenant = tenant_id AND chat_id = chat AND presence @> moment <> (wanted->'users' ? user_id);
    UPDATE former_participants SET presence = CASE WHEN wanted->'users' ? user_id THEN presence + instant ELSE presence - instant END
    WHERE tenant = tenant_id AND chat_id = chat AND presence @> moment <> (wanted->'users' ? user_id);
    UPDATE chats SET stranger_presence = CASE WHEN wanted->'strangers' = 'true' THEN stranger_presence + instant ELSE stranger_presence - instant END
    WHERE tenant = tenant_id AND id = chat;
    RETURN moment;
END $$;

-- The period of an exported chat version. `stored` is the same version here, or else the one before it, and `its_readers`
-- are the file's for that one.
CREATE OR REPLACE FUNCTION _imported_period(m memories, readers jsonb, stored memories, its_readers jsonb) RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
    present jsonb;
BEGIN
    IF (stored.visibility, stored.chat_id, its_readers) IS DISTINCT FROM ('chat', m.chat_id, readers) THEN
        RETURN _period_for(m.tenant, m.chat_id, coalesce(readers, _assumed_readers(m, m.chat_id)));
    ELSIF readers IS NULL OR NOT stored.period <@ _imported_periods() THEN
        RETURN stored.period;
    END IF;
    -- Importing the file again lets in those of its readers who have been added to the chat since.
    present := _exported_readers(m.tenant, m.chat_id, stored.period, NULL);
    readers := _readers_here(m.tenant, m.chat_id, readers)->'users';
    RETURN CASE WHEN present->'users' @> readers THEN stored.period
        ELSE _period_for(m.tenant, m.chat_id, jsonb_set(present, '{users}', present->'users' || readers)) END;
END $$;

-- Whether a file lists readers of this version who are not in its chat here.
CREATE OR REPLACE FUNCTION _lacks_readers(m memories, readers jsonb) RETURNS boolean LANGUAGE sql STABLE
RETURN (m.period <@ _imported_periods() AND EXISTS (
    SELECT _user_named(m.tenant, jsonb_array_elements_text(readers->'users')) EXCEPT SELECT user_id FROM _presences(m.tenant, m.chat_id))) IS TRUE;

-- The inverse of `_exported_source_audiences`. These only narrow a memory, so naming someone needs no permission. A user who
-- does not exist here is left out, so that neither an erased id comes back nor a later user of that id inherits the memory.
CREATE OR REPLACE FUNCTION _imported_source_audiences(m memories, audiences jsonb) RETURNS jsonb LANGUAGE sql
RETURN to_jsonb(ARRAY(
    SELECT one || CASE one->>'visibility'
        WHEN 'chat' THEN jsonb_build_object('period', _period_for(m.tenant, one->>'chat', coalesce(one->'readers', _assumed_readers(m, one->>'chat'))))
        WHEN 'shared' THEN jsonb_build_object('admits', ARRAY(
            SELECT label FROM unnest(_admits(jsonb_populate_record(NULL::memories, jsonb_build_object(
                'audience', _normal_audience(m.tenant, one->'audience'))))) label
            WHERE NOT starts_with(label, 'user:') OR label = 'user:' || m.user_id
               OR EXISTS (SELECT FROM users WHERE tenant = m.tenant AND id = substr(label, 6))))
        ELSE '{}' END
    FROM jsonb_array_elements(audiences) one));

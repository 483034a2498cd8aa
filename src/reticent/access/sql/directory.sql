-- Lookups in the directory of users, and changes to who is in a chat.

-- The id of the user with this alias, or the name itself if it is no alias.
CREATE OR REPLACE FUNCTION _user_named(tenant_id text, name text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    owner text;
BEGIN
    SELECT user_id INTO owner FROM aliases WHERE tenant = tenant_id AND alias = name;
    RETURN coalesce(owner, name);
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _user_named');

-- PostgreSQL has its own list of zones, which may be shorter than the caller's.
CREATE OR REPLACE FUNCTION _check_timezone(name text) RETURNS void LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _now() AT TIME ZONE name;
EXCEPTION WHEN invalid_parameter_value THEN
    PERFORM _fail('InvalidInput', 'The database does not know the time zone %L. Name another with the same time, such as Europe/Lisbon.', name);
END $$;

-- The chat's current period, to which a memory stored now belongs.
CREATE OR REPLACE FUNCTION _current_period(tenant_id text, chat text) RETURNS timestamptz
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    RETURN (SELECT period FROM chats WHERE tenant = tenant_id AND id = chat);
END $$;

-- A period with the readers that the chat had at this time. Every join and every departure bounds someone's presence.
CREATE OR REPLACE FUNCTION _period_at(tenant_id text, chat text, moment timestamptz) RETURNS timestamptz
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp
RETURN (
    SELECT coalesce(max(bound), '-infinity') FROM (
        SELECT presence FROM participants WHERE tenant = tenant_id AND chat_id = chat
        UNION ALL SELECT presence FROM former_participants WHERE tenant = tenant_id AND chat_id = chat
        UNION ALL SELECT stranger_presence FROM chats WHERE tenant = tenant_id AND id = chat) people,
        unnest(presence) stay, unnest(ARRAY[lower(stay), upper(stay)]) bound
    WHERE bound <= moment);

-- Starts a new period of the chat, and returns it. It is later than the last one even if the clock has gone back.
CREATE OR REPLACE FUNCTION _start_period(tenant_id text, chat text) RETURNS timestamptz
LANGUAGE sql SET search_path = reticent, pg_temp
BEGIN ATOMIC
    UPDATE chats SET period = greatest(_now(), period + interval '1 microsecond') WHERE tenant = tenant_id AND id = chat RETURNING period;
END;

-- Adds and removes participants. Someone who comes back regains the periods in which they were present.
CREATE OR REPLACE FUNCTION _change_participants(tenant_id text, chat text, joining text[], leaving text[]) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    from_now tstzmultirange;
BEGIN
    PERFORM FROM chats WHERE tenant = tenant_id AND id = chat FOR NO KEY UPDATE;
    joining := ARRAY(
        SELECT DISTINCT person FROM unnest(joining) person
        WHERE NOT EXISTS (SELECT FROM participants WHERE (tenant, chat_id, user_id) = (tenant_id, chat, person)));
    IF joining = '{}' AND NOT EXISTS (SELECT FROM participants WHERE tenant = tenant_id AND chat_id = chat AND user_id = ANY (leaving)) THEN
        RETURN;
    END IF;
    from_now := multirange(tstzrange(_start_period(tenant_id, chat), NULL));
    WITH gone AS (DELETE FROM participants WHERE tenant = tenant_id AND chat_id = chat AND user_id = ANY (leaving) RETURNING *)
    INSERT INTO former_participants SELECT tenant, chat_id, user_id, presence - from_now FROM gone
    ON CONFLICT (tenant, chat_id, user_id) DO UPDATE SET presence = former_participants.presence + excluded.presence;
    WITH back AS (DELETE FROM former_participants WHERE tenant = tenant_id AND chat_id = chat AND user_id = ANY (joining) RETURNING *)
    INSERT INTO participants SELECT tenant_id, chat, person, coalesce(back.presence, '{}') + from_now
    FROM unnest(joining) person LEFT JOIN back ON back.user_id = person;
END $$;

CREATE OR REPLACE FUNCTION _set_strangers(tenant_id text, chat text, are_present boolean) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    from_now tstzmultirange;
BEGIN
    PERFORM FROM chats WHERE tenant = tenant_id AND id = chat AND strangers <> are_present FOR NO KEY UPDATE;
    IF FOUND THEN
        from_now := multirange(tstzrange(_start_period(tenant_id, chat), NULL));
        UPDATE chats SET strangers = are_present,
            stranger_presence = CASE WHEN are_present THEN stranger_presence + from_now ELSE stranger_presence - from_now - inherited_presence END,
            inherited_presence = '{}'
        WHERE tenant = tenant_id AND id = chat;
    END IF;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _current_period, _period_at');

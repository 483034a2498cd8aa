-- What the result cache needs to tell whether a cached result is still valid.

CREATE OR REPLACE FUNCTION _participants() RETURNS text LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _current_actor();
BEGIN
    RETURN (SELECT ARRAY(SELECT user_id FROM participants WHERE tenant = a.tenant AND chat_id = a.chat_id ORDER BY 1)::text || strangers
            FROM chats WHERE tenant = a.tenant AND id = a.chat_id);
END $$;

-- The digest changes with the room's participants, the spaces that it may read, and their sizes.
CREATE OR REPLACE FUNCTION _room(scope jsonb, OUT digest text, OUT is_alone boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
BEGIN
    is_alone := (_current_actor()).is_alone;
    SELECT md5(jsonb_build_array(_current_actor(), _participants(), readable, sum(entries), sum(length))::text)
    INTO digest FROM tallies WHERE space = ANY (readable);
END $$;
CALL _set_scope_owner('_room');

CALL _grant_to_scope('EXECUTE ON FUNCTION _participants');

-- Finds the messages of the proxy's responses. See continuing.py.

-- Those of these messages that the room may read. The session is read back only as far as the oldest of them.
CREATE OR REPLACE FUNCTION _messages_among(scope jsonb, session_name text, ids uuid[]) RETURNS SETOF _memory_result
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    oldest memories;
BEGIN
    SELECT * INTO oldest FROM memories WHERE id = ANY (ids) AND tenant = scope->>'tenant' ORDER BY valid_from LIMIT 1;
    RETURN QUERY SELECT * FROM _messages(scope, session_name, (
        SELECT count(*)::integer FROM memories WHERE thread = oldest.thread AND valid_from >= oldest.valid_from)) shown
    WHERE shown.id IN (SELECT unnest(ids));
END $$;
CALL _plan_by_index('_messages_among');

-- The ids of the messages that the proxy has just stored. Its refs change daily, so a repeat is at most a day old.
CREATE OR REPLACE FUNCTION _messages_by_ref(scope jsonb, session_name text, refs text[]) RETURNS TABLE (ref text, id uuid)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _actor_of(scope);
BEGIN
    RETURN QUERY SELECT m.ref, m.id FROM memories m
    WHERE m.thread = _thread(a.tenant, a.chat_id, a.user_id, session_name) AND m.valid_from > _now() - interval '48 hours'
      AND m.tenant = a.tenant AND m.ref = ANY (refs) ORDER BY m.arrived_at;
END $$;
CALL _plan_by_index('_messages_by_ref');

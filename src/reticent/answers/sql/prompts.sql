-- What a prompt needs beside its search hits: its settings, the recent past, and the messages around the hits.

CREATE OR REPLACE FUNCTION _version_in_use(tenant_id text, template text) RETURNS integer LANGUAGE sql STABLE
RETURN coalesce((SELECT version FROM pins WHERE tenant = tenant_id AND name = template),
                (SELECT max(version) FROM templates WHERE tenant = tenant_id AND name = template), 0);

-- A user's goal is private, so it is returned only when they are alone.
CREATE OR REPLACE FUNCTION _prompt_settings(
    scope jsonb, template text,
    OUT user_id text, OUT is_alone boolean, OUT has_memory boolean, OUT agent_name text, OUT agent_prompt text,
    OUT model text, OUT model_tier text, OUT chat_purpose text, OUT user_goal text, OUT template_version integer,
    OUT template_text text, OUT timezone text, OUT participant_ids text[], OUT participant_count integer, OUT has_strangers boolean)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
BEGIN
    PERFORM _enter(scope || '{"for_profile": true}');
    a := _current_actor();
    user_id := a.user_id;
    is_alone := a.is_alone;
    timezone := a.timezone;
    SELECT g.memory, coalesce(g.call_name, g.display_name), g.system_prompt, g.model, g.model_tier
    INTO has_memory, agent_name, agent_prompt, model, model_tier FROM agents g WHERE tenant = a.tenant AND id = a.agent_id;
    has_memory := coalesce(has_memory, true);
    model_tier := coalesce(model_tier, 'standard');
    SELECT purpose, strangers INTO chat_purpose, has_strangers FROM chats WHERE tenant = a.tenant AND id = a.chat_id;
    has_strangers := coalesce(has_strangers, false);
    SELECT coalesce((array_agg(p.user_id ORDER BY p.user_id))[:30], '{}'), count(*) INTO participant_ids, participant_count
    FROM participants p WHERE p.tenant = a.tenant AND p.chat_id = a.chat_id;
    user_goal := (SELECT goal FROM users WHERE tenant = a.tenant AND id = a.user_id AND a.is_alone);
    template_version := _version_in_use(a.tenant, template);
    template_text := (SELECT text FROM templates WHERE tenant = a.tenant AND name = template AND version = template_version);
END $$;
CALL _plan_by_index('_prompt_settings');

-- A session has a summary for each audience and each period of its chat. These are the latest five, oldest first.
CREATE OR REPLACE FUNCTION _last_summaries(thread_id bigint, f _filter) RETURNS SETOF memories LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM (
        SELECT * FROM (
            SELECT DISTINCT ON (space) * FROM memories m WHERE thread = thread_id AND kind = 'summary' AND _is_in_force(m, f)
            ORDER BY space, valid_from DESC, arrived_at DESC) of_each_space
        ORDER BY valid_from DESC, arrived_at DESC LIMIT 5) latest
    ORDER BY valid_from, arrived_at;
END;

-- Returns the current session's summaries (place 0), then the latest entries and, on request, other sessions (1 is the
-- newest). A session is returned as its summaries and the last messages after them.
CREATE OR REPLACE FUNCTION _recent(scope jsonb, session_name text, max_items integer, with_sessions boolean)
RETURNS TABLE (place bigint, memory _memory_result)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    a _actor := _current_actor();
    f _filter := _parse_filter('{}');
    own_thread bigint := _thread(a.tenant, a.chat_id, a.user_id, session_name);
    busy bigint[] := '{}';
    unit record;
    summaries memories[];
BEGIN
    IF session_name IS NOT NULL THEN
        RETURN QUERY SELECT 0::bigint, _to_result(m, f) FROM _last_summaries(own_thread, f) m;
    END IF;
    -- A chat may have a thousand spaces, so one row of each decides in which few to look for sessions.
    IF with_sessions THEN
        busy := ARRAY(
            SELECT space_id FROM unnest(readable) space_id, LATERAL (
                SELECT chat_id, user_id, arrived_at FROM memories WHERE space = space_id ORDER BY arrived_at DESC LIMIT 1) latest
            ORDER BY chat_id IS NOT DISTINCT FROM a.chat_id AND (chat_id IS NOT NULL OR user_id IS NOT DISTINCT FROM a.user_id) DESC,
                     arrived_at DESC LIMIT 12);
    END IF;
    FOR unit IN
        SELECT row_number() OVER (ORDER BY max(valid_from) DESC, max(arrived_at) DESC) AS place, thread, max(entry) AS entry
        FROM (
            SELECT entry, thread, valid_from, arrived_at FROM unnest(busy) space_id, LATERAL (
                SELECT m, m.* FROM memories m WHERE space = space_id ORDER BY arrived_at DESC LIMIT 1000) latest
            WHERE kind = 'message' AND (session_name IS NULL OR thread <> own_thread) AND _is_in_force(m, f)
              AND chat_id IS NOT DISTINCT FROM a.chat_id AND (chat_id IS NOT NULL OR user_id IS NOT DISTINCT FROM a.user_id)
            UNION ALL
            SELECT latest.* FROM unnest(readable) space_id, LATERAL (
                SELECT entry, NULL::bigint, valid_from, arrived_at FROM memories m
                WHERE space = space_id AND kind = 'note' AND type = 'entry' AND _is_in_force(m, f)
                  AND chat_id IS NOT DISTINCT FROM a.chat_id AND (chat_id IS NOT NULL OR user_id IS NOT DISTINCT FROM a.user_id)
                ORDER BY valid_from DESC, arrived_at DESC LIMIT max_items) latest
        ) own
        GROUP BY thread, CASE WHEN thread IS NULL THEN entry END ORDER BY 1 LIMIT max_items
    LOOP
        IF unit.thread IS NULL THEN
            RETURN QUERY SELECT unit.place, _to_result(m, f) FROM memories m WHERE entry = unit.entry;
            CONTINUE;
        END IF;
        summaries := ARRAY(SELECT m FROM _last_summaries(unit.thread, f) m);
        RETURN QUERY SELECT unit.place, _to_result(m, f) FROM unnest(summaries) m;
        RETURN QUERY SELECT unit.place, _to_result(last.m, f) FROM (
            SELECT m FROM memories m
            WHERE thread = unit.thread AND kind = 'message' AND role IN ('user', 'assistant') AND _is_in_force(m, f)
              AND valid_from > coalesce((summaries[cardinality(summaries)]).valid_from, '-infinity')
            ORDER BY valid_from DESC, arrived_at DESC LIMIT 30) last
        ORDER BY (last.m).valid_from, (last.m).arrived_at;
    END LOOP;
END $$;
CALL _set_scope_owner('_recent');

-- For each id, the message before it (side -1), after it (1) or the memory itself (0), if the filters admit that. For each
-- of `to_order`, only when it was stored.
CREATE OR REPLACE FUNCTION _surroundings(scope jsonb, filters jsonb, ids uuid[], sides integer[], to_order uuid[])
RETURNS TABLE (anchor uuid, side integer, stored_at timestamptz, memory _memory_result)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
BEGIN
    PERFORM _enter(scope);
    f := _parse_filter(filters);
    RETURN QUERY
    SELECT wanted.id, wanted.side, (near.m).arrived_at, _to_result(near.m, f) FROM unnest(ids, sides) wanted (id, side), LATERAL (
        SELECT m AS itself, m.thread, m.valid_from, m.arrived_at FROM memories m
        WHERE (m.id = wanted.id OR m.forked_from = wanted.id) AND _is_in_force(m, f) LIMIT 1
    ) middle, LATERAL (
        SELECT middle.itself AS m WHERE wanted.side = 0
        UNION ALL
        (SELECT m FROM memories m
         WHERE wanted.side = -1 AND thread = middle.thread AND (valid_from, arrived_at) < (middle.valid_from, middle.arrived_at)
           AND kind = 'message' AND role IN ('user', 'assistant') AND tool_calls IS NULL AND _is_in_force(m, f)
         ORDER BY valid_from DESC, arrived_at DESC LIMIT 1)
        UNION ALL
        (SELECT m FROM memories m
         WHERE wanted.side = 1 AND thread = middle.thread AND (valid_from, arrived_at) > (middle.valid_from, middle.arrived_at)
           AND kind = 'message' AND role IN ('user', 'assistant') AND tool_calls IS NULL AND _is_in_force(m, f)
         ORDER BY valid_from, arrived_at LIMIT 1)
    ) near
    WHERE _matches(near.m, f);
    RETURN QUERY
    SELECT wanted, NULL::integer, stored.arrived_at, NULL::_memory_result
    FROM unnest(to_order) wanted, LATERAL (SELECT arrived_at FROM memories WHERE id = wanted LIMIT 1) stored;
END $$;
CALL _set_scope_owner('_surroundings');

-- Whether the scope's session has messages that its room may not read, such as those from before someone joined.
CREATE OR REPLACE FUNCTION _withholds_messages(scope jsonb, session_name text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope || '{"projects": "*", "chats": "*"}');
    a _actor := _current_actor();
BEGIN
    RETURN EXISTS (
        SELECT FROM memories
        WHERE thread = _thread(a.tenant, a.chat_id, a.user_id, session_name) AND tenant = a.tenant AND kind = 'message'
          AND replaced_at IS NULL AND hidden_from > _now() AND space <> ALL (readable)
          AND (agent_id <> a.agent_id) IS NOT TRUE AND (branch IS NULL OR branch = a.branch));
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _last_summaries');

-- Requests made in conversation: what they refer to, what was done about them, and changes of audience.

-- Whether the scope's agent follows requests, and a person's last one in this room with the number of messages that
-- they have written since. Asking for the profile does not count as one. `is_elsewhere` says that it was a message of another session.
-- With `texts`, only messages that have one of them count.
CREATE OR REPLACE FUNCTION _request_state(
    scope jsonb, person text, session_name text, message_id uuid, texts text[],
    OUT now timestamptz, OUT is_on boolean, OUT last_id uuid, OUT last_acts jsonb, OUT last_at timestamptz, OUT messages_since integer,
    OUT is_elsewhere boolean)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
    last followed_requests;
BEGIN
    PERFORM _enter(scope || '{"for_profile": true}');
    a := _current_actor();
    person := coalesce(_user_named(a.tenant, person), a.user_id);
    now := _now();
    is_on := coalesce((SELECT follow_requests FROM agents WHERE tenant = a.tenant AND id = a.agent_id), true);
    SELECT * INTO last FROM followed_requests r
    WHERE tenant = a.tenant AND user_id = person AND chat_id IS NOT DISTINCT FROM a.chat_id AND at > _now() - interval '720 hours'
      AND acts @? '$[*] ? (@.outcome.kind != "show_profile")'
      AND (texts IS NULL OR (SELECT bool_or(m.text = ANY (texts)) FROM memories m WHERE (m.tenant, m.id) = (r.tenant, r.id)) IS NOT FALSE)
    ORDER BY at DESC LIMIT 1;
    SELECT last.id, last.acts, last.at, count(*) INTO last_id, last_acts, last_at, messages_since FROM memories
    WHERE thread IN (last.thread, _thread(a.tenant, a.chat_id, person, session_name)) AND arrived_at > last.at
      AND tenant = a.tenant AND user_id = person AND role = 'user' AND replaced_at IS NULL AND id IS DISTINCT FROM message_id
      AND (texts IS NULL OR text = ANY (texts));
    is_elsewhere := EXISTS (SELECT FROM memories WHERE id = last.id AND tenant = a.tenant AND thread <> _thread(a.tenant, a.chat_id, person, session_name));
END $$;
CALL _plan_by_index('_request_state');

-- The turns before a message, or the session's latest, oldest first. The person's own are included even if the room
-- may not hear them. The list starts after the last one that they forgot or that asked to forget, so that "forget that" never reaches further
-- back when it is said twice.
CREATE OR REPLACE FUNCTION _turns_before(scope jsonb, person text, session_name text, message_id uuid, most integer)
RETURNS TABLE (id uuid, text text, is_own boolean) LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    a _actor := _current_actor();
    said memories := (SELECT m FROM memories m WHERE m.id = message_id AND m.tenant = a.tenant AND m.replaced_at IS NULL);
BEGIN
    person := coalesce(_user_named(a.tenant, person), a.user_id);
    RETURN QUERY
    SELECT turn.id, turn.text, turn.is_own FROM (
        SELECT latest.*, bool_or(latest.is_hidden AND latest.is_own) OVER (ORDER BY valid_from DESC, arrived_at DESC) AS is_cut_off FROM (
            SELECT m.id, m.text, m.valid_from, m.arrived_at, m.hidden_from <= _now() OR EXISTS (
                    SELECT FROM followed_requests r WHERE (r.tenant, r.id) = (m.tenant, m.id)
                      AND acts @? '$[*].outcome ? (@.kind == "forget")') AS is_hidden,
                -- A transcript may hold several people's messages under one user.
                (m.role = 'user' AND m.user_id = person AND (a.chat_id IS NOT NULL OR (m.speaker <> said.speaker) IS NOT TRUE)) IS TRUE AS is_own
            FROM memories m
            WHERE m.thread = _thread(a.tenant, a.chat_id, person, session_name) AND m.kind = 'message' AND m.role IN ('user', 'assistant')
              AND (m.valid_from, m.arrived_at) < (coalesce(said.valid_from, 'infinity'), coalesce(said.arrived_at, 'infinity'))
              AND m.replaced_at IS NULL AND m.forked_from IS NULL AND _is_within_bindings(m, a) AND (m.agent_id <> a.agent_id) IS NOT TRUE
              AND (m.branch IS NULL OR m.branch = a.branch) AND (m.user_id = person OR m.space = ANY (readable))
            ORDER BY m.valid_from DESC, m.arrived_at DESC LIMIT most) latest) turn
    WHERE NOT is_hidden AND NOT is_cut_off ORDER BY valid_from, arrived_at;
END $$;
CALL _plan_by_index('_turns_before');

CREATE OR REPLACE FUNCTION _record_requests(scope jsonb, session_name text, message_id uuid, new_acts jsonb, new_limits text, due timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _actor_of(scope);
BEGIN
    DELETE FROM followed_requests r WHERE tenant = a.tenant AND user_id = a.user_id AND at < _now() - interval '720 hours'
      AND (due_at IS NULL OR NOT EXISTS (SELECT FROM memories m WHERE (m.tenant, m.id) = (r.tenant, r.id)));
    INSERT INTO followed_requests
    SELECT tenant, coalesce(message_id, gen_random_uuid()), id, a.chat_id, _thread(tenant, a.chat_id, id, session_name), clock_timestamp(), new_acts, new_limits, due
    FROM users WHERE tenant = a.tenant AND id = a.user_id;
END $$;

CREATE OR REPLACE FUNCTION _has_limiting_request(thread_id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    RETURN EXISTS (SELECT FROM followed_requests WHERE thread = thread_id AND limits IS NOT NULL AND at > _now() - interval '1 hour');
END $$;
CALL _plan_by_index('_has_limiting_request');

-- Applies its user's requests of the last hour to a new message. The reply to a request has that request's audience and
-- lifetime, and what was announced as a secret has its audience.
CREATE OR REPLACE FUNCTION _under_earlier_requests(m memories) RETURNS memories
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    request followed_requests;
    said_since integer;
BEGIN
    FOR request IN SELECT * FROM followed_requests
        WHERE thread = m.thread AND limits IS NOT NULL AND at > _now() - interval '1 hour' AND tenant = m.tenant AND user_id = m.user_id
    LOOP
        said_since := (m.role = 'user')::integer + (
            SELECT count(*) FROM memories
            WHERE thread = m.thread AND arrived_at > request.at AND user_id = m.user_id AND role = 'user' AND replaced_at IS NULL);
        IF said_since = 0 AND m.role = 'assistant' AND (request.id = ANY (m.tied_to)) IS NOT TRUE THEN
            m.tied_to := m.tied_to || ARRAY(SELECT id FROM memories WHERE id = request.id AND tenant = m.tenant AND replaced_at IS NULL);
        ELSIF request.limits = 'conversation' OR request.limits = 'next' AND said_since = 1 THEN
            m.source_spaces := m.source_spaces || ARRAY(
                SELECT unnest(s.requires || coalesce(s.base, s.id)) FROM memories said JOIN spaces s ON s.id = said.space
                WHERE said.id = request.id AND said.tenant = m.tenant AND said.replaced_at IS NULL);
        END IF;
    END LOOP;
    RETURN m;
END $$;
CALL _plan_by_index('_under_earlier_requests');

-- The chat's other participants, with what each may be called. With `names`, also the users elsewhere who have one of
-- them as their id or alias, if the actor may name them in an audience.
CREATE OR REPLACE FUNCTION _people_known(scope jsonb, names text[])
RETURNS TABLE (id text, is_present boolean, is_staff boolean, called text[], groups text[])
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
    present text[];
BEGIN
    PERFORM _enter(scope);
    a := _current_actor();
    present := ARRAY(SELECT user_id FROM participants WHERE tenant = a.tenant AND chat_id = a.chat_id);
    RETURN QUERY
    SELECT u.id, u.id = ANY (present), u.role <> 'client',
        ARRAY(SELECT name FROM unnest(_id_and_aliases(a.tenant, u.id)) name WHERE NOT _is_opaque(name) OR name = ANY (names)
              UNION SELECT lower(speaker) FROM (
                  SELECT speaker FROM memories WHERE tenant = a.tenant AND user_id = u.id AND role = 'user' AND chat_id = a.chat_id
                    AND speaker <> u.id AND erased_at IS NULL LIMIT 200) used),
        ARRAY(SELECT group_id FROM group_members WHERE tenant = a.tenant AND user_id = u.id)
    FROM users u
    WHERE u.tenant = a.tenant AND u.id <> a.user_id AND (u.id = ANY (present) OR (
        lower(u.id) = ANY (names) OR u.id IN (SELECT user_id FROM aliases WHERE tenant = a.tenant AND lower(alias) = ANY (names))
    ) AND (a.role <> 'client' OR EXISTS (
        SELECT FROM participants own JOIN participants other USING (tenant, chat_id)
        WHERE tenant = a.tenant AND own.user_id = a.user_id AND other.user_id = u.id)));
END $$;

-- The latest version of a memory of the scope's user, and a scope that can read it: the room's, or else the user's alone.
CREATE OR REPLACE FUNCTION _own_memory(INOUT scope jsonb, memory_id uuid, OUT m memories) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _enter_to_change(scope);
    m := (SELECT v FROM memories v WHERE v.id = memory_id AND v.replaced_at IS NULL AND v.hidden_from > _now()
            AND _is_within_bindings(v, _current_actor()) AND v.user_id = (_current_actor()).user_id);
    IF m.id IS NULL THEN
        PERFORM _no_such_memory(memory_id::text);
    ELSIF m.space <> ALL (_readable()) THEN
        scope := scope - 'chat';
    END IF;
END $$;

-- Those of the people whom the memory's visibility admits.
CREATE OR REPLACE FUNCTION _admitted_among(m memories, people text[]) RETURNS text[] LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT person FROM unnest(people) person WHERE CASE WHEN m.visibility = 'chat' THEN EXISTS (
        SELECT FROM participants p JOIN chats c ON (c.tenant, c.id) = (p.tenant, p.chat_id)
        WHERE (p.tenant, p.chat_id, p.user_id) = (m.tenant, m.chat_id, person) AND (c.history = 'shared' OR p.presence @> m.period))
    ELSE m.space = ANY (_spaces_readable_by(m.tenant, person)) END);

-- Limits one of the user's memories to them and these people. It also keeps its old limits, in `source_spaces`, so no
-- one gains it, now or after leaving the chat. Returns the version that it had, or null if it was private already.
CREATE OR REPLACE FUNCTION _confide(scope jsonb, memory_id uuid, people text[]) RETURNS integer
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    own record := _own_memory(scope, memory_id);
    m memories := own.m;
BEGIN
    IF m.visibility = 'private' THEN
        RETURN NULL;
    END IF;
    people := _admitted_among(m, people);
    PERFORM _tie_replies_to(m.tenant, ARRAY[m.id]);
    PERFORM _revise(own.scope, m.id, CASE WHEN people = '{}' THEN '{"visibility": "private"}' ELSE jsonb_build_object(
        'audience', jsonb_build_object('users', people),
        'source_spaces', m.source_spaces || (SELECT coalesce(base, id) FROM spaces WHERE id = m.space)) END);
    RETURN m.version;
END $$;

-- Adds an audience, whose users are pseudonyms, to the readers of one of the user's memories. Returns the version that
-- it had, or null if it was public already.
CREATE OR REPLACE FUNCTION _share(scope jsonb, memory_id uuid, added jsonb) RETURNS integer
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    own record := _own_memory(scope, memory_id);
    m memories := own.m;
    readers text[] := ARRAY(
        SELECT user_id FROM participants WHERE tenant = m.tenant AND chat_id = m.chat_id AND m.visibility = 'chat' AND user_id <> m.user_id
        UNION SELECT jsonb_array_elements_text(m.audience->'users'));
BEGIN
    IF m.visibility = 'public' THEN
        RETURN NULL;
    END IF;
    IF m.source_spaces <> '{}' THEN
        readers := ARRAY(SELECT person FROM unnest(readers) person WHERE m.space = ANY (_spaces_readable_by(m.tenant, person)));
    END IF;
    PERFORM _revise(own.scope, m.id, jsonb_build_object('audience', jsonb_build_object(
        'users', CASE WHEN m.visibility = 'chat' THEN _admitted_among(m, readers) ELSE readers END
            || ARRAY(SELECT id FROM pseudonyms WHERE tenant = m.tenant AND kind = 'user' AND added->'users' ? pseudonym),
        'groups', coalesce(m.audience->'groups', '[]') || (added->'groups'),
        'staff', m.visibility = 'team' OR m.audience->'staff' = 'true' OR added->'staff' = 'true')));
    RETURN m.version;
END $$;

-- Undoes `_confide` or `_share`, unless the memory was changed again since.
CREATE OR REPLACE FUNCTION _restore_audience(scope jsonb, memory_id uuid, earlier_version integer) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    own record := _own_memory(scope, memory_id);
BEGIN
    IF (own.m).version <> earlier_version + 1 THEN
        PERFORM _fail('Conflict', 'The memory has changed since the request. Revise it to change its audience.');
    END IF;
    PERFORM _revert(own.scope, memory_id, earlier_version);
END $$;

-- Has these texts of the user classified again, which brings back the profile entries that were removed from them.
CREATE OR REPLACE FUNCTION _reset_profile_spans(scope jsonb, ids uuid[]) RETURNS void LANGUAGE sql SET search_path = reticent, pg_temp
BEGIN ATOMIC
    UPDATE memories m SET profile_spans = NULL FROM _actor_of(scope) a
    WHERE m.id = ANY (ids) AND m.user_id = a.user_id AND _is_within_bindings(m, ROW(a.*)::_actor);
END;

-- The latest versions of the messages that the scope has just written, in order, even if a request has hidden them.
CREATE OR REPLACE FUNCTION _after_requests(scope jsonb, ids uuid[]) RETURNS SETOF _memory_result
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _enter(scope);
    RETURN QUERY SELECT * FROM _read_written(ARRAY(
        SELECT m.entry FROM unnest(ids) WITH ORDINALITY wanted (id, place) JOIN memories m USING (id)
        WHERE m.tenant = scope->>'tenant' AND m.replaced_at IS NULL AND m.erased_at IS NULL ORDER BY place), _parse_filter('{}'));
END $$;
CALL _plan_by_index('_after_requests');

-- Those of the texts that were said in the session and are forgotten. Only what the room could read, or its user wrote,
-- is compared, so that no one can test guesses at the rest.
CREATE OR REPLACE FUNCTION _forgotten_among(scope jsonb, session_name text, texts text[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    a _actor := _current_actor();
BEGIN
    RETURN QUERY
    SELECT m.text FROM memories m
    WHERE thread = _thread(a.tenant, a.chat_id, a.user_id, session_name) AND kind = 'message' AND m.text = ANY (texts)
      AND _is_within_bindings(m, a) AND (space = ANY (readable) OR user_id = a.user_id)
    GROUP BY m.text HAVING bool_and(hidden_from = '-infinity');
END $$;
CALL _plan_by_index('_forgotten_among');

-- The user's last message in the session whose ref does not start so, whether or not it is forgotten.
CREATE OR REPLACE FUNCTION _last_other_message(scope jsonb, session_name text, ref_start text) RETURNS uuid
LANGUAGE sql STABLE SET search_path = reticent, pg_temp
RETURN (
    SELECT m.id FROM _actor_of(scope) a JOIN memories m ON m.thread = _thread(a.tenant, a.chat_id, a.user_id, session_name)
    WHERE m.tenant = a.tenant AND m.user_id = a.user_id AND m.role = 'user' AND starts_with(m.ref, ref_start) IS NOT TRUE
    ORDER BY m.valid_from DESC, m.arrived_at DESC LIMIT 1);

CALL _grant_to_scope('EXECUTE ON FUNCTION _has_limiting_request, _under_earlier_requests');

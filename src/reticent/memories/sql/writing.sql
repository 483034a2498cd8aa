-- Writes notes and messages. `_write` runs as the restricted role, so row-level security checks every insert.

-- The fields that a writer may set. The others come from the scope.
CREATE TYPE _draft AS (
    kind text, text text, type text, visibility text, tags text[], metadata jsonb, source text,
    confidence double precision, valid_from timestamptz, valid_until timestamptz, expires_at timestamptz,
    derived_from uuid[], tied_to uuid[], "user" text, session text, ref text, speaker text, role text,
    tool_calls jsonb, tool_call_id text, key text, supersedes uuid[], status text, rationale text, options text[],
    stated_from timestamptz,  -- set by _correct_fast_clock
    document text, audience jsonb, pinned boolean, profile_spans jsonb, is_imported boolean,
    follows text  -- whether its requests are followed: 'always', 'never' or as the 'agent' is set
);

-- Creates these users and this agent if they do not exist yet.
CREATE OR REPLACE FUNCTION _create_missing_actors(tenant_id text, user_ids text[], agent_id text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    INSERT INTO users (tenant, id)
    SELECT DISTINCT tenant_id, _user_named(tenant_id, named) FROM (SELECT DISTINCT unnest(user_ids)) given (named)
    WHERE named IS NOT NULL ORDER BY 2
    ON CONFLICT DO NOTHING;
    INSERT INTO agents (tenant, id) SELECT tenant_id, agent_id WHERE agent_id IS NOT NULL ON CONFLICT DO NOTHING;
END $$;

-- Fails if the agent has more memories than its quota. Call it after writing. It locks the agent's row, so that
-- concurrent writers are counted one after another.
CREATE OR REPLACE FUNCTION _check_quota(tenant_id text, agent text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    agent_quota bigint;
    agent_spaces bigint[];
BEGIN
    SELECT quota INTO agent_quota FROM agents WHERE tenant = tenant_id AND id = agent AND quota IS NOT NULL FOR NO KEY UPDATE;
    IF agent_quota IS NULL THEN
        RETURN;
    END IF;
    agent_spaces := ARRAY(SELECT unnest(ARRAY[id, -id]) FROM spaces WHERE tenant = tenant_id AND agent_id = agent);
    -- The cached counts in `tallies` include earlier versions, so they are only a quick upper bound.
    IF (SELECT sum(entries) FROM tallies WHERE space = ANY (agent_spaces)) > agent_quota AND (
        SELECT count(*) FROM memories WHERE space = ANY (agent_spaces) AND replaced_at IS NULL AND hidden_from > _now()
          AND (kind <> 'chunk' OR valid_until IS NULL)) > agent_quota THEN
        PERFORM _fail('LimitExceeded', 'The agent %L would pass its quota of %s memories, so nothing was stored. Forget some, or raise the agent''s quota.',
            agent, agent_quota::text);
    END IF;
END $$;

-- Whether any user of the tenant has private messages in a session with this name.
CREATE OR REPLACE FUNCTION _is_private_session(name text) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp
RETURN EXISTS (
    SELECT FROM memories WHERE session = name AND tenant = (_current_actor()).tenant AND visibility = 'private' AND role = 'user');

-- Builds a memory's first version from a draft, with defaults from the scope, and validates it.
CREATE OR REPLACE FUNCTION _build_memory(d _draft, a _actor) RETURNS memories LANGUAGE plpgsql AS $$
DECLARE
    m memories := jsonb_populate_record(NULL::memories, to_jsonb(d));
    missing uuid;
BEGIN
    m.entry := nextval('entry_numbers');
    m.id := gen_random_uuid();
    m.version := 1;
    m.is_cold := false;
    m.tenant := a.tenant;
    m.agent_id := a.agent_id;
    m.project_id := a.project_id;
    m.chat_id := a.chat_id;
    m.branch := a.branch;
    m.user_id := coalesce(_user_named(a.tenant, d.user), a.user_id);
    m.valid_from := coalesce(d.valid_from, _now());
    m.stated_until := d.valid_until;
    m.recorded_at := _now();
    m.arrived_at := clock_timestamp();
    m.confidence := coalesce(d.confidence, 0.95);
    m.tags := coalesce(d.tags, '{}');
    m.metadata := coalesce(d.metadata, '{}');
    IF d.type = 'decision' OR num_nonnulls(d.status, d.rationale, d.options) > 0 THEN
        m.type := coalesce(d.type, 'decision');
        m.status := coalesce(d.status, 'accepted');
    END IF;
    m.derived_from := coalesce(d.derived_from, '{}');

    IF d.kind = 'message' THEN
        m.thread := _thread(a.tenant, a.chat_id, m.user_id, d.session);
        IF m.user_id IS NULL AND d.role IN ('assistant', 'tool') THEN
            SELECT user_id INTO m.user_id FROM memories
            WHERE thread = m.thread AND role = 'user' AND valid_from <= m.valid_from
            ORDER BY valid_from DESC, arrived_at DESC LIMIT 1;
            -- Without a user the reply would be a team memory, though it may answer a private question.
            -- Guessing the user could show it to the wrong one.
            IF NOT FOUND AND a.chat_id IS NULL AND _is_private_session(d.session) THEN
                PERFORM _fail('InvalidInput', 'This reply names no user, and users have sessions called %L. Name the user who was answered, or use another session.', d.session);
            END IF;
        END IF;
        IF d.role = 'assistant' AND d.derived_from IS NOT NULL THEN
            m.tied_to := coalesce(d.tied_to, _question_of(m));
        END IF;
        m.speaker := coalesce(d.speaker, CASE WHEN d.role = 'user' THEN m.user_id END);
        IF m.source IS NULL AND _has_limiting_request(m.thread) THEN
            m := _under_earlier_requests(m);
        END IF;
    END IF;

    m.visibility := coalesce(d.visibility, CASE WHEN d.audience IS NOT NULL THEN 'shared' WHEN a.chat_id IS NOT NULL THEN 'chat'
        WHEN m.user_id IS NOT NULL THEN 'private' ELSE 'team' END);
    IF d.audience IS NOT NULL OR m.visibility = 'shared' THEN
        m.audience := _checked_audience(d.audience, NULL);
        PERFORM _check_audience_fits(m);
    END IF;
    IF m.visibility = 'chat' AND a.chat_id IS NULL THEN
        PERFORM _fail('InvalidInput', 'A chat memory needs a chat. Name one in the scope, or choose another visibility.');
    ELSIF m.visibility = 'private' AND m.user_id IS NULL THEN
        PERFORM _fail('InvalidInput', 'A private memory needs a user. Name one in the scope, or choose another visibility.');
    ELSIF m.valid_until <= m.valid_from THEN
        PERFORM _fail('InvalidInput', 'valid_until must be later than valid_from, which is now unless you give it.');
    END IF;

    IF m.derived_from <> '{}' THEN
        SELECT source_id INTO missing FROM unnest(m.derived_from) source_id
        WHERE NOT EXISTS (SELECT FROM memories WHERE id = source_id AND replaced_at IS NULL) LIMIT 1;
        IF FOUND THEN
            PERFORM _no_such_memory(missing::text);
        END IF;
    END IF;
    IF d.ref IS NOT NULL OR d.is_imported THEN
        m := _as_rewritten(m, is_dated => d.valid_from IS NOT NULL);
    END IF;
    m.fingerprint := _fingerprint(m);
    m.line := _line(m);
    m.pinned := coalesce(d.pinned, false);
    -- A note takes over the pin of the one that it succeeds. Otherwise the fact would drop out of every prompt.
    IF d.pinned IS NULL AND m.key IS NOT NULL THEN
        m.pinned := EXISTS (SELECT FROM memories o WHERE o.line = m.line AND o.pinned AND o.hidden_from > _now() AND _is_in_force(o, NULL));
    END IF;
    RETURN m;
END $$;

-- The existing memory that this one duplicates, or null. Only memories that the scope may read, or that the same author
-- wrote, are considered.
CREATE OR REPLACE FUNCTION _find_duplicate(m memories, d _draft) RETURNS memories
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    old memories;
BEGIN
    SELECT * INTO old FROM memories o
    WHERE o.fingerprint = m.fingerprint AND _is_within_bindings(o, _current_actor()) AND o.branch IS NOT DISTINCT FROM m.branch
      AND (o.tenant, o.kind, o.chat_id, o.ref) IS NOT DISTINCT FROM (m.tenant, m.kind, m.chat_id, m.ref)
      AND (o.space = ANY (_readable()) AND o.hidden_from > _now()
           OR (o.user_id, o.agent_id) IS NOT DISTINCT FROM (m.user_id, m.agent_id)
              AND (o.user_id IS NOT NULL OR o.space = ANY (_readable())
                   -- A service's repeat must not be stored again for a newcomer, or for the same audience.
                   OR o.visibility IN ('chat', 'shared') AND (o.visibility, o.audience, o.tags) IS NOT DISTINCT FROM (m.visibility, m.audience, m.tags)))
      AND CASE WHEN m.kind = 'message' THEN
            -- Forgotten messages count too. Otherwise a platform's redelivery would store them again.
            o.replaced_at IS NULL AND (m.chat_id IS NOT NULL OR (o.user_id, o.session) IS NOT DISTINCT FROM (m.user_id, m.session))
          ELSE
            o.hidden_from > _now()
            AND (o.user_id, o.agent_id, o.project_id, o.visibility, o.audience, o.text, o.type, o.key, o.metadata)
                IS NOT DISTINCT FROM (m.user_id, m.agent_id, m.project_id, m.visibility, m.audience, m.text, m.type, m.key, m.metadata)
            -- A note that is said again in front of a newcomer is new to them.
            AND (m.visibility <> 'chat' OR o.period = m.period OR o.space = ANY (_readable()))
            AND o.tags @> m.tags AND o.tags <@ m.tags
            AND o.derived_from @> m.derived_from AND o.derived_from <@ m.derived_from
            AND (o.status, o.rationale, o.options) IS NOT DISTINCT FROM (m.status, m.rationale, m.options)
            AND (d.valid_until IS NULL OR o.stated_until = d.valid_until)
            -- A dated note also matches a superseded one, so that loading a history twice revives nothing.
            AND CASE WHEN d.valid_from IS NULL THEN o.valid_from <= greatest(_now(), o.recorded_at) AND coalesce(o.valid_until > greatest(_now(), o.recorded_at), true)
                ELSE o.valid_from = d.valid_from AND o.valid_until IS DISTINCT FROM o.valid_from
                    AND (d.valid_until IS NOT NULL OR coalesce(o.stated_until > _now(), true)) END
            AND (d.expires_at IS NULL OR o.expires_at = d.expires_at)
          END
    ORDER BY o.arrived_at LIMIT 1;
    RETURN old;
END $$;

-- Holds a memory (see `_hold`), or fails if the scope may not change it. Returns its latest version. In a branch that
-- has a copy of the memory, that is the copy's.
CREATE OR REPLACE FUNCTION _authorize_change(memory_id uuid, f _filter) RETURNS memories LANGUAGE plpgsql AS $$
DECLARE
    own_id uuid := coalesce((SELECT id FROM _versions(memory_id, f) WHERE forked_from IS NOT NULL LIMIT 1),
                            (SELECT id FROM _versions(memory_id, f) LIMIT 1));
    latest memories;
BEGIN
    IF own_id IS NULL THEN
        PERFORM _no_such_memory(memory_id::text);
    END IF;
    PERFORM _lock_keys(tenant, ARRAY[key]) FROM memories WHERE id = own_id AND replaced_at IS NULL;
    IF NOT _hold(own_id, to_change => true) THEN
        PERFORM _no_such_memory(memory_id::text) WHERE NOT EXISTS (SELECT FROM memories WHERE id = own_id);
        PERFORM _fail('Forbidden', 'Only its user may change this memory, or staff if it is a team or public one. Use a scope with one of them.');
    END IF;
    SELECT * INTO latest FROM memories WHERE id = own_id AND replaced_at IS NULL;
    IF f.branch IS NOT NULL AND latest.project_id IS DISTINCT FROM f.project_id THEN
        PERFORM _fail('InvalidInput', 'A branch changes only its own project, and this memory is not in it. Use a scope with no branch.');
    END IF;
    RETURN latest;
END $$;

-- Assigns the version its space and expiry, and fails if the scope may not write there.
CREATE OR REPLACE FUNCTION _assign_space(m memories) RETURNS memories LANGUAGE plpgsql AS $$
DECLARE
    refusal text;
BEGIN
    IF m.visibility = 'chat' AND m.period IS NULL THEN
        m.period := _current_period(m.tenant, m.chat_id);
    END IF;
    SELECT * INTO m.space, m.hidden_from, m.lapses_at FROM _placement(m);
    refusal := _write_refusal(m);
    IF refusal IS NOT NULL THEN
        PERFORM _fail('Forbidden', '%s', refusal);
    END IF;
    RETURN m;
END $$;

-- Inserts a version that has its space, records the event, and ends the versions that it succeeds. `from_now` means
-- that the writer gave no valid_from.
CREATE OR REPLACE FUNCTION _store(m memories, from_now boolean, change text, previous bigint, f _filter) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    has_peers boolean := m.key IS NOT NULL OR m.version > 1;
BEGIN
    IF has_peers THEN
        m.recorded_at := _next_recorded_at(m, f);
        m.valid_from := CASE WHEN from_now THEN m.recorded_at ELSE m.valid_from END;
        PERFORM _replace(m.id);
    END IF;
    m.pinned := coalesce(m.pinned, false);
    INSERT INTO memories VALUES (m.*);
    IF change IS NOT NULL THEN
        PERFORM _record_event(change, m, previous, m.recorded_at);
    END IF;
    IF has_peers THEN
        PERFORM _insert_in_timeline(m.entry, f, m.recorded_at);
    END IF;
END $$;

-- Turns `m` into the version that follows `latest`. A branch's first change of a memory creates a copy with its own id.
CREATE OR REPLACE FUNCTION _next_version(m memories, latest memories, f _filter) RETURNS memories LANGUAGE plpgsql AS $$
BEGIN
    m.entry := nextval('entry_numbers');
    m.id := latest.id;
    m.forked_from := latest.forked_from;
    IF latest.branch IS DISTINCT FROM f.branch THEN
        m.id := gen_random_uuid();
        m.forked_from := latest.id;
    END IF;
    m.branch := f.branch;
    m.version := latest.version + 1;
    m.recorded_at := _now();
    m.valid_until := m.stated_until;
    m.endings := NULL;
    m.replaced_at := NULL;
    m.lapses_at := NULL;
    m.is_cold := false;
    m.fingerprint := _fingerprint(m);
    m.line := _line(m);
    RETURN _assign_space(m);
END $$;

-- Builds the next version of the message `old` from `m`, which has the same ref. It keeps its position in the session.
CREATE OR REPLACE FUNCTION _edit_message(old memories, m memories, f _filter) RETURNS memories LANGUAGE plpgsql AS $$
DECLARE
    edited memories;
BEGIN
    IF old.user_id IS DISTINCT FROM m.user_id THEN
        PERFORM _fail('Forbidden', 'The ref %L is that of another user''s message, which only they may change. Use a new ref.', m.ref);
    ELSIF m.derived_from <> '{}' AND m.derived_from && _with_descendants(old.tenant, ARRAY[old.id]) THEN
        PERFORM _fail('InvalidInput', 'A message cannot be derived from itself, or from what was derived from it. Take those out of derived_from.');
    END IF;
    -- A service may edit the messages that it writes for users, so the message is held whatever `_hold` returns.
    PERFORM _hold(old.id, to_change => true);
    PERFORM set_config('reticent.held', ARRAY[old.id]::text, true);
    SELECT * INTO old FROM memories WHERE id = old.id AND replaced_at IS NULL;
    edited := old;
    edited.text := m.text;
    edited.profile_spans := m.profile_spans;
    edited.agent_id := m.agent_id;
    edited.project_id := m.project_id;
    edited.metadata := CASE WHEN m.metadata = '{}' THEN old.metadata ELSE m.metadata END;
    edited.tool_calls := coalesce(m.tool_calls, old.tool_calls);
    edited.derived_from := ARRAY(SELECT DISTINCT unnest(old.derived_from || m.derived_from));
    RETURN _next_version(edited, old, f);
END $$;

-- Fails if a message is sent again with an audience or tags that it never had. The stored message would keep its own,
-- and the caller would believe that it had changed.
CREATE OR REPLACE FUNCTION _check_same_audience(old memories, m memories, d _draft) RETURNS void
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM memories v WHERE v.id = old.id AND v.tenant = old.tenant AND v.tags @> m.tags
          AND (num_nonnulls(d.visibility, d.audience) = 0 OR (v.visibility, v.audience) IS NOT DISTINCT FROM (m.visibility, m.audience))) THEN
        PERFORM _fail('Conflict', 'The message with the ref %L is stored with another audience or other tags. Revise it to change them, or use a new ref.', m.ref);
    END IF;
END $$;

-- Restarts the time to live of these sessions, which moves the expiry of all their messages.
CREATE OR REPLACE FUNCTION _keep_alive(tenant_id text, threads bigint[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    UPDATE session_ttls SET active_at = _now(), lapsed_at = CASE WHEN active_at + ttl <= _now() THEN active_at + ttl ELSE lapsed_at END
    WHERE thread = ANY (threads);
    IF FOUND THEN
        PERFORM _resettle(tenant_id, ARRAY(
            SELECT id FROM memories WHERE thread = ANY (threads) AND lapses_at > _now() AND replaced_at IS NULL));
    END IF;
END $$;

-- Returns these versions, which this call wrote or found as duplicates, even if the scope cannot read them.
CREATE OR REPLACE FUNCTION _read_written(entries bigint[], f _filter) RETURNS SETOF _memory_result
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT shown.* FROM unnest(entries) WITH ORDINALITY result (entry, position),
        LATERAL (SELECT m FROM memories m WHERE entry = result.entry OFFSET 0) stored, _to_result(stored.m, f) shown
    ORDER BY result.position;
END $$;

-- A message that is stamped up to 15 minutes ahead comes from a fast clock, and is dated now. Otherwise it would be
-- missing until then, and would follow its own answer. Steps of a microsecond keep the order of a batch's stamps, in
-- which a message without one follows those before it.
CREATE OR REPLACE FUNCTION _correct_fast_clock(items _draft[]) RETURNS _draft[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    latest timestamptz := _now() + interval '15 minutes';
    d _draft;
    corrected record;
BEGIN
    FOR corrected IN
        SELECT place, _now() - (dense_rank() OVER (ORDER BY stamp DESC) - 1) * interval '1 microsecond' AS at FROM (
            SELECT ordinality::integer AS place, coalesce(valid_from, greatest(_now(), max(valid_from) OVER (ORDER BY ordinality))) AS stamp
            FROM unnest(items) WITH ORDINALITY
            WHERE kind = 'message' AND (valid_from IS NULL OR valid_from > _now() AND valid_from <= latest)) stamps
    LOOP
        d := items[corrected.place];
        d.stated_from := d.valid_from;
        d.valid_from := corrected.at;
        items[corrected.place] := d;
    END LOOP;
    RETURN items;
END $$;

-- Stores drafts in order, and returns a memory for each. If one fails, the error's detail is its index.
CREATE OR REPLACE FUNCTION _write(scope jsonb, drafts jsonb) RETURNS SETOF _memory_result
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    items _draft[] := ARRAY(SELECT d FROM jsonb_populate_recordset(NULL::_draft, drafts) d);
    a _actor;
    f _filter;
    d _draft;
    m memories;
    old memories;
    target uuid;
    results bigint[] := '{}';
    repeats bigint[] := '{}';
    added uuid[] := '{}';
    edited uuid[] := '{}';
    stored bigint[] := '{}';
    followed bigint[] := '{}';
    left_to_agent bigint[] := '{}';
    skip_reasons text[];
    draft_number integer := 0;
    narrowing jsonb := '{}';
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    PERFORM _require_redacted(scope, drafts);
    -- Serialise the writers that could store duplicates of each other. Hashing limits a batch to 1,024 locks.
    PERFORM pg_advisory_xact_lock(hashtext('reticent.writer' || (scope->>'tenant')), bucket) FROM (
        SELECT DISTINCT hashtext(coalesce(scope->>'chat', _user_named(scope->>'tenant', writer), '')) & 1023 AS bucket
        FROM (SELECT DISTINCT coalesce(i.user, scope->>'user', scope->'bound'->>'user') FROM unnest(items) i
              WHERE i.kind = 'note' OR i.ref IS NOT NULL) writers (writer) ORDER BY 1
    ) buckets;
    IF jsonb_path_exists(drafts, '$[*].key') THEN
        PERFORM _lock_keys(scope->>'tenant', ARRAY(SELECT i.key FROM unnest(items) i));
    END IF;
    -- A source may be in any project or chat that the room can read.
    IF jsonb_path_exists(drafts, '$[*].derived_from[*]') THEN
        scope := scope || '{"projects": "*", "chats": "*"}';
    ELSIF NOT jsonb_path_exists(drafts, '$[*] ? (exists (@.supersedes[0] ? (@ != null)) || @.pinned.type() == "boolean")') THEN
        -- Any other write reads nothing in the user's other chats, of which there may be thousands.
        narrowing := '{"confirmed_chats": []}';
    END IF;
    PERFORM _enter(scope || narrowing);
    a := _current_actor();
    f := _parse_filter('{}');
    skip_reasons := _skip_reasons(scope, drafts);
    -- A skipped draft must not recreate its user, who may have been erased.
    PERFORM _create_missing_actors(a.tenant, array_agg(i.user) || a.user_id, a.agent_id)
    FROM unnest(items) WITH ORDINALITY i WHERE skip_reasons[ordinality::integer] IS NULL HAVING count(*) > 0;
    IF (items[1]).kind = 'message' THEN
        IF EXISTS (SELECT FROM unnest(items) WHERE valid_from > _now()) THEN
            items := _correct_fast_clock(items);
        END IF;
        PERFORM _keep_alive(a.tenant, ARRAY(
            SELECT DISTINCT _thread(a.tenant, a.chat_id, coalesce(_user_named(a.tenant, writer), a.user_id), session)
            FROM (SELECT DISTINCT i.user, i.session FROM unnest(items) i) sessions (writer, session)));
    END IF;

    BEGIN
        FOREACH d IN ARRAY items LOOP
            draft_number := draft_number + 1;
            IF skip_reasons[draft_number] = 'erased' AND NOT drafts->(draft_number - 1) ? 'is_imported' THEN
                PERFORM _refuse_erased();
            END IF;
            CONTINUE WHEN skip_reasons[draft_number] IS NOT NULL;
            m := _assign_space(_build_memory(d, a));
            IF m.space <> ALL (_readable()) AND (m.user_id IS NULL OR m.chat_id IS NOT NULL OR m.audience IS NOT NULL) THEN
                PERFORM _enter(scope || narrowing);  -- The space may be new, and later drafts must see what is in it.
            END IF;
            old := CASE WHEN m.fingerprint IS NOT NULL THEN _find_duplicate(m, d) END;
            IF old.erased_at IS NOT NULL THEN
                PERFORM _refuse_erased();
            ELSIF old.kind = 'message' AND num_nonnulls(d.visibility, d.audience, d.tags) > 0 AND NOT drafts->(draft_number - 1) ? 'is_imported' THEN
                PERFORM _check_same_audience(old, m, d);
            END IF;
            IF old.text = m.text AND old.pinned <> d.pinned THEN
                m := old;
                m.pinned := d.pinned;
                m.entry := (_add_version(scope, m, old, _authorize_change(coalesce(old.forked_from, old.id), f), old.valid_from, 'modified', f)).entry;
                PERFORM set_config('reticent.held', '', true);
            ELSIF old.text = m.text THEN
                m := old;
                repeats := repeats || m.entry;
            ELSIF old.id IS NOT NULL THEN
                m := _edit_message(old, m, f);
                PERFORM _store(m, false, 'modified', old.entry, f);
                PERFORM set_config('reticent.held', '', true);
                edited := edited || m.id;
            ELSE
                PERFORM _store(m, d.valid_from IS NULL, 'created', NULL, f);
                added := added || m.id;
            END IF;
            IF m.entry IS DISTINCT FROM old.entry THEN
                stored := stored || m.entry;
                IF d.follows = 'always' THEN
                    followed := followed || m.entry;
                ELSIF d.follows = 'agent' THEN
                    left_to_agent := left_to_agent || m.entry;
                END IF;
            END IF;
            FOREACH target IN ARRAY coalesce(d.supersedes, '{}') LOOP
                PERFORM _supersede(_authorize_change(target, f), m.entry, f);
                PERFORM set_config('reticent.held', '', true);
            END LOOP;
            results := results || m.entry;
        END LOOP;
    EXCEPTION WHEN SQLSTATE 'RT000' THEN
        RAISE EXCEPTION USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, DETAIL = draft_number - 1;
    END;

    PERFORM _reindex(a.tenant, added || edited, _now() + interval '1 minute', stored);
    IF a.agent_id IS NOT NULL AND added <> '{}' THEN
        PERFORM _check_quota(a.tenant, a.agent_id);
    END IF;
    IF edited <> '{}' THEN
        PERFORM _resettle_revised(a.tenant, edited);
    END IF;
    IF jsonb_path_exists(drafts, '$[*] ? (@.role == "assistant")') THEN
        PERFORM _tie_answers(a.tenant, ARRAY(SELECT unnest(results) EXCEPT SELECT unnest(repeats)), are_new => true);
    END IF;
    -- Whether an answer stays would let a writer who may not read test guesses at what was forgotten.
    IF jsonb_path_exists(drafts, '$[*].metadata.history_since') AND NOT scope ? 'write_only' THEN
        PERFORM _tie_to_forgotten(stored);
    END IF;
    PERFORM _remove_repeats(scope, stored, followed, left_to_agent);
    IF scope ? 'extract' THEN
        PERFORM _queue_extraction(a.tenant, added || edited);
    END IF;
    RETURN QUERY SELECT * FROM _write_results(results, items, skip_reasons, f);
END $$;
CALL _set_scope_owner('_write');

CALL _grant_to_scope('EXECUTE ON FUNCTION _create_missing_actors, _check_quota, _is_private_session, _build_memory, _find_duplicate, '
    '_authorize_change, _assign_space, _store, _next_version, _edit_message, _check_same_audience, _keep_alive, _read_written, '
    '_correct_fast_clock');

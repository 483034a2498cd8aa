-- Writing, forgetting and restoring. These run as the restricted role, so the policies have the last word.
SET LOCAL search_path = reticent, pg_temp;

-- All that a writer may say about a memory. The rest comes from the scope.
CREATE TYPE _draft AS (
    kind text, text text, type text, visibility text, tags text[], metadata jsonb, source text,
    confidence double precision, valid_from timestamptz, valid_until timestamptz, expires_at timestamptz,
    derived_from uuid[], "user" text, session text, ref text, speaker text, role text,
    tool_calls jsonb, tool_call_id text
);

CREATE FUNCTION _no_such_memory(id text) RETURNS void LANGUAGE sql STABLE
RETURN _fail('NotFound', 'There is no memory %L in this scope. Check the id, and the scope''s user, agent, project and chat.', id);

-- Users and agents come into being on first use.
CREATE FUNCTION _introduce(tenant_id text, user_ids text[], agent_id text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    INSERT INTO users (tenant, id)
    SELECT DISTINCT tenant_id, _user_named(tenant_id, named) FROM (SELECT DISTINCT unnest(user_ids)) given (named)
    WHERE named IS NOT NULL ORDER BY 2
    ON CONFLICT DO NOTHING;
    INSERT INTO agents (tenant, id) SELECT tenant_id, agent_id WHERE agent_id IS NOT NULL ON CONFLICT DO NOTHING;
END $$;

-- Call it after writing. The lock makes an agent's writers count one after another.
CREATE FUNCTION _check_quota(tenant_id text, agent text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    most bigint;
    its_spaces bigint[];
BEGIN
    SELECT quota INTO most FROM agents WHERE tenant = tenant_id AND id = agent AND quota IS NOT NULL FOR NO KEY UPDATE;
    IF most IS NULL THEN
        RETURN;
    END IF;
    its_spaces := ARRAY(SELECT id FROM spaces WHERE tenant = tenant_id AND agent_id = agent);
    -- The tallies are quick, but count earlier versions too.
    IF (SELECT sum(entries) FROM tallies WHERE space = ANY (its_spaces)) > most AND (
        SELECT count(*) FROM memories WHERE space = ANY (its_spaces) AND replaced_at IS NULL AND hidden_from > _now()) > most THEN
        PERFORM _fail('LimitExceeded', 'The agent %L would pass its quota of %s memories, so nothing was stored. Forget some, or raise the quota with agents.put.',
            agent, most::text);
    END IF;
END $$;

CREATE FUNCTION _is_private_session(name text) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp
RETURN EXISTS (
    SELECT FROM memories WHERE session = name AND tenant = (_acting()).tenant AND visibility = 'private' AND role = 'user');

-- Fills in what the draft leaves to its scope.
CREATE FUNCTION _composed(d _draft, a _actor) RETURNS memories LANGUAGE plpgsql AS $$
DECLARE
    m memories := jsonb_populate_record(NULL::memories, to_jsonb(d));
    missing uuid;
BEGIN
    m.id := gen_random_uuid();
    m.version := 1;
    m.tenant := a.tenant;
    m.agent_id := a.agent_id;
    m.project_id := a.project_id;
    m.chat_id := a.chat_id;
    m.user_id := coalesce(_user_named(a.tenant, d.user), a.user_id);
    m.valid_from := coalesce(d.valid_from, _now());
    m.arrived_at := clock_timestamp();
    m.confidence := coalesce(d.confidence, 0.95);
    m.tags := coalesce(d.tags, '{}');
    m.metadata := coalesce(d.metadata, '{}');
    m.derived_from := coalesce(d.derived_from, '{}');

    IF d.kind = 'message' THEN
        m.thread := _thread(a.tenant, a.chat_id, m.user_id, d.session);
        IF m.user_id IS NULL AND d.role IN ('assistant', 'tool') THEN
            SELECT user_id INTO m.user_id FROM memories
            WHERE thread = m.thread AND role = 'user' AND valid_from <= m.valid_from
            ORDER BY valid_from DESC, arrived_at DESC LIMIT 1;
            -- The team would hear the answer to a private question, and to guess whose could tell the wrong user.
            IF NOT FOUND AND a.chat_id IS NULL AND _is_private_session(d.session) THEN
                PERFORM _fail('InvalidInput', 'This reply names no user, and users have sessions called %L. Name the user who was answered, or use another session.', d.session);
            END IF;
        END IF;
        m.speaker := coalesce(d.speaker, CASE WHEN d.role = 'user' THEN m.user_id END);
    END IF;

    m.visibility := coalesce(d.visibility,
        CASE WHEN a.chat_id IS NOT NULL THEN 'chat' WHEN m.user_id IS NOT NULL THEN 'private' ELSE 'team' END);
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
    m.fingerprint := _fingerprint(m);
    RETURN m;
END $$;

-- The memory that this one repeats, among those that the scope may read or that its author wrote.
CREATE FUNCTION _repeated(m memories, d _draft) RETURNS memories
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    old memories;
BEGIN
    SELECT * INTO old FROM memories o
    WHERE o.fingerprint = m.fingerprint AND o.replaced_at IS NULL AND _is_in_reach(o, _acting())
      AND (o.tenant, o.kind, o.chat_id, o.ref) IS NOT DISTINCT FROM (m.tenant, m.kind, m.chat_id, m.ref)
      AND (o.space = ANY (_readable()) AND o.hidden_from > _now()
           OR (o.user_id, o.agent_id) IS NOT DISTINCT FROM (m.user_id, m.agent_id)
              AND (o.user_id IS NOT NULL OR o.space = ANY (_readable())))
      AND CASE WHEN m.kind = 'message' THEN
            -- Forgotten ones count, or a platform that delivers twice would bring them back.
            m.chat_id IS NOT NULL OR (o.user_id, o.session) IS NOT DISTINCT FROM (m.user_id, m.session)
          ELSE
            o.hidden_from > _now()
            AND (o.user_id, o.agent_id, o.project_id, o.visibility, o.text, o.type, o.key, o.metadata)
                IS NOT DISTINCT FROM (m.user_id, m.agent_id, m.project_id, m.visibility, m.text, m.type, m.key, m.metadata)
            AND o.tags @> m.tags AND o.tags <@ m.tags
            AND o.derived_from @> m.derived_from AND o.derived_from <@ m.derived_from
            AND coalesce(o.valid_from = d.valid_from, o.valid_from <= clock_timestamp())
            AND CASE WHEN d.valid_until IS NULL THEN coalesce(o.valid_until > _now(), true)
                ELSE o.valid_until = d.valid_until END
            AND (d.expires_at IS NULL OR o.expires_at = d.expires_at)
          END
    ORDER BY o.arrived_at LIMIT 1;
    RETURN old;
END $$;

-- An edited message: the next version of old, in its place in the session.
CREATE FUNCTION _edited(old memories, m memories) RETURNS memories LANGUAGE plpgsql AS $$
DECLARE
    edited memories := old;
    descendants uuid[] := ARRAY[old.id];
BEGIN
    IF old.user_id IS DISTINCT FROM m.user_id THEN
        PERFORM _fail('Forbidden', 'The ref %L is that of another user''s message, which only they may change. Use a new ref.', m.ref);
    END IF;
    WHILE descendants <> '{}' AND m.derived_from <> '{}' LOOP
        IF descendants && m.derived_from THEN
            PERFORM _fail('InvalidInput', 'A message cannot be derived from itself, or from what was derived from it. Take those out of derived_from.');
        END IF;
        descendants := _derived_from(old.tenant, descendants);
    END LOOP;
    PERFORM set_config('reticent.held', ARRAY[old.id]::text, true);
    UPDATE memories SET replaced_at = _now() WHERE id = old.id AND replaced_at IS NULL
    RETURNING forgotten_at INTO edited.forgotten_at;
    PERFORM set_config('reticent.held', '', true);

    edited.version := old.version + 1;
    edited.text := m.text;
    edited.agent_id := m.agent_id;
    edited.project_id := m.project_id;
    edited.metadata := CASE WHEN m.metadata = '{}' THEN old.metadata ELSE m.metadata END;
    edited.tool_calls := coalesce(m.tool_calls, old.tool_calls);
    edited.derived_from := ARRAY(SELECT DISTINCT unnest(old.derived_from || m.derived_from));
    RETURN edited;
END $$;

-- Stores drafts in order, and returns a memory for each. An error's detail is the draft's index.
CREATE FUNCTION _write(scope jsonb, drafts jsonb) RETURNS SETOF memories LANGUAGE plpgsql AS $$
DECLARE
    items _draft[] := ARRAY(SELECT d FROM jsonb_populate_recordset(NULL::_draft, drafts) d);
    a _actor;
    d _draft;
    m memories;
    old memories;
    refusal text;
    results uuid[] := '{}';
    added uuid[] := '{}';
    edited uuid[] := '{}';
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    -- Writers who could repeat each other take turns. The buckets bound the locks that a batch holds.
    PERFORM pg_advisory_xact_lock(hashtext('reticent.writer' || (scope->>'tenant')), bucket) FROM (
        SELECT DISTINCT hashtext(coalesce(scope->>'chat', _user_named(scope->>'tenant', writer), '')) & 1023 AS bucket
        FROM (SELECT DISTINCT coalesce(i.user, scope->>'user', scope->'bound'->>'user') FROM unnest(items) i
              WHERE i.kind = 'note' OR i.ref IS NOT NULL) writers (writer) ORDER BY 1
    ) buckets;
    -- A source may be in any project that the room can read.
    IF jsonb_path_exists(drafts, '$[*].derived_from[*]') THEN
        scope := scope || '{"projects": "*"}';
    END IF;
    PERFORM _enter(scope);
    a := _acting();
    PERFORM _introduce(a.tenant, ARRAY(SELECT i.user FROM unnest(items) i) || a.user_id, a.agent_id);

    BEGIN
        FOREACH d IN ARRAY items LOOP
            m := _composed(d, a);
            SELECT * INTO m.space, m.hidden_from FROM _placement(m);
            refusal := _write_refusal(m.space, m.user_id, m.kind);
            IF refusal IS NOT NULL THEN
                PERFORM _fail('Forbidden', '%s', refusal);
            END IF;
            IF m.space <> ALL (_readable()) AND (m.user_id IS NULL OR m.chat_id IS NOT NULL) THEN
                PERFORM _enter(scope);  -- The space may be new, and later drafts look into it.
            END IF;

            old := CASE WHEN m.fingerprint IS NOT NULL THEN _repeated(m, d) END;
            IF old.text = m.text THEN
                results := results || old.id;
                CONTINUE;
            ELSIF old.id IS NOT NULL THEN
                m := _edited(old, m);
                SELECT * INTO m.space, m.hidden_from FROM _placement(m);
                edited := edited || m.id;
            END IF;
            INSERT INTO memories (
                id, version, tenant, space, thread, fingerprint, kind, visibility, user_id, agent_id, project_id,
                chat_id, session, ref, speaker, role, type, source, confidence, tags, metadata, text, derived_from,
                tool_calls, tool_call_id, valid_from, valid_until, arrived_at, expires_at, forgotten_at, hidden_from)
            VALUES (
                m.id, m.version, m.tenant, m.space, m.thread, m.fingerprint, m.kind, m.visibility, m.user_id,
                m.agent_id, m.project_id, m.chat_id, m.session, m.ref, m.speaker, m.role, m.type, m.source,
                m.confidence, m.tags, m.metadata, m.text, m.derived_from, m.tool_calls, m.tool_call_id,
                m.valid_from, m.valid_until, m.arrived_at, m.expires_at, m.forgotten_at, m.hidden_from);
            added := added || m.id;
            results := results || m.id;
        END LOOP;
    EXCEPTION WHEN SQLSTATE 'RT000' THEN
        RAISE EXCEPTION USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, DETAIL = cardinality(results);
    END;

    PERFORM _reindex(a.tenant, added, _now() + interval '1 minute');
    IF a.agent_id IS NOT NULL AND cardinality(added) > cardinality(edited) THEN
        PERFORM _check_quota(a.tenant, a.agent_id);
    END IF;
    IF edited <> '{}' THEN
        PERFORM _resettle(a.tenant, edited || _derived_from(a.tenant, edited));
    END IF;
    PERFORM set_config('reticent.held', results::text, true);
    RETURN QUERY
    SELECT stored.* FROM unnest(results) WITH ORDINALITY result (id, position),
        LATERAL (SELECT * FROM memories WHERE id = result.id AND replaced_at IS NULL LIMIT 1) stored
    ORDER BY result.position;
END $$;

CREATE FUNCTION _set_forgotten(scope jsonb, memory_id uuid, forgetting boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    m memories;
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    PERFORM _enter(scope || '{"for_owner": true, "projects": "*"}');
    PERFORM _hold(memory_id);
    SELECT * INTO m FROM memories WHERE id = memory_id AND replaced_at IS NULL;
    IF NOT FOUND OR m.forgotten_at <= _now() - interval '30 days' OR forgetting AND m.forgotten_at IS NOT NULL
       -- Others' memories that have expired, or whose source is gone, do not exist.
       OR m.user_id IS DISTINCT FROM (_acting()).user_id AND m.forgotten_at IS NULL AND m.hidden_from <= _now() THEN
        PERFORM _no_such_memory(memory_id::text);
    ELSIF _held() IS NULL THEN
        PERFORM _fail('Forbidden', 'Only its user, %s may forget or restore this memory. Use a scope with one of them.',
            CASE m.visibility WHEN 'chat' THEN 'or an admin in its chat,' ELSE 'or staff,' END);
    END IF;
    UPDATE memories SET forgotten_at = CASE WHEN forgetting THEN _now() END WHERE id = memory_id;
    PERFORM _resettle(m.tenant, ARRAY[memory_id]);
END $$;

CALL _run_as_scope('_write', '_set_forgotten');
CALL _grant_to_scope('EXECUTE ON FUNCTION _no_such_memory, _introduce, _check_quota, _is_private_session, '
    '_composed, _repeated, _edited');
CALL _seal();

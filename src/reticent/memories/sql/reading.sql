-- Filters, and reading by id, by session and by page. All of it runs as the restricted role.
--
-- Versions are bitemporal: `as_of` asks what was true at a time, and `known_at` what had been recorded by a time. A
-- filter's view is these two times and its branch.

CREATE TYPE _filter AS (
    types text[], kinds text[], layers text[], sources text[], session text, tags text[], statuses text[], document text, pinned boolean,
    since timestamptz, until timestamptz, as_of timestamptz, known_at timestamptz,
    versions bigint[],  -- only these versions, whatever their validity
    confidence_above double precision, known_since timestamptz,  -- both are set by a recall policy
    metadata_path jsonpath, indexed_test text,  -- `where`, compiled; the second only if the index can serve it
    thread bigint, branch text, project_id text, forked_at timestamptz,
    is_past_or_branch boolean  -- whether the view is not simply the project's present
);

-- Parses and validates filters. Call it after `_enter`. It returns null if there is nothing to filter by.
CREATE OR REPLACE FUNCTION _parse_filter(filters jsonb) RETURNS _filter LANGUAGE plpgsql STABLE AS $$
DECLARE
    f _filter;
    predicate _predicate;
    a _actor := _current_actor();
BEGIN
    IF filters = '{}' AND a.branch IS NULL THEN
        RETURN NULL;
    END IF;
    f := jsonb_populate_record(NULL::_filter, filters);
    f.tags := _tag_keys(f.tags);
    IF filters->'where' NOT IN ('null', '{}') THEN
        predicate := _where_predicate(filters->'where');
        f.metadata_path := format('$ ? (%s)', predicate.test);
        f.indexed_test := CASE WHEN predicate.is_indexed THEN predicate.test END;
    END IF;
    IF f.session IS NOT NULL THEN
        f.thread := _thread(a.tenant, a.chat_id, a.user_id, f.session);
    END IF;
    f.as_of := coalesce(f.as_of, f.known_at);
    f.branch := a.branch;
    f.project_id := a.project_id;
    f.forked_at := a.forked_at;
    f.is_past_or_branch := f.as_of IS NOT NULL OR f.branch IS NOT NULL OR f.versions IS NOT NULL;
    RETURN f;
END $$;

-- Whether the view includes something that was recorded at this time. A branch includes its project up to the fork.
CREATE OR REPLACE FUNCTION _view_includes(f _filter, recorded_at timestamptz, project_id text, branch text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (recorded_at > f.known_at) IS NOT TRUE AND CASE WHEN branch IS NULL
    THEN (project_id = f.project_id AND recorded_at > f.forked_at) IS NOT TRUE
    ELSE (branch = f.branch AND project_id = f.project_id) IS TRUE END;

-- The earliest of a version's endings that the view includes.
CREATE OR REPLACE FUNCTION _ending_in(m memories, f _filter) RETURNS _ending LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    e _ending;
    earliest _ending;
BEGIN
    FOREACH e IN ARRAY coalesce(m.endings, '{}') LOOP
        -- An ending at -infinity means that the branch forgot the memory. That applies whatever `known_at` is.
        IF (_view_includes(f, e.known_at, m.project_id, e.branch) OR e.ends_at = '-infinity' AND (e.branch, m.project_id) = (f.branch, f.project_id))
           AND (e.ends_at >= earliest.ends_at) IS NOT TRUE THEN
            earliest := e;
        END IF;
    END LOOP;
    RETURN earliest;
END $$;

-- Whether the view includes this version, and its branch has not forgotten it.
CREATE OR REPLACE FUNCTION _is_known(m memories, f _filter) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN _view_includes(f, m.recorded_at, m.project_id, m.branch)
    AND (m.endings IS NULL OR (_ending_in(m, f)).ends_at IS DISTINCT FROM '-infinity');

-- Whether this version is true at the view's time.
CREATE OR REPLACE FUNCTION _is_in_force(m memories, f _filter) RETURNS boolean LANGUAGE sql STABLE
RETURN CASE WHEN f.is_past_or_branch IS NOT TRUE THEN m.valid_from <= _now() AND (m.valid_until IS NULL OR m.valid_until > _now())
    WHEN f.versions IS NOT NULL THEN m.entry = ANY (f.versions)
    ELSE _view_includes(f, m.recorded_at, m.project_id, m.branch) AND m.valid_from <= coalesce(f.as_of, _now())
        AND (least(m.stated_until, CASE WHEN m.endings IS NOT NULL THEN (_ending_in(m, f)).ends_at END)
             <= coalesce(f.as_of, _now())) IS NOT TRUE END;

-- Whether a version is true at the filter's time, and passes it.
CREATE OR REPLACE FUNCTION _matches(m memories, f _filter) RETURNS boolean LANGUAGE sql STABLE
RETURN _is_in_force(m, f)
    AND (f.types IS NULL OR m.type = ANY (f.types))
    AND (f.kinds IS NULL OR m.kind = ANY (f.kinds))
    AND (f.layers IS NULL OR _layer(m) = ANY (f.layers))
    AND (f.sources IS NULL OR m.source = ANY (f.sources))
    AND (f.session IS NULL OR m.thread = f.thread AND m.session = f.session)
    AND (f.tags IS NULL OR _has_tags(m.tags, f.tags))
    AND (f.statuses IS NULL OR m.status = ANY (f.statuses))
    AND (f.document IS NULL OR m.document = f.document)
    AND (f.pinned IS NULL OR m.pinned = f.pinned)
    AND (f.since IS NULL OR m.valid_from >= f.since)
    AND (f.until IS NULL OR m.valid_from < f.until)
    AND (f.confidence_above IS NULL OR (_age_of(m)).confidence > f.confidence_above)
    AND (f.known_since IS NULL OR least(m.valid_from, m.recorded_at) >= f.known_since)
    AND (f.metadata_path IS NULL OR m.metadata @? f.metadata_path);

CREATE OR REPLACE FUNCTION _admits_messages(f _filter) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN ('message' = ANY (f.kinds) AND 'session' = ANY (f.layers) AND f.document IS NULL) IS NOT FALSE;

-- A version as callers see it. After the first three, these are the fields of Memory in memories/models.py.
CREATE TYPE _memory_result AS (
    entry bigint, arrived_at timestamptz, own_id uuid,
    id uuid, text text, kind text, type text, user_id text, agent_id text, project_id text, chat_id text, session text,
    speaker text, role text, visibility text, layer text, tags text[], metadata jsonb, source text,
    confidence float8, key text, valid_from timestamptz, valid_until timestamptz, recorded_at timestamptz,
    expires_at timestamptz, version integer, ref text, tool_calls jsonb, tool_call_id text, derived_from uuid[],
    document text, branch text, status text, rationale text, options text[],
    current_confidence float8, uses integer, last_used_at timestamptz, value float8, tier text, archived boolean,
    audience jsonb, pinned boolean
);

-- Converts a stored version to what callers see, with its validity in this view and its present confidence.
CREATE OR REPLACE FUNCTION _to_result(m memories, f _filter) RETURNS _memory_result LANGUAGE plpgsql STABLE AS $$
DECLARE
    age _age := _age_of(m);
    ending _ending;
BEGIN
    IF m.endings IS NOT NULL THEN
        ending := _ending_in(m, f);
        m.valid_until := least(m.stated_until, CASE WHEN ending.ends_at IS NOT NULL THEN greatest(ending.ends_at, m.valid_from) END);
        IF m.status IS NOT NULL AND ending.ends_at <= coalesce(f.as_of, _now())
           AND ending.successor <> coalesce(m.forked_from, m.id) THEN
            m.status := 'superseded';
        END IF;
    END IF;
    RETURN (
        m.entry, m.arrived_at, m.id, coalesce(m.forked_from, m.id), m.text, m.kind, m.type, m.user_id, m.agent_id,
        m.project_id, m.chat_id, m.session, m.speaker, m.role, m.visibility, _layer(m), m.tags, m.metadata, m.source,
        age.confidence, m.key, m.valid_from, m.valid_until, m.recorded_at, coalesce(m.lapses_at, m.expires_at), m.version,
        m.ref, m.tool_calls, m.tool_call_id, m.derived_from, m.document, m.branch, m.status, m.rationale, m.options,
        round(age.current_confidence * 10000) / 10000, age.uses, age.last_used_at, round(age.value * 10000) / 10000,
        ('{session,temporary,standard,eternal}'::text[])[age.tier + 1], age.archived,
        CASE WHEN m.audience IS NOT NULL THEN _shown_audience(m) END, m.pinned)::_memory_result;
END $$;

CREATE OR REPLACE FUNCTION _no_such_memory(id text) RETURNS void LANGUAGE sql STABLE
RETURN _fail('NotFound', 'There is no memory %L in this scope. Check the id, and the scope''s user, agent, project and chat.', id);

-- A memory's versions that the scope may read and the view includes, with those of the branch's copy.
CREATE OR REPLACE FUNCTION _versions(memory_id uuid, f _filter) RETURNS SETOF memories LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM memories m WHERE id = memory_id AND forked_from IS NULL AND _is_known(m, f)
    UNION ALL
    SELECT * FROM memories m WHERE forked_from = memory_id AND _is_known(m, f);
END;

-- The version that is true at the view's time. If no time is given and none is true now, the one that was true last.
CREATE OR REPLACE FUNCTION _version_of(memory_id uuid, f _filter) RETURNS memories LANGUAGE plpgsql STABLE AS $$
DECLARE
    found_version memories;
BEGIN
    SELECT * INTO found_version FROM _versions(memory_id, f) m WHERE f.as_of IS NULL OR _is_in_force(m, f)
    ORDER BY _is_in_force(m, f) DESC, valid_from <= _now() DESC, valid_from DESC, version DESC LIMIT 1;
    RETURN CASE WHEN FOUND THEN found_version END;
END $$;

CREATE OR REPLACE FUNCTION _get(scope jsonb, filters jsonb, memory_id uuid) RETURNS _memory_result
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
    m memories;
BEGIN
    PERFORM _enter(scope);
    f := _parse_filter(filters);
    m := _version_of(memory_id, f);
    IF m.id IS NULL THEN
        PERFORM _no_such_memory(memory_id::text);
    END IF;
    RETURN _to_result(m, f);
END $$;
CALL _set_scope_owner('_get');

CREATE OR REPLACE FUNCTION _history(scope jsonb, memory_id uuid) RETURNS SETOF _memory_result
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
BEGIN
    PERFORM _enter(scope);
    f := _parse_filter('{}');
    RETURN QUERY SELECT shown.* FROM _versions(memory_id, f) m, _to_result(m, f) shown ORDER BY m.recorded_at, m.version;
    IF NOT FOUND THEN
        PERFORM _no_such_memory(memory_id::text);
    END IF;
END $$;
CALL _set_scope_owner('_history');

CREATE OR REPLACE FUNCTION _messages(scope jsonb, session_name text, most integer) RETURNS SETOF _memory_result
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    a _actor := _current_actor();
    f _filter := _parse_filter(jsonb_build_object('session', session_name));
BEGIN
    -- The user's own answers may have sources in other projects or chats, if their question searched those.
    IF a.user_id IS NOT NULL THEN
        PERFORM _enter(scope || '{"projects": "*", "chats": "*"}');
    END IF;
    RETURN QUERY SELECT shown.* FROM (
        SELECT m FROM memories m
        WHERE thread = f.thread AND session = session_name AND kind = 'message'
          AND (space = ANY (readable) OR role = 'assistant' AND user_id = a.user_id AND project_id IS NOT DISTINCT FROM a.project_id)
          AND _view_includes(f, recorded_at, project_id, branch) AND (endings IS NULL OR (_ending_in(m, f)).ends_at IS NULL)
        ORDER BY valid_from DESC, arrived_at DESC LIMIT most
    ) latest, _to_result(latest.m, f) shown ORDER BY shown.valid_from, shown.arrived_at;
END $$;
CALL _set_scope_owner('_messages');

-- One page of a listing, oldest first. Memories that arrived after the listing began are left out.
CREATE OR REPLACE FUNCTION _page(scope jsonb, filters jsonb, after_time timestamptz, after_id uuid, began timestamptz, most integer)
RETURNS SETOF _memory_result LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parse_filter(filters);
BEGIN
    RETURN QUERY
    SELECT shown.* FROM (
        SELECT page.m FROM unnest(readable) space_id, LATERAL (
            (SELECT m FROM memories m WHERE _admits_messages(f)
               AND space = space_id AND (arrived_at, id) > (after_time, after_id) AND arrived_at <= began AND _matches(m, f)
             ORDER BY arrived_at, id LIMIT most)
            UNION ALL
            (SELECT m FROM memories m WHERE NOT _admits_messages(f) AND kind <> 'message'
               AND space = space_id AND (arrived_at, id) > (after_time, after_id) AND arrived_at <= began AND _matches(m, f)
             ORDER BY arrived_at, id LIMIT most)
        ) page
        ORDER BY (page.m).arrived_at, (page.m).id LIMIT most
    ) first, _to_result(first.m, f) shown ORDER BY shown.arrived_at, shown.own_id;
END $$;
CALL _set_scope_owner('_page');

CALL _grant_to_scope('EXECUTE ON FUNCTION _parse_filter, _view_includes, _ending_in, _is_known, _is_in_force, _matches, '
    '_admits_messages, _to_result, _no_such_memory, _versions, _version_of');

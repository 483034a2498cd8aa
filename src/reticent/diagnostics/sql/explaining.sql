-- Debug queries about calls: the access log, and why a recall did not return a memory.

CREATE OR REPLACE FUNCTION _is_search(operation text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN operation IN ('recall', 'context', 'ask', 'chat_completion');

CREATE OR REPLACE FUNCTION _is_reading(operation text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN _is_search(operation) OR operation IN ('get', 'list', 'messages', 'history', 'changes', 'follow', 'dependents',
    'compare_branch', 'reviews', 'room.preview');

CREATE OR REPLACE FUNCTION _is_failure(outcome text) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN outcome NOT IN ('ok', 'skipped');

-- Debug calls are left out unless they are asked for, so that debugging does not change the figures.
CREATE OR REPLACE FUNCTION _matching_calls(c _debug_filters, pseudonyms text[]) RETURNS SETOF access_log LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM access_log
    WHERE at >= coalesce(c.since, '-infinity') AND at < coalesce(c.until, 'infinity')
      AND (c.user IS NULL OR user_pseudonym = ANY (pseudonyms)) AND (c.agent IS NULL OR agent = c.agent)
      AND (c.project IS NULL OR project = c.project) AND (c.workflow IS NULL OR workflow = c.workflow)
      AND (c.memory IS NULL OR c.memory = ANY (memory_ids))
      AND CASE WHEN c.operation IS NULL THEN NOT starts_with(operation, 'debug.') ELSE operation = c.operation END;
END;

-- After the first two, the columns are the fields of Activity in statistics_models.py.
CREATE OR REPLACE FUNCTION _debug_activity(caller jsonb, filters jsonb)
RETURNS TABLE (part text, name text, calls bigint, failed_calls bigint, attempts bigint, failures bigint, degraded bigint,
               cache_hits bigint, runs bigint, runs_with_memory bigint, mean_score float8, median_ms float8, p95_ms float8,
               tokens bigint, cost float8, unpriced_calls bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    c _debug_filters;
BEGIN
    PERFORM _begin_debug(caller);
    c := _parse_debug_filters(filters);
    RETURN QUERY
    SELECT CASE WHEN grouping(agent) = 0 THEN 'agent' WHEN grouping(workflow) = 0 THEN 'workflow' ELSE 'all' END,
           coalesce(agent, workflow), count(*), count(*) FILTER (WHERE has_failed), count(*) FILTER (WHERE is_search),
           count(*) FILTER (WHERE is_search AND has_failed), count(l.degraded), count(*) FILTER (WHERE cached),
           count(DISTINCT run) FILTER (WHERE is_search), count(DISTINCT run) FILTER (WHERE hits > 0),
           sum(score) / nullif(sum(hits), 0),
           percentile_cont(0.5) WITHIN GROUP (ORDER BY duration_ms) FILTER (WHERE is_search AND NOT has_failed),
           percentile_cont(0.95) WITHIN GROUP (ORDER BY duration_ms) FILTER (WHERE is_search AND NOT has_failed),
           coalesce(sum(l.tokens), 0), coalesce(sum(l.cost), 0), count(*) FILTER (WHERE l.cost IS NULL)
    FROM (
        SELECT agent, workflow, e.degraded, cached, duration_ms, e.tokens, e.cost, _is_failure(outcome) AS has_failed,
               _is_search(operation) AS is_search, coalesce(hashtextextended(coalesce(trace_id, request_id), 0), number) AS run,
               CASE WHEN _is_search(operation) AND outcome = 'ok' THEN cardinality(scores) END AS hits,
               CASE WHEN _is_search(operation) AND outcome = 'ok' THEN (SELECT sum(one::float8) FROM unnest(scores) one) END AS score
        FROM _matching_calls(c, NULL) e OFFSET 0) l
    GROUP BY GROUPING SETS ((), (agent), (workflow));
END $$;
CALL _run_as_debug('_debug_activity');

CREATE OR REPLACE FUNCTION _debug_log(caller jsonb, filters jsonb, before_time timestamptz, before_number bigint) RETURNS SETOF access_log
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    c _debug_filters;
    names text[];
BEGIN
    PERFORM _begin_debug(caller);
    c := _parse_debug_filters(filters);
    -- Someone who was erased has only their pseudonym.
    names := _pseudonyms_of(caller->>'tenant', 'user', c.user) || c.user;
    RETURN QUERY SELECT * FROM _matching_calls(c, names) WHERE tenant = caller->>'tenant' AND (before_time IS NULL OR (at, number) < (before_time, before_number))
    ORDER BY at DESC, number DESC LIMIT c.limit + 1;
END $$;
CALL _run_as_debug('_debug_log');

CREATE OR REPLACE FUNCTION _debug_log_totals(caller jsonb, filters jsonb, OUT operations jsonb, OUT failures bigint, OUT reads bigint,
                                  OUT uses bigint, OUT most_read jsonb)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    c _debug_filters;
    names text[];
BEGIN
    PERFORM _begin_debug(caller);
    c := _parse_debug_filters(filters);
    names := _pseudonyms_of(caller->>'tenant', 'user', c.user) || c.user;
    SELECT coalesce(jsonb_object_agg(operation, calls), '{}'), coalesce(sum(failed), 0) INTO operations, failures FROM (
        SELECT operation, count(*) AS calls, count(*) FILTER (WHERE _is_failure(outcome)) AS failed FROM _matching_calls(c, names) GROUP BY 1) kinds;
    WITH read AS (
        SELECT told.id, count(*) AS reads, count(*) FILTER (WHERE told.place <= l.uses) AS uses
        FROM _matching_calls(c, names) l, unnest(l.memory_ids) WITH ORDINALITY told (id, place)
        WHERE _is_reading(operation) AND outcome = 'ok' AND (c.memory IS NULL OR told.id = c.memory) GROUP BY 1)
    SELECT coalesce(sum(read.reads), 0), coalesce(sum(read.uses), 0),
           to_jsonb(ARRAY(SELECT best FROM read best ORDER BY best.reads DESC, id LIMIT 10))
    INTO reads, uses, most_read FROM read;
END $$;
CALL _run_as_debug('_debug_log_totals');

-- The absence that covers a period, given a person's presence. `left_at` is null if they had not joined yet, and `joined_at`
-- if they have not come since. The periods of imported memories are no real stays.
CREATE OR REPLACE FUNCTION _absence(presence tstzmultirange, period timestamptz, OUT left_at timestamptz, OUT joined_at timestamptz)
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT max(upper(stay)) FILTER (WHERE upper(stay) <= period AND NOT upper(stay) <@ _imported_periods()),
           min(lower(stay)) FILTER (WHERE lower(stay) > period AND NOT lower(stay) <@ _imported_periods())
    FROM unnest(presence) stay;
END;

-- Explains which clauses keep the scope from a plain space that _enter has not admitted. It makes no access decision itself: a
-- person is named only if _enter refuses them the space when they are alone.
CREATE OR REPLACE FUNCTION _failed_clauses(s spaces, a _actor, scope jsonb)
RETURNS TABLE (clause text, person text, groups text[], left_at timestamptz, joined_at timestamptz) LANGUAGE plpgsql STABLE AS $$
DECLARE
    is_own_chat boolean := coalesce(s.chat_id = a.chat_id, false);
    is_service boolean := a.user_id IS NULL AND a.chat_id IS NULL;
    is_asked_for boolean := coalesce(s.chat_id IS NOT NULL AND NOT is_service AND (scope->'chats' = '"*"' OR scope->'chats' ? s.chat_id), false);
    needs_project boolean := s.project_id IS NOT NULL AND NOT is_own_chat;
    needs_clearance boolean := s.visibility <> 'private' AND s.restricted_tags <> '{}';
    admits_staff boolean := s.visibility = 'team' OR coalesce('staff' = ANY (s.admits), false);
    named_groups text[] := ARRAY(SELECT substr(label, length('group:') + 1) FROM unnest(s.admits) label WHERE starts_with(label, 'group:'));
    chat record;
BEGIN
    SELECT project_id, history, stranger_presence INTO chat FROM chats WHERE tenant = a.tenant AND id = s.chat_id;
    RETURN QUERY SELECT name, NULL, NULL::text[], NULL::timestamptz, NULL::timestamptz FROM (VALUES
        ('agent', s.agent_id <> a.agent_id),
        ('branch', s.branch IS NOT NULL AND (s.branch, s.project_id) IS DISTINCT FROM (a.branch, a.project_id)),
        ('area', EXISTS (SELECT FROM tags WHERE tenant = a.tenant AND _tag_key(id) = ANY (s.restricted_tags) AND NOT areas @> ARRAY[scope->>'area'])),
        ('project', s.project_id <> a.only_project OR needs_project AND s.project_id IS DISTINCT FROM a.project_id
            AND NOT coalesce(scope->>'projects' = '*' OR scope->'projects' ? s.project_id OR is_asked_for AND s.project_id = chat.project_id, false)),
        (CASE WHEN a.user_id IS NULL THEN 'no_user' ELSE 'not_alone' END,
            s.visibility IN ('private', 'chat') AND NOT is_own_chat AND NOT a.is_alone AND NOT is_asked_for),
        ('strangers', ((SELECT strangers FROM chats WHERE tenant = a.tenant AND id = a.chat_id) OR (scope#>'{listeners,strangers}')::boolean)
            AND (s.visibility IN ('team', 'shared') OR needs_project OR needs_clearance
                 OR s.visibility = 'chat' AND NOT (is_own_chat AND (chat.history = 'shared' OR s.period <@ chat.stranger_presence)))),
        ('clearance', needs_clearance AND is_service),
        ('not_named', s.visibility = 'shared' AND is_service AND NOT admits_staff)
    ) tests (name, fails) WHERE fails;

    RETURN QUERY
    SELECT name, present.id, CASE WHEN name = 'not_in_group' THEN named_groups END,
        CASE WHEN name = 'away' THEN absence.left_at END, CASE WHEN name IN ('away', 'joined_later') THEN absence.joined_at END
    FROM (
        SELECT id FROM (SELECT user_id FROM participants WHERE tenant = a.tenant AND chat_id = a.chat_id UNION SELECT a.user_id
                        UNION SELECT jsonb_array_elements_text(scope#>'{listeners,users}')) people (id)
        WHERE id IS NOT NULL AND s.id <> ALL (_enter(jsonb_build_object(
            'tenant', a.tenant, 'user', id, 'projects', '*', 'area', scope->>'area', 'for_owner', true))) OFFSET 0
    ) present
    LEFT JOIN users u ON u.tenant = a.tenant AND u.id = present.id
    LEFT JOIN participants p ON (p.tenant, p.chat_id, p.user_id) = (a.tenant, s.chat_id, present.id)
    -- A preview's guest counts as joining the scope's chat now.
    LEFT JOIN former_participants f ON is_own_chat AND (f.tenant, f.chat_id, f.user_id) = (a.tenant, s.chat_id, present.id),
    LATERAL (SELECT coalesce(p.presence, f.presence, CASE WHEN is_own_chat THEN '{}'::tstzmultirange END) AS presence,
        coalesce(u.role, 'client') = 'client' AS is_client) own,
    _absence(own.presence, s.period) absence,
    LATERAL (SELECT s.visibility = 'shared' AND NOT (admits_staff AND NOT is_client OR 'user:' || present.id = ANY (s.admits) OR EXISTS (
        SELECT FROM group_members WHERE tenant = a.tenant AND user_id = present.id AND group_id = ANY (named_groups)))) audience (is_outside),
    LATERAL (VALUES
        (1, 'visibility', CASE s.visibility WHEN 'private' THEN s.user_id <> present.id WHEN 'team' THEN is_client
            WHEN 'chat' THEN own.presence IS NULL WHEN 'shared' THEN is_outside AND admits_staff END),
        (2, CASE WHEN absence.left_at IS NULL THEN 'joined_later' ELSE 'away' END, chat.history = 'from_join' AND NOT s.period <@ own.presence),
        (3, CASE WHEN named_groups = '{}' THEN 'not_named' ELSE 'not_in_group' END, is_outside),
        (4, 'membership', needs_project AND u.role IS DISTINCT FROM 'admin'
            AND NOT EXISTS (SELECT FROM members WHERE tenant = a.tenant AND project_id = s.project_id AND user_id = present.id)),
        (5, 'clearance', needs_clearance AND NOT s.restricted_tags <@ coalesce(_tag_keys(u.clearances), '{}'))
    ) tests (place, name, fails) WHERE fails ORDER BY present.id COLLATE "C", place;
END $$;

-- The fields of _Obstacle in why.py.
CREATE TYPE _obstacle AS (
    kind text, clause text, detail text, person text, pseudonym text, inherited boolean, at timestamptz, left_at timestamptz, groups text[]
);

-- An obstacle that concerns no person.
CREATE OR REPLACE FUNCTION _new_obstacle(kind text, clause text, at timestamptz DEFAULT NULL, detail text DEFAULT NULL)
RETURNS _obstacle LANGUAGE sql IMMUTABLE
RETURN (kind, clause, detail, NULL, NULL, false, at, NULL, NULL)::_obstacle;

-- All that keeps a memory from a recall in `scope`, apart from ranking. The first row says whether the caller may read the
-- memory. `view` has as_of and known_at, and `tests` has the other filters, grouped by whether the caller or the policy set them.
CREATE OR REPLACE FUNCTION _debug_why(caller jsonb, scope jsonb, memory_id uuid, view jsonb, tests jsonb)
RETURNS SETOF _obstacle
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    open bigint[] := _begin_debug(caller);
    latest memories := _latest_in_reach(memory_id);
    -- Read it before entering the scope, since the policy `reading` then adds what that scope may read.
    versions memories[] := ARRAY(
        SELECT v FROM memories v WHERE id = memory_id OR forked_from = memory_id AND branch = scope->>'branch');
    readable bigint[];
    a _actor;
    f _filter;
    m memories;
    own spaces;
    ending _ending;
    refusal text;
    is_off boolean;
BEGIN
    PERFORM _actor_of(scope);  -- A scope that the credential's bindings forbid is an error, not an explanation.
    BEGIN
        readable := _enter(scope);
    EXCEPTION WHEN SQLSTATE 'RT000' THEN
        refusal := SQLERRM;
        is_off := SQLSTATE = 'RT007';
    END;
    IF refusal IS NOT NULL THEN
        RETURN NEXT _new_obstacle('caller', _is_open(latest, open)::text);
        RETURN NEXT _new_obstacle('scope', CASE WHEN is_off THEN 'memory_off' ELSE 'refused' END, detail => refusal);
        RETURN;
    END IF;
    a := _current_actor();
    f := _parse_filter(view);
    SELECT * INTO m FROM unnest(versions) v
    ORDER BY _is_in_force(v, f) DESC, _is_known(v, f) DESC, valid_from <= coalesce(f.as_of, _now()) DESC,
        CASE WHEN valid_from > coalesce(f.as_of, _now()) THEN valid_from END, valid_from DESC, version DESC LIMIT 1;
    RETURN NEXT _new_obstacle('caller', _is_open(m, open)::text);

    IF m.hidden_from <= _now() THEN
        RETURN NEXT _new_obstacle('status', CASE WHEN latest.hidden_from <= _now() THEN _status(latest) ELSE 'source_gone' END,
            coalesce(latest.forgotten_at, nullif(m.hidden_from, '-infinity')));
    ELSIF NOT EXISTS (SELECT FROM entries WHERE entry = m.entry) THEN
        RETURN NEXT _new_obstacle('index', 'unindexed');
    ELSIF NOT EXISTS (SELECT FROM vectors WHERE entry = m.entry AND model = (SELECT id FROM models WHERE active)) THEN
        RETURN NEXT _new_obstacle('rank', 'no_vector');
    END IF;

    IF NOT _is_in_force(m, f) THEN
        ending := _ending_in(m, f);
        RETURN QUERY SELECT (_new_obstacle('date', name, moment)).* FROM (VALUES
            (1, 'not_yet_known', m.recorded_at, m.recorded_at > f.known_at),
            (2, 'after_fork', m.recorded_at, m.branch IS NULL AND m.project_id = f.project_id AND m.recorded_at > f.forked_at),
            (3, 'forgotten_in_branch', ending.known_at, ending.ends_at = '-infinity'),
            (4, 'not_yet_true', m.valid_from, m.valid_from > coalesce(f.as_of, _now())),
            (5, 'superseded', ending.ends_at, ending.ends_at <= least(m.stated_until, coalesce(f.as_of, _now()))),
            (6, 'ended', m.stated_until, m.stated_until <= coalesce(f.as_of, _now()))
        ) dates (place, name, moment, holds) WHERE holds ORDER BY place LIMIT 1;
    END IF;
    RETURN QUERY SELECT (_new_obstacle(setter.key, test.key)).*
    FROM jsonb_each(tests) setter, jsonb_each(setter.value) test
    WHERE _matches(m, _parse_filter(jsonb_build_object(test.key, test.value, 'versions', ARRAY[m.entry]))) IS NOT TRUE;

    IF m.space <> ALL (readable) THEN
        SELECT * INTO own FROM spaces WHERE id = m.space;
        RETURN QUERY SELECT 'rule', c.clause, s.visibility,
            c.person, _pseudonym_or_hash('user', c.person), s.id = ANY (own.requires), c.joined_at, c.left_at, c.groups
        FROM (SELECT s FROM spaces s WHERE id = ANY (own.requires || coalesce(own.base, own.id)) AND id <> ALL (readable) OFFSET 0) closed,
            LATERAL (SELECT (closed.s).*) s, _failed_clauses(closed.s, a, scope) c;
        IF NOT FOUND THEN
            RETURN NEXT _new_obstacle('rule', 'other');
        END IF;
    END IF;
END $$;
CALL _run_as_debug('_debug_why');

CALL _grant_to_debug('EXECUTE ON FUNCTION _is_search, _is_reading, _is_failure, _matching_calls, _absence, _imported_periods, _failed_clauses, _new_obstacle');

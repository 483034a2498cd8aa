-- Looking into a store without reading it: the debug role, what it is shown, and why a memory was not returned.
SET LOCAL search_path = reticent, pg_temp;

CREATE PROCEDURE _grant_to_debug(privileges text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT %s TO %I', privileges, _debug_role());
END $$;

-- The only way in which the debug role gets at a table, so it never gets more than SELECT.
CREATE PROCEDURE _show_to_debug(name regclass, condition text, columns text DEFAULT NULL) LANGUAGE plpgsql AS $$
BEGIN
    CALL _grant_to_debug(format('SELECT %s ON %s', '(' || columns || ')', name));
    EXECUTE format('CREATE POLICY debugging ON %s FOR SELECT TO %I USING (%s)', name, _debug_role(), condition);
END $$;

CREATE PROCEDURE _hide_from_debug(VARIADIC names regclass[]) LANGUAGE plpgsql AS $$
DECLARE
    name regclass;
BEGIN
    FOREACH name IN ARRAY names LOOP
        EXECUTE format('DROP POLICY debugging ON %1$s; REVOKE ALL ON %1$s FROM %2$I', name, _debug_role());
    END LOOP;
END $$;

-- These scan a whole tenant, whose size the planner cannot see, and most of their arguments are optional.
CREATE PROCEDURE _run_as_debug(VARIADIC functions regproc[]) LANGUAGE plpgsql AS $$
DECLARE
    function regproc;
BEGIN
    CALL _grant_to_debug('CREATE ON SCHEMA reticent');
    FOREACH function IN ARRAY functions LOOP
        EXECUTE format('ALTER FUNCTION %s STABLE SECURITY DEFINER SET search_path = reticent, pg_temp SET jit = off '
            'SET plan_cache_mode = force_custom_plan SET work_mem = ''32MB''', function);
        EXECUTE format('ALTER FUNCTION %s OWNER TO %I', function, _debug_role());
        EXECUTE format('COMMENT ON FUNCTION %s IS %L', function, 'Runs as debug');
    END LOOP;
    EXECUTE format('REVOKE CREATE ON SCHEMA reticent FROM %I', _debug_role());
END $$;

-- The tenant and the bindings of the credential that is looking. Outside a debug call it is null, which admits nothing.
CREATE FUNCTION _inspector() RETURNS _actor LANGUAGE sql STABLE
RETURN nullif(current_setting('reticent.inspector', true), '')::_actor;

-- `caller` is the credential's own scope. Returns the spaces whose text it is shown.
CREATE FUNCTION _begin_debug(caller jsonb) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    readable bigint[];
BEGIN
    PERFORM set_config('reticent.inspector', _actor_of(caller)::text, true),
            set_config('reticent.readable', '', true), set_config('reticent.held', '', true);
    BEGIN
        readable := _enter(caller);
    EXCEPTION WHEN SQLSTATE 'RT000' THEN
        RETURN '{}';  -- The rule refuses that scope, so it reads nothing.
    END;
    RETURN CASE WHEN (caller->'may_read')::boolean THEN readable ELSE '{}' END;
END $$;

DO $$
DECLARE
    own_tenant CONSTANT text := 'tenant = (SELECT (_inspector()).tenant)';
BEGIN
    -- The policy `reading` adds what the credential may read.
    CALL _show_to_debug('memories', own_tenant || '
        AND (agent_id <> (SELECT (_inspector()).only_agent) OR project_id <> (SELECT (_inspector()).only_project)) IS NOT TRUE
        AND CASE WHEN (SELECT (_inspector()).user_id IS NOT NULL) THEN user_id = (SELECT (_inspector()).user_id)
                 ELSE project_id IS NOT NULL OR (SELECT (_inspector()).only_project IS NULL) END');
    CALL _show_to_debug('access_log', own_tenant || '
        AND ((SELECT (_inspector()).only_agent IS NULL) OR agent = (SELECT (_inspector()).only_agent))
        AND ((SELECT (_inspector()).only_project IS NULL) OR project = (SELECT (_inspector()).only_project))
        AND ((SELECT (_inspector()).user_id IS NULL) OR user_pseudonym = ANY (
            (SELECT _pseudonyms_of((_inspector()).tenant, ''user'', (_inspector()).user_id))::text[]))');
    CALL _show_to_debug('spaces', own_tenant);
    CALL _show_to_debug('usage', own_tenant);
    CALL _show_to_debug('models', own_tenant);
    CALL _show_to_debug('pseudonyms', own_tenant);
    CALL _show_to_debug('members', own_tenant);
    CALL _show_to_debug('participants', own_tenant);
    CALL _show_to_debug('tags', own_tenant);
    CALL _show_to_debug('users', own_tenant, 'tenant, id, role, clearances');
    CALL _show_to_debug('chats', own_tenant, 'tenant, id, strangers');
    -- These name no tenant and hold no text. They are reached through the tenant's spaces and models.
    CALL _show_to_debug('entries', '(SELECT (_inspector()).tenant IS NOT NULL)');
    CALL _show_to_debug('vectors', '(SELECT (_inspector()).tenant IS NOT NULL)');
    CALL _show_to_debug('unembedded', '(SELECT (_inspector()).tenant IS NOT NULL)');
END $$;

-- Each tenant's key is made from this. No restricted role can read it.
CREATE TABLE hash_secret (secret bytea NOT NULL);
INSERT INTO hash_secret VALUES (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));

-- The owner is part of the key, so that nobody can test a guess by storing it as a memory of their own.
CREATE FUNCTION _keyed_hash(owner text, content text) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    key bytea := (SELECT sha256(secret || convert_to(json_build_array((_inspector()).tenant, owner)::text, 'UTF8')) FROM hash_secret);
BEGIN
    RETURN left(encode(sha256(key || sha256(key || convert_to(content, 'UTF8'))), 'hex'), 16);
END $$;

-- The debug role cannot make a pseudonym, so a hash stands in for someone whom the log has never named.
CREATE FUNCTION _known_as(wanted_kind text, name text) RETURNS text LANGUAGE sql STABLE STRICT
RETURN coalesce((_pseudonyms_of((_inspector()).tenant, wanted_kind, name))[1], '#' || _keyed_hash(wanted_kind, name));

-- The user or the chat that a filter names, by id, alias or pseudonym.
CREATE FUNCTION _meant(wanted_kind text, name text) RETURNS text LANGUAGE sql STABLE STRICT
RETURN coalesce((SELECT id FROM pseudonyms WHERE tenant = (_inspector()).tenant AND kind = wanted_kind AND pseudonym = name),
                CASE WHEN wanted_kind = 'user' THEN _user_named((_inspector()).tenant, name) ELSE name END);

CREATE FUNCTION _is_open(m memories, open bigint[]) RETURNS boolean LANGUAGE sql STABLE
RETURN m.space = ANY (open) AND m.hidden_from > _now();

-- All of a version's free text: each field as it is, or else as a hash and a size.
CREATE FUNCTION _words_of(m memories, is_open boolean) RETURNS jsonb LANGUAGE sql STABLE
RETURN (
    SELECT jsonb_object_agg(key, CASE WHEN is_open THEN value ELSE jsonb_build_object(
        'hash', _keyed_hash(m.user_id, value #>> '{}'), 'size', octet_length(value #>> '{}')) END)
    FROM jsonb_each(jsonb_build_object(
        'text', m.text, 'source', m.source, 'key', m.key, 'tags', m.tags, 'metadata', m.metadata, 'session', m.session,
        'speaker', m.speaker, 'document', m.document, 'ref', m.ref, 'rationale', m.rationale, 'options', m.options,
        'tool_calls', m.tool_calls, 'tool_call_id', m.tool_call_id))
    WHERE value NOT IN ('null', '[]', '{}'));

CREATE FUNCTION _has_version_in_force(memory_id uuid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM memories m WHERE id = memory_id AND _is_in_force(m, NULL));
END $$;

-- A memory's status, from its latest version. The names are MemoryStatus in model/inspection.py.
CREATE FUNCTION _status(m memories) RETURNS text LANGUAGE sql STABLE
RETURN CASE
    WHEN m.erased_at IS NOT NULL THEN 'erased'
    WHEN m.forgotten_at IS NOT NULL THEN 'forgotten'
    WHEN m.lapses_at <= _now() THEN 'expired'
    WHEN m.hidden_from <= _now() THEN 'source_gone'
    WHEN _is_in_force(m, NULL) OR m.version > 1 AND _has_version_in_force(m.id) THEN 'active'
    WHEN m.valid_from > _now() THEN 'future'
    WHEN m.valid_until IS DISTINCT FROM m.stated_until THEN 'superseded'
    ELSE 'ended' END;

CREATE TYPE _choice AS (
    "user" text, agent text, project text, chat text, kind text, type text, status text, at_risk boolean,
    memory uuid, operation text, workflow text, since timestamptz, until timestamptz, "limit" integer
);

CREATE FUNCTION _parsed_choice(choice jsonb) RETURNS _choice LANGUAGE plpgsql STABLE AS $$
DECLARE
    c _choice := jsonb_populate_record(NULL::_choice, choice);
BEGIN
    c.user := _meant('user', c.user);
    c.chat := _meant('chat', c.chat);
    RETURN c;
END $$;

-- The latest version of each memory that is chosen. A branch's copy goes by its original.
CREATE FUNCTION _chosen(c _choice) RETURNS SETOF memories LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM memories
    WHERE space IN (SELECT id FROM spaces) AND replaced_at IS NULL AND forked_from IS NULL
      AND (c.user IS NULL OR user_id = c.user) AND (c.agent IS NULL OR agent_id = c.agent)
      AND (c.project IS NULL OR project_id = c.project) AND (c.chat IS NULL OR chat_id = c.chat)
      AND (c.kind IS NULL OR kind = c.kind) AND (c.type IS NULL OR type = c.type);
END;

-- As _age_of, for a scan that has joined `usage`.
CREATE FUNCTION _joined_age(u usage, confidence float8, recorded_at timestamptz) RETURNS _age LANGUAGE sql STABLE
RETURN _aged(coalesce(u, (NULL, NULL, NULL, confidence, 0, 0, false, NULL)::usage), recorded_at, _now());

CREATE FUNCTION _is_faded(age _age) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN age.current_confidence < 0.3;

CREATE FUNCTION _is_expiring(hidden_from timestamptz) RETURNS boolean LANGUAGE sql STABLE
RETURN hidden_from <= _now() + interval '720 hours';

-- After the first four, these are the fields of Inspected in model/inspection.py.
CREATE TYPE _inspected AS (
    arrived_at timestamptz, owner_id text, is_open boolean, words jsonb,
    id uuid, kind text, type text, visibility text, user_name text, agent_id text, project_id text, chat_name text, branch text,
    status text, original_confidence float8, confidence float8, current_confidence float8, decay_rate float8, uses integer,
    last_used_at timestamptz, value float8, tier text, archived boolean, recorded_at timestamptz, expires_at timestamptz,
    purge_at timestamptz, versions integer
);

CREATE FUNCTION _as_inspected(m memories, open bigint[]) RETURNS _inspected LANGUAGE plpgsql STABLE AS $$
DECLARE
    age _age := _age_of(m);
    is_open boolean := _is_open(m, open);
BEGIN
    RETURN (
        m.arrived_at, CASE WHEN is_open THEN m.user_id END, is_open, _words_of(m, is_open), m.id, m.kind, m.type, m.visibility,
        _known_as('user', m.user_id), m.agent_id, m.project_id, _known_as('chat', m.chat_id), m.branch, _status(m), m.confidence,
        age.confidence, round(age.current_confidence * 10000) / 10000, age.decay_rate, age.uses, age.last_used_at,
        round(age.value * 10000) / 10000, (SELECT name FROM _tiers() WHERE rank = age.tier), age.archived, m.recorded_at,
        CASE WHEN isfinite(m.hidden_from) THEN m.hidden_from ELSE m.lapses_at END, _purge_time(m), m.version)::_inspected;
END $$;

-- One page, newest first.
CREATE FUNCTION _debug_list(caller jsonb, choice jsonb, before_time timestamptz, before_id uuid) RETURNS SETOF _inspected
LANGUAGE plpgsql AS $$
DECLARE
    open bigint[] := _begin_debug(caller);
    c _choice := _parsed_choice(choice);
    page bigint[] := ARRAY(
        SELECT entry FROM _chosen(c) m LEFT JOIN usage u USING (id, tenant)
        WHERE (before_time IS NULL OR (arrived_at, id) < (before_time, before_id))
          AND (c.status IS NULL OR _status(m) = c.status)
          AND (c.at_risk IS NOT TRUE OR hidden_from > _now()
               AND (_is_expiring(hidden_from) OR _is_faded(_joined_age(u, m.confidence, recorded_at))))
        ORDER BY arrived_at DESC, id DESC LIMIT c.limit + 1);
BEGIN
    RETURN QUERY SELECT shown.* FROM memories m, _as_inspected(m, open) shown WHERE entry = ANY (page)
    ORDER BY m.arrived_at DESC, m.id DESC;
END $$;

CREATE FUNCTION _latest_in_reach(memory_id uuid) RETURNS memories LANGUAGE plpgsql STABLE AS $$
DECLARE
    latest memories;
BEGIN
    SELECT * INTO latest FROM memories WHERE id = memory_id AND replaced_at IS NULL AND forked_from IS NULL;
    IF NOT FOUND THEN
        PERFORM _fail('NotFound', 'There is no memory %L within this credential''s reach. Check the id; it may have been purged.', memory_id::text);
    END IF;
    RETURN latest;
END $$;

CREATE FUNCTION _debug_memory(caller jsonb, memory_id uuid) RETURNS _inspected LANGUAGE plpgsql AS $$
DECLARE
    open bigint[] := _begin_debug(caller);
BEGIN
    RETURN _as_inspected(_latest_in_reach(memory_id), open);
END $$;

CREATE FUNCTION _debug_versions(caller jsonb, memory_id uuid, before bigint, most integer)
RETURNS TABLE (entry bigint, is_open boolean, words jsonb, version integer, branch text, visibility text, recorded_at timestamptz,
               valid_from timestamptz, valid_until timestamptz, derived_from uuid[], indexed boolean, vectors bigint)
LANGUAGE plpgsql AS $$
DECLARE
    open bigint[] := _begin_debug(caller);
BEGIN
    RETURN QUERY
    SELECT m.entry, _is_open(m, open), _words_of(m, _is_open(m, open)), m.version, m.branch, m.visibility, m.recorded_at,
           m.valid_from, m.valid_until, m.derived_from, EXISTS (SELECT FROM entries e WHERE e.entry = m.entry),
           (SELECT count(*) FROM vectors v WHERE v.entry = m.entry AND model = (SELECT id FROM models WHERE active))
    FROM memories m WHERE (m.id = memory_id OR m.forked_from = memory_id) AND (before IS NULL OR m.entry < before)
    ORDER BY m.entry DESC LIMIT most;
END $$;

CREATE FUNCTION _debug_counts(caller jsonb, choice jsonb) RETURNS TABLE (agent text, kind text, status text, memories bigint)
LANGUAGE plpgsql AS $$
DECLARE
    c _choice;
BEGIN
    PERFORM _begin_debug(caller);
    c := _parsed_choice(choice);
    RETURN QUERY SELECT m.agent_id, m.kind, _status(m), count(*) FROM _chosen(c) m GROUP BY 1, 2, 3;
END $$;

-- Of all versions. The columns are the fields of Storage in model/statistics.py.
CREATE FUNCTION _debug_storage(caller jsonb, choice jsonb)
RETURNS TABLE (versions bigint, text_bytes bigint, model text, dimensions integer, vectors bigint, vector_bytes bigint,
               searchable bigint, unindexed bigint, waiting_for_vectors bigint)
LANGUAGE plpgsql SET enable_nestloop = off AS $$
DECLARE
    c _choice;
    used models;
    own bigint[];
BEGIN
    PERFORM _begin_debug(caller);
    c := _parsed_choice(choice);
    SELECT * INTO used FROM models WHERE active;
    own := _indexed_spaces(caller->>'tenant');
    RETURN QUERY
    SELECT count(*), coalesce(sum(octet_length(m.text)), 0), used.name, used.dimensions, coalesce(sum(v.parts), 0)::bigint,
           coalesce(sum(v.parts) * 2 * used.dimensions, 0)::bigint, count(e.entry),
           count(*) FILTER (WHERE m.hidden_from > _now() AND e.entry IS NULL),
           count(*) FILTER (WHERE m.hidden_from > _now() AND v.entry IS NULL)
    FROM memories m
    LEFT JOIN entries e ON e.entry = m.entry AND e.space = ANY (own)
    LEFT JOIN (SELECT entry, count(*) AS parts FROM vectors p WHERE space = ANY (own) AND p.model = used.id GROUP BY entry) v ON v.entry = m.entry
    WHERE m.space = ANY (own) AND (c.agent IS NULL OR m.agent_id = c.agent) AND (c.project IS NULL OR m.project_id = c.project);
END $$;

CREATE FUNCTION _debug_decay(caller jsonb, choice jsonb, first_days integer[])
RETURNS TABLE (cohort integer, memories bigint, mean_original float8, mean_current float8, unused bigint, faded bigint,
               expiring bigint, at_risk bigint)
LANGUAGE plpgsql AS $$
DECLARE
    c _choice;
BEGIN
    PERFORM _begin_debug(caller);
    c := _parsed_choice(choice);
    RETURN QUERY
    SELECT width_bucket(days, first_days), count(*), avg(confidence), avg((age).current_confidence),
           count(*) FILTER (WHERE (age).uses = 0), count(*) FILTER (WHERE _is_faded(age)), count(*) FILTER (WHERE is_expiring),
           count(*) FILTER (WHERE _is_faded(age) OR is_expiring)
    FROM (
        SELECT greatest(floor(date_part('epoch', _now() - recorded_at) / 86400), 0)::integer AS days, m.confidence,
               _joined_age(u, m.confidence, recorded_at) AS age, _is_expiring(hidden_from) AS is_expiring
        FROM _chosen(c) m LEFT JOIN usage u USING (id, tenant) WHERE hidden_from > _now() OFFSET 0) aged
    GROUP BY 1;
END $$;

CREATE FUNCTION _is_search(operation text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN operation IN ('recall', 'context', 'ask', 'chat_completion');

CREATE FUNCTION _is_reading(operation text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN _is_search(operation) OR operation IN ('get', 'list', 'messages', 'history', 'changes', 'follow', 'dependents',
    'compare_branch', 'reviews', 'room.preview');

CREATE FUNCTION _is_failure(outcome text) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN outcome NOT IN ('ok', 'skipped');

-- Debug calls are left out unless they are asked for, or looking would change what is seen.
CREATE FUNCTION _logged(c _choice, pseudonyms text[]) RETURNS SETOF access_log LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM access_log
    WHERE at >= coalesce(c.since, '-infinity') AND at < coalesce(c.until, 'infinity')
      AND (c.user IS NULL OR user_pseudonym = ANY (pseudonyms)) AND (c.agent IS NULL OR agent = c.agent)
      AND (c.project IS NULL OR project = c.project) AND (c.workflow IS NULL OR workflow = c.workflow)
      AND (c.memory IS NULL OR c.memory = ANY (memory_ids))
      AND CASE WHEN c.operation IS NULL THEN NOT starts_with(operation, 'debug.') ELSE operation = c.operation END;
END;

-- After the first two, the columns are the fields of Activity in model/statistics.py.
CREATE FUNCTION _debug_activity(caller jsonb, choice jsonb)
RETURNS TABLE (part text, name text, calls bigint, failed_calls bigint, attempts bigint, failures bigint, degraded bigint,
               cache_hits bigint, runs bigint, runs_with_memory bigint, mean_score float8, median_ms float8, p95_ms float8,
               tokens bigint, cost float8, unpriced_calls bigint)
LANGUAGE plpgsql AS $$
DECLARE
    c _choice;
BEGIN
    PERFORM _begin_debug(caller);
    c := _parsed_choice(choice);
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
        FROM _logged(c, NULL) e OFFSET 0) l
    GROUP BY GROUPING SETS ((), (agent), (workflow));
END $$;

CREATE FUNCTION _debug_log(caller jsonb, choice jsonb, before_time timestamptz, before_number bigint) RETURNS SETOF access_log
LANGUAGE plpgsql AS $$
DECLARE
    c _choice;
    names text[];
BEGIN
    PERFORM _begin_debug(caller);
    c := _parsed_choice(choice);
    -- Someone who was erased has only their pseudonym.
    names := _pseudonyms_of(caller->>'tenant', 'user', c.user) || c.user;
    RETURN QUERY SELECT * FROM _logged(c, names) WHERE tenant = caller->>'tenant' AND (before_time IS NULL OR (at, number) < (before_time, before_number))
    ORDER BY at DESC, number DESC LIMIT c.limit + 1;
END $$;

CREATE FUNCTION _debug_log_totals(caller jsonb, choice jsonb, OUT operations jsonb, OUT failures bigint, OUT reads bigint,
                                  OUT uses bigint, OUT most_read jsonb)
LANGUAGE plpgsql AS $$
DECLARE
    c _choice;
    names text[];
BEGIN
    PERFORM _begin_debug(caller);
    c := _parsed_choice(choice);
    names := _pseudonyms_of(caller->>'tenant', 'user', c.user) || c.user;
    SELECT coalesce(jsonb_object_agg(operation, calls), '{}'), coalesce(sum(failed), 0) INTO operations, failures FROM (
        SELECT operation, count(*) AS calls, count(*) FILTER (WHERE _is_failure(outcome)) AS failed FROM _logged(c, names) GROUP BY 1) kinds;
    WITH read AS (
        SELECT told.id, count(*) AS reads, count(*) FILTER (WHERE told.place <= l.uses) AS uses
        FROM _logged(c, names) l, unnest(l.memory_ids) WITH ORDINALITY told (id, place)
        WHERE _is_reading(operation) AND outcome = 'ok' AND (c.memory IS NULL OR told.id = c.memory) GROUP BY 1)
    SELECT coalesce(sum(read.reads), 0), coalesce(sum(read.uses), 0),
           to_jsonb(ARRAY(SELECT best FROM read best ORDER BY best.reads DESC, id LIMIT 10))
    INTO reads, uses, most_read FROM read;
END $$;

-- Names what keeps the scope from a plain space that _enter has not admitted. It decides nothing: a person is
-- named only if _enter refuses them the space when they are alone.
CREATE FUNCTION _clauses(s spaces, a _actor, scope jsonb) RETURNS TABLE (clause text, person text) LANGUAGE plpgsql STABLE AS $$
DECLARE
    is_own_chat boolean := coalesce(s.chat_id = a.chat_id, false);
    needs_project boolean := s.project_id IS NOT NULL AND NOT is_own_chat;
    needs_clearance boolean := s.visibility <> 'private' AND s.restricted_tags <> '{}';
BEGIN
    RETURN QUERY SELECT name, NULL FROM (VALUES
        ('agent', s.agent_id <> a.agent_id),
        ('branch', s.branch IS NOT NULL AND (s.branch, s.project_id) IS DISTINCT FROM (a.branch, a.project_id)),
        ('area', EXISTS (SELECT FROM tags WHERE tenant = a.tenant AND id = ANY (s.restricted_tags) AND NOT areas @> ARRAY[scope->>'area'])),
        ('project', s.project_id <> a.only_project OR needs_project AND s.project_id IS DISTINCT FROM a.project_id
            AND NOT coalesce(scope->>'projects' = '*' OR scope->'projects' ? s.project_id, false)),
        (CASE WHEN a.user_id IS NULL THEN 'no_user' ELSE 'not_alone' END,
            s.visibility IN ('private', 'chat') AND NOT is_own_chat AND NOT a.is_alone),
        ('strangers', ((SELECT strangers FROM chats WHERE tenant = a.tenant AND id = a.chat_id) OR (scope#>'{listeners,strangers}')::boolean)
            AND (s.visibility = 'team' OR needs_project OR needs_clearance)),
        ('clearance', needs_clearance AND a.user_id IS NULL AND a.chat_id IS NULL)
    ) tests (name, fails) WHERE fails;

    RETURN QUERY
    SELECT name, present.id FROM (
        SELECT id FROM (SELECT user_id FROM participants WHERE tenant = a.tenant AND chat_id = a.chat_id UNION SELECT a.user_id
                        UNION SELECT jsonb_array_elements_text(scope#>'{listeners,users}')) people (id)
        WHERE id IS NOT NULL AND s.id <> ALL (_enter(jsonb_build_object(
            'tenant', a.tenant, 'user', id, 'projects', '*', 'area', scope->>'area', 'for_owner', true))) OFFSET 0
    ) present LEFT JOIN users u ON u.tenant = a.tenant AND u.id = present.id, LATERAL (VALUES
        ('visibility', CASE s.visibility WHEN 'private' THEN s.user_id <> present.id WHEN 'team' THEN coalesce(u.role, 'client') = 'client'
            WHEN 'chat' THEN NOT is_own_chat
                AND NOT EXISTS (SELECT FROM participants WHERE tenant = a.tenant AND chat_id = s.chat_id AND user_id = present.id) END),
        ('membership', needs_project AND u.role IS DISTINCT FROM 'admin'
            AND NOT EXISTS (SELECT FROM members WHERE tenant = a.tenant AND project_id = s.project_id AND user_id = present.id)),
        ('clearance', needs_clearance AND NOT s.restricted_tags <@ coalesce(u.clearances, '{}'))
    ) tests (name, fails) WHERE fails ORDER BY present.id COLLATE "C";
END $$;

-- What stands between a memory and a recall in `scope`, short of ranking. The first row says whether the caller
-- may read it. `view` has the times asked about, and `tests` the other filters, by who set them.
CREATE FUNCTION _debug_why(caller jsonb, scope jsonb, memory_id uuid, view jsonb, tests jsonb)
RETURNS TABLE (kind text, clause text, detail text, person text, pseudonym text, inherited boolean, at timestamptz)
LANGUAGE plpgsql AS $$
DECLARE
    open bigint[] := _begin_debug(caller);
    latest memories := _latest_in_reach(memory_id);
    -- Before entering, since the policy `reading` then adds what that scope may read.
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
    PERFORM _actor_of(scope);  -- To name what a binding forbids is the caller's error, and no reason.
    BEGIN
        readable := _enter(scope);
    EXCEPTION WHEN SQLSTATE 'RT000' THEN
        refusal := SQLERRM;
        is_off := SQLSTATE = 'RT007';
    END;
    IF refusal IS NOT NULL THEN
        RETURN QUERY VALUES ('caller', _is_open(latest, open)::text, NULL, NULL, NULL, false, NULL::timestamptz),
            ('scope', CASE WHEN is_off THEN 'memory_off' ELSE 'refused' END, refusal, NULL, NULL, false, NULL);
        RETURN;
    END IF;
    a := _acting();
    f := _parsed_filter(view);
    SELECT * INTO m FROM unnest(versions) v
    ORDER BY _is_in_force(v, f) DESC, _is_known(v, f) DESC, valid_from <= coalesce(f.as_of, _now()) DESC,
        CASE WHEN valid_from > coalesce(f.as_of, _now()) THEN valid_from END, valid_from DESC, version DESC LIMIT 1;
    RETURN QUERY VALUES ('caller', _is_open(m, open)::text, NULL, NULL, NULL, false, NULL::timestamptz);

    IF m.hidden_from <= _now() THEN
        RETURN QUERY VALUES ('status', CASE WHEN latest.hidden_from <= _now() THEN _status(latest) ELSE 'source_gone' END, NULL, NULL, NULL,
            false, coalesce(latest.forgotten_at, nullif(m.hidden_from, '-infinity')));
    ELSIF NOT EXISTS (SELECT FROM entries WHERE entry = m.entry) THEN
        RETURN QUERY VALUES ('index', 'unindexed', NULL, NULL, NULL, false, NULL::timestamptz);
    ELSIF NOT EXISTS (SELECT FROM vectors WHERE entry = m.entry AND model = (SELECT id FROM models WHERE active)) THEN
        RETURN QUERY VALUES ('rank', 'no_vector', NULL, NULL, NULL, false, NULL::timestamptz);
    END IF;

    IF NOT _is_in_force(m, f) THEN
        ending := _ending_in(m, f);
        RETURN QUERY SELECT 'date', name, NULL, NULL, NULL, false, moment FROM (VALUES
            (1, 'not_yet_known', m.recorded_at, m.recorded_at > f.known_at),
            (2, 'after_fork', m.recorded_at, m.branch IS NULL AND m.project_id = f.project_id AND m.recorded_at > f.forked_at),
            (3, 'forgotten_in_branch', ending.known_at, ending.ends_at = '-infinity'),
            (4, 'not_yet_true', m.valid_from, m.valid_from > coalesce(f.as_of, _now())),
            (5, 'superseded', ending.ends_at, ending.ends_at <= least(m.stated_until, coalesce(f.as_of, _now()))),
            (6, 'ended', m.stated_until, m.stated_until <= coalesce(f.as_of, _now()))
        ) dates (place, name, moment, holds) WHERE holds ORDER BY place LIMIT 1;
    END IF;
    RETURN QUERY SELECT setter.key, test.key, NULL, NULL, NULL, false, NULL::timestamptz
    FROM jsonb_each(tests) setter, jsonb_each(setter.value) test
    WHERE _matches(m, _parsed_filter(jsonb_build_object(test.key, test.value, 'versions', ARRAY[m.entry]))) IS NOT TRUE;

    IF m.space <> ALL (readable) THEN
        SELECT * INTO own FROM spaces WHERE id = m.space;
        RETURN QUERY SELECT 'rule', c.clause, CASE WHEN c.clause IN ('visibility', 'no_user', 'not_alone') THEN s.visibility END,
            c.person, _known_as('user', c.person), s.id = ANY (own.requires), NULL::timestamptz
        FROM (SELECT s FROM spaces s WHERE id = ANY (own.requires || coalesce(own.base, own.id)) AND id <> ALL (readable) OFFSET 0) closed,
            LATERAL (SELECT (closed.s).*) s, _clauses(closed.s, a, scope) c;
        IF NOT FOUND THEN
            RETURN QUERY VALUES ('rule', 'other', NULL, NULL, NULL, false, NULL::timestamptz);
        END IF;
    END IF;
END $$;

CALL _run_as_debug('_debug_list', '_debug_memory', '_debug_versions', '_debug_counts', '_debug_storage', '_debug_decay',
    '_debug_activity', '_debug_log', '_debug_log_totals', '_debug_why');
-- None of these changes a row.
CALL _grant_to_debug('EXECUTE ON FUNCTION _fail, _now, _user_named, _thread, _layer, _acting, _readable, _held, _actor_of, _enter, '
    '_indexed_spaces, _tiers, _aged, _age_of, _parsed_filter, _knows, _ending_in, _is_known, _is_in_force, _meets, _matches, '
    '_purge_time, _pseudonyms_of');
CALL _grant_to_debug('EXECUTE ON FUNCTION _inspector, _begin_debug, _keyed_hash, _known_as, _meant, _is_open, _words_of, '
    '_has_version_in_force, _status, _parsed_choice, _chosen, _joined_age, _is_faded, _is_expiring, _as_inspected, '
    '_latest_in_reach, _is_search, _is_reading, _is_failure, _logged, _clauses');
CALL _seal();

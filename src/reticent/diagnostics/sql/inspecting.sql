-- The debug role, and its queries about memories. It sees private text only as hashes.

CREATE OR REPLACE PROCEDURE _grant_to_debug(privileges text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT %s TO %I', privileges, _debug_role());
END $$;

-- Grant the debug role a table only through this, so that it never gets more than SELECT.
CREATE OR REPLACE PROCEDURE _show_to_debug(name regclass, condition text, columns text DEFAULT NULL) LANGUAGE plpgsql AS $$
BEGIN
    CALL _grant_to_debug(format('SELECT %s ON %s', '(' || columns || ')', name));
    EXECUTE format('CREATE POLICY debugging ON %s FOR SELECT TO %I USING (%s)', name, _debug_role(), condition);
END $$;

CREATE OR REPLACE PROCEDURE _hide_from_debug(VARIADIC names regclass[]) LANGUAGE plpgsql AS $$
DECLARE
    name regclass;
BEGIN
    FOREACH name IN ARRAY names LOOP
        EXECUTE format('DROP POLICY debugging ON %1$s; REVOKE ALL ON %1$s FROM %2$I', name, _debug_role());
    END LOOP;
END $$;

-- These scan a whole tenant, whose size the planner cannot see, and most of their arguments are optional.
CREATE OR REPLACE PROCEDURE _run_as_debug(VARIADIC functions regproc[]) LANGUAGE plpgsql AS $$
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

-- The tenant and the bindings of the calling credential. Outside a debug call it is null, which admits nothing.
CREATE OR REPLACE FUNCTION _inspector() RETURNS _actor LANGUAGE sql STABLE
RETURN nullif(current_setting('reticent.inspector', true), '')::_actor;

-- `caller` is the credential's own scope. Returns the spaces whose text it may read.
CREATE OR REPLACE FUNCTION _begin_debug(caller jsonb) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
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
    CALL _show_to_debug('former_participants', own_tenant);
    CALL _show_to_debug('group_members', own_tenant);
    CALL _show_to_debug('tags', own_tenant);
    CALL _show_to_debug('users', own_tenant, 'tenant, id, role, clearances');
    CALL _show_to_debug('chats', own_tenant, 'tenant, id, project_id, history, strangers, stranger_presence');
    -- These name no tenant and hold no text. They are reached through the tenant's spaces and models.
    CALL _show_to_debug('entries', '(SELECT (_inspector()).tenant IS NOT NULL)');
    CALL _show_to_debug('vectors', '(SELECT (_inspector()).tenant IS NOT NULL)');
    CALL _show_to_debug('unembedded', '(SELECT (_inspector()).tenant IS NOT NULL)');
END $$;

-- The owner is part of the key, so that nobody can test a guess by storing it as a memory of their own.
CREATE OR REPLACE FUNCTION _keyed_hash(owner text, content text) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    key bytea := (SELECT sha256(secret || convert_to(json_build_array((_inspector()).tenant, owner)::text, 'UTF8')) FROM hash_secret);
BEGIN
    RETURN left(encode(sha256(key || sha256(key || convert_to(content, 'UTF8'))), 'hex'), 16);
END $$;

-- Returns a pseudonym. The debug role cannot create one, so it uses a hash for someone who has none yet.
CREATE OR REPLACE FUNCTION _pseudonym_or_hash(wanted_kind text, name text) RETURNS text LANGUAGE sql STABLE STRICT
RETURN coalesce((_pseudonyms_of((_inspector()).tenant, wanted_kind, name))[1], '#' || _keyed_hash(wanted_kind, name));

-- The user or the chat that a filter names, by id, alias or pseudonym.
CREATE OR REPLACE FUNCTION _resolve_filter(wanted_kind text, name text) RETURNS text LANGUAGE sql STABLE STRICT
RETURN coalesce((SELECT id FROM pseudonyms WHERE tenant = (_inspector()).tenant AND kind = wanted_kind AND pseudonym = name),
                CASE WHEN wanted_kind = 'user' THEN _user_named((_inspector()).tenant, name) ELSE name END);

CREATE OR REPLACE FUNCTION _is_open(m memories, open bigint[]) RETURNS boolean LANGUAGE sql STABLE
RETURN m.space = ANY (open) AND m.hidden_from > _now();

-- All of a version's free text: each field as it is, or else as a hash and a size.
CREATE OR REPLACE FUNCTION _text_fields(m memories, is_open boolean) RETURNS jsonb LANGUAGE sql STABLE
RETURN (
    SELECT jsonb_object_agg(key, CASE WHEN is_open THEN value ELSE jsonb_build_object(
        'hash', _keyed_hash(m.user_id, value #>> '{}'), 'size', octet_length(value #>> '{}')) END)
    FROM jsonb_each(jsonb_build_object(
        'text', m.text, 'source', m.source, 'key', m.key, 'tags', m.tags, 'metadata', m.metadata, 'session', m.session,
        'speaker', m.speaker, 'document', m.document, 'ref', m.ref, 'rationale', m.rationale, 'options', m.options,
        'tool_calls', m.tool_calls, 'tool_call_id', m.tool_call_id))
    WHERE value NOT IN ('null', '[]', '{}'));

CREATE OR REPLACE FUNCTION _has_version_in_force(memory_id uuid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM memories m WHERE id = memory_id AND _is_in_force(m, NULL));
END $$;

-- A memory's status, from its latest version. The names are MemoryStatus in inspection_models.py.
CREATE OR REPLACE FUNCTION _status(m memories) RETURNS text LANGUAGE sql STABLE
RETURN CASE
    WHEN m.erased_at IS NOT NULL THEN 'erased'
    WHEN m.forgotten_at IS NOT NULL THEN 'forgotten'
    WHEN m.lapses_at <= _now() THEN 'expired'
    WHEN m.hidden_from <= _now() THEN 'source_gone'
    WHEN _is_in_force(m, NULL) OR m.version > 1 AND _has_version_in_force(m.id) THEN 'active'
    WHEN m.valid_from > _now() THEN 'future'
    WHEN m.valid_until IS DISTINCT FROM m.stated_until THEN 'superseded'
    ELSE 'ended' END;

CREATE TYPE _debug_filters AS (
    "user" text, agent text, project text, chat text, kind text, type text, status text, at_risk boolean,
    memory uuid, operation text, workflow text, since timestamptz, until timestamptz, "limit" integer
);

CREATE OR REPLACE FUNCTION _parse_debug_filters(filters jsonb) RETURNS _debug_filters LANGUAGE plpgsql STABLE AS $$
DECLARE
    c _debug_filters := jsonb_populate_record(NULL::_debug_filters, filters);
BEGIN
    c.user := _resolve_filter('user', c.user);
    c.chat := _resolve_filter('chat', c.chat);
    RETURN c;
END $$;

-- The latest version of each memory that matches the filters. A copy in a branch is matched by its original.
CREATE OR REPLACE FUNCTION _matching_memories(c _debug_filters) RETURNS SETOF memories LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM memories
    WHERE space IN (SELECT id FROM spaces) AND replaced_at IS NULL AND forked_from IS NULL
      AND (c.user IS NULL OR user_id = c.user) AND (c.agent IS NULL OR agent_id = c.agent)
      AND (c.project IS NULL OR project_id = c.project) AND (c.chat IS NULL OR chat_id = c.chat)
      AND (c.kind IS NULL OR kind = c.kind) AND (c.type IS NULL OR type = c.type);
END;

-- As _age_of, for a scan that has joined `usage`.
CREATE OR REPLACE FUNCTION _joined_age(u usage, confidence float8, recorded_at timestamptz) RETURNS _age LANGUAGE sql STABLE
RETURN _compute_age(coalesce(_apply_ratings(u, for_expiry => false), (NULL, NULL, NULL, confidence, 0, 0, false, NULL)::usage), recorded_at, _now());

CREATE OR REPLACE FUNCTION _is_faded(age _age) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN age.current_confidence < 0.3;

CREATE OR REPLACE FUNCTION _is_expiring(hidden_from timestamptz) RETURNS boolean LANGUAGE sql STABLE
RETURN hidden_from <= _now() + interval '720 hours';

-- After the first four, these are the fields of Inspected in inspection_models.py.
CREATE TYPE _inspected AS (
    arrived_at timestamptz, owner_id text, is_open boolean, words jsonb,
    id uuid, kind text, type text, visibility text, user_name text, agent_id text, project_id text, chat_name text, branch text,
    status text, original_confidence float8, confidence float8, current_confidence float8, decay_rate float8, uses integer,
    last_used_at timestamptz, value float8, tier text, archived boolean, recorded_at timestamptz, expires_at timestamptz,
    purge_at timestamptz, versions integer
);

CREATE OR REPLACE FUNCTION _as_inspected(m memories, open bigint[]) RETURNS _inspected LANGUAGE plpgsql STABLE AS $$
DECLARE
    age _age := _age_of(m);
    is_open boolean := _is_open(m, open);
BEGIN
    RETURN (
        m.arrived_at, CASE WHEN is_open THEN m.user_id END, is_open, _text_fields(m, is_open), m.id, m.kind, m.type, m.visibility,
        _pseudonym_or_hash('user', m.user_id), m.agent_id, m.project_id, _pseudonym_or_hash('chat', m.chat_id), m.branch, _status(m), m.confidence,
        age.confidence, round(age.current_confidence * 10000) / 10000, age.decay_rate, age.uses, age.last_used_at,
        round(age.value * 10000) / 10000, (SELECT name FROM _tiers() WHERE rank = age.tier), age.archived, m.recorded_at,
        CASE WHEN isfinite(m.hidden_from) THEN m.hidden_from ELSE m.lapses_at END, _purge_time(m), m.version)::_inspected;
END $$;

-- One page, newest first.
CREATE OR REPLACE FUNCTION _debug_list(caller jsonb, filters jsonb, before_time timestamptz, before_id uuid) RETURNS SETOF _inspected
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    open bigint[] := _begin_debug(caller);
    c _debug_filters := _parse_debug_filters(filters);
    page bigint[] := ARRAY(
        SELECT entry FROM _matching_memories(c) m LEFT JOIN usage u USING (id, tenant)
        WHERE (before_time IS NULL OR (arrived_at, id) < (before_time, before_id))
          AND (c.status IS NULL OR _status(m) = c.status)
          AND (c.at_risk IS NOT TRUE OR hidden_from > _now()
               AND (_is_expiring(hidden_from) OR _is_faded(_joined_age(u, m.confidence, recorded_at))))
        ORDER BY arrived_at DESC, id DESC LIMIT c.limit + 1);
BEGIN
    RETURN QUERY SELECT shown.* FROM memories m, _as_inspected(m, open) shown WHERE entry = ANY (page)
    ORDER BY m.arrived_at DESC, m.id DESC;
END $$;
CALL _run_as_debug('_debug_list');

CREATE OR REPLACE FUNCTION _latest_in_reach(memory_id uuid) RETURNS memories LANGUAGE plpgsql STABLE AS $$
DECLARE
    latest memories;
BEGIN
    SELECT * INTO latest FROM memories WHERE id = memory_id AND replaced_at IS NULL AND forked_from IS NULL;
    IF NOT FOUND THEN
        PERFORM _fail('NotFound', 'There is no memory %L within this credential''s reach. Check the id; it may have been purged.', memory_id::text);
    END IF;
    RETURN latest;
END $$;

CREATE OR REPLACE FUNCTION _debug_memory(caller jsonb, memory_id uuid) RETURNS _inspected
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    open bigint[] := _begin_debug(caller);
BEGIN
    RETURN _as_inspected(_latest_in_reach(memory_id), open);
END $$;
CALL _run_as_debug('_debug_memory');

CREATE OR REPLACE FUNCTION _debug_versions(caller jsonb, memory_id uuid, before bigint, most integer)
RETURNS TABLE (entry bigint, is_open boolean, words jsonb, version integer, branch text, visibility text, recorded_at timestamptz,
               valid_from timestamptz, valid_until timestamptz, derived_from uuid[], indexed boolean, vectors bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    open bigint[] := _begin_debug(caller);
BEGIN
    RETURN QUERY
    SELECT m.entry, _is_open(m, open), _text_fields(m, _is_open(m, open)), m.version, m.branch, m.visibility, m.recorded_at,
           m.valid_from, m.valid_until, m.derived_from, EXISTS (SELECT FROM entries e WHERE e.entry = m.entry),
           (SELECT count(*) FROM vectors v WHERE v.entry = m.entry AND model = (SELECT id FROM models WHERE active))
    FROM memories m WHERE (m.id = memory_id OR m.forked_from = memory_id) AND (before IS NULL OR m.entry < before)
    ORDER BY m.entry DESC LIMIT most;
END $$;
CALL _run_as_debug('_debug_versions');

CREATE OR REPLACE FUNCTION _debug_counts(caller jsonb, filters jsonb) RETURNS TABLE (agent text, kind text, status text, memories bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    c _debug_filters;
BEGIN
    PERFORM _begin_debug(caller);
    c := _parse_debug_filters(filters);
    RETURN QUERY SELECT m.agent_id, m.kind, _status(m), count(*) FROM _matching_memories(c) m GROUP BY 1, 2, 3;
END $$;
CALL _run_as_debug('_debug_counts');

-- Counts all versions. The columns are the fields of Storage in statistics_models.py.
CREATE OR REPLACE FUNCTION _debug_storage(caller jsonb, filters jsonb)
RETURNS TABLE (versions bigint, text_bytes bigint, model text, dimensions integer, vectors bigint, vector_bytes bigint,
               searchable bigint, unindexed bigint, waiting_for_vectors bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp SET enable_nestloop = off AS $$
DECLARE
    c _debug_filters;
    used models;
    own bigint[];
BEGIN
    PERFORM _begin_debug(caller);
    c := _parse_debug_filters(filters);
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
CALL _run_as_debug('_debug_storage');

CREATE OR REPLACE FUNCTION _debug_decay(caller jsonb, filters jsonb, first_days integer[])
RETURNS TABLE (cohort integer, memories bigint, mean_original float8, mean_current float8, unused bigint, faded bigint,
               expiring bigint, at_risk bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    c _debug_filters;
BEGIN
    PERFORM _begin_debug(caller);
    c := _parse_debug_filters(filters);
    RETURN QUERY
    SELECT width_bucket(days, first_days), count(*), avg(confidence), avg((age).current_confidence),
           count(*) FILTER (WHERE (age).uses = 0), count(*) FILTER (WHERE _is_faded(age)), count(*) FILTER (WHERE is_expiring),
           count(*) FILTER (WHERE _is_faded(age) OR is_expiring)
    FROM (
        SELECT greatest(floor(date_part('epoch', _now() - recorded_at) / 86400), 0)::integer AS days, m.confidence,
               _joined_age(u, m.confidence, recorded_at) AS age, _is_expiring(hidden_from) AS is_expiring
        FROM _matching_memories(c) m LEFT JOIN usage u USING (id, tenant) WHERE hidden_from > _now() OFFSET 0) aged
    GROUP BY 1;
END $$;
CALL _run_as_debug('_debug_decay');

-- None of these changes a row.
CALL _grant_to_debug('EXECUTE ON FUNCTION _fail, _now, _user_named, _thread, _layer, _current_actor, _readable, _changeable_ids, _actor_of, _enter, '
    '_indexed_spaces, _tiers, _compute_age, _age_of, _parse_filter, _view_includes, _ending_in, _is_known, _is_in_force, _matches, '
    '_joined, _negated, _same_json, _field_predicate, _refuse_operator, _is_foreign_operator, _where_predicate, '
    '_purge_time, _pseudonyms_of');
CALL _grant_to_debug('EXECUTE ON FUNCTION _inspector, _begin_debug, _keyed_hash, _pseudonym_or_hash, _resolve_filter, _is_open, _text_fields, '
    '_has_version_in_force, _status, _parse_debug_filters, _matching_memories, _joined_age, _is_faded, _is_expiring, _as_inspected, '
    '_latest_in_reach');

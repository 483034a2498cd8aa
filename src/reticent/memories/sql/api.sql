-- The public SQL functions, described in docs/guides/sql.md. New arguments and columns go last, so that old calls keep working.

CREATE TYPE memory AS (
    id uuid, text text, kind text, type text, user_id text, agent_id text, project_id text, chat_id text, session text,
    document text, speaker text, role text, visibility text, tags text[], metadata jsonb, source text, confidence float8,
    key text, valid_from timestamptz, valid_until timestamptz, recorded_at timestamptz, expires_at timestamptz,
    version integer, ref text, tool_calls jsonb, tool_call_id text, derived_from uuid[],
    status text, rationale text, options text[], audience jsonb, pinned boolean
);

CREATE TYPE hit AS (
    score float8,
    id uuid, text text, kind text, type text, user_id text, agent_id text, project_id text, chat_id text, session text,
    document text, speaker text, role text, visibility text, tags text[], metadata jsonb, source text, confidence float8,
    key text, valid_from timestamptz, valid_until timestamptz, recorded_at timestamptz, expires_at timestamptz,
    version integer, ref text, tool_calls jsonb, tool_call_id text, derived_from uuid[],
    status text, rationale text, options text[], audience jsonb, pinned boolean
);

-- Finishes a write: stores the caller's embeddings, logs the call, and returns the memories.
CREATE OR REPLACE FUNCTION _finish_write(scope jsonb, operation text, began timestamptz, written _memory_result[], embeddings vector[])
RETURNS SETOF memory LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _take_embedding(scope->>'tenant', (written[place]).entry, embeddings[array_lower(embeddings, 1) + place - 1]::real[])
    FROM generate_subscripts(written, 1) place
    -- The embedding is of the text as it was sent.
    WHERE NOT EXISTS (SELECT FROM removed_values r WHERE r.entry = (written[place]).entry AND r.original ? 'text');
    PERFORM _log_call(scope, operation, began, written, '{}');
    RETURN QUERY SELECT * FROM jsonb_populate_recordset(NULL::memory, to_jsonb(written));
END $$;

-- `supersedes` takes one id, and making it an array would break existing calls. `also_supersedes` takes any number.
CREATE OR REPLACE FUNCTION remember(
    text text,
    user_id text DEFAULT NULL, agent_id text DEFAULT NULL, project_id text DEFAULT NULL, chat_id text DEFAULT NULL,
    area text DEFAULT NULL, branch text DEFAULT NULL, workflow text DEFAULT NULL, request_id text DEFAULT NULL,
    type text DEFAULT NULL, visibility text DEFAULT NULL, tags text[] DEFAULT NULL, metadata jsonb DEFAULT NULL,
    source text DEFAULT NULL, confidence float8 DEFAULT NULL, key text DEFAULT NULL, valid_from timestamptz DEFAULT NULL,
    valid_until timestamptz DEFAULT NULL, expires_at timestamptz DEFAULT NULL, supersedes uuid DEFAULT NULL,
    derived_from uuid[] DEFAULT NULL, embedding vector DEFAULT NULL, service boolean DEFAULT false,
    status text DEFAULT NULL, rationale text DEFAULT NULL, options text[] DEFAULT NULL, also_supersedes uuid[] DEFAULT NULL,
    audience jsonb DEFAULT NULL, pinned boolean DEFAULT NULL)
RETURNS SETOF memory LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    began timestamptz := clock_timestamp();
    scope jsonb := _caller('write', _scope(user_id, agent_id, project_id, chat_id, area, branch, workflow, request_id), service);
    superseded uuid[] := ARRAY(SELECT supersedes WHERE supersedes IS NOT NULL UNION SELECT target FROM unnest(also_supersedes) target WHERE target IS NOT NULL);
    draft jsonb := _checked_draft(jsonb_build_object(
        'kind', 'note', 'text', text, 'type', type, 'visibility', visibility, 'tags', tags, 'metadata', metadata,
        'source', source, 'confidence', confidence, 'key', key, 'valid_from', valid_from, 'valid_until', valid_until,
        'expires_at', expires_at, 'supersedes', superseded, 'derived_from', derived_from,
        'status', status, 'rationale', rationale, 'options', options, 'audience', audience, 'pinned', pinned));
BEGIN
    RETURN QUERY SELECT * FROM _finish_write(
        scope, 'remember', began, ARRAY(SELECT w FROM _write(scope, jsonb_build_array(draft)) w), ARRAY[embedding]);
END $$;

CREATE OR REPLACE FUNCTION add_message(
    content text,
    user_id text DEFAULT NULL, agent_id text DEFAULT NULL, project_id text DEFAULT NULL, chat_id text DEFAULT NULL,
    area text DEFAULT NULL, branch text DEFAULT NULL, workflow text DEFAULT NULL, request_id text DEFAULT NULL,
    session text DEFAULT NULL, role text DEFAULT NULL, speaker text DEFAULT NULL, at timestamptz DEFAULT NULL,
    ref text DEFAULT NULL, metadata jsonb DEFAULT NULL, tool_calls jsonb DEFAULT NULL, tool_call_id text DEFAULT NULL,
    derived_from uuid[] DEFAULT NULL, embedding vector DEFAULT NULL, service boolean DEFAULT false,
    visibility text DEFAULT NULL, audience jsonb DEFAULT NULL, tags text[] DEFAULT NULL)
RETURNS SETOF memory LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    began timestamptz := clock_timestamp();
    scope jsonb := _caller('write', _scope(user_id, agent_id, project_id, chat_id, area, branch, workflow, request_id), service);
    draft jsonb := _checked_draft(jsonb_build_object(
        'kind', 'message', 'text', coalesce(content, ''), 'session', coalesce(session, 'default'), 'role', coalesce(role, 'user'),
        'speaker', speaker, 'valid_from', at, 'ref', ref, 'metadata', metadata, 'tool_calls', tool_calls,
        'tool_call_id', tool_call_id, 'derived_from', derived_from, 'visibility', visibility, 'audience', audience, 'tags', tags));
BEGIN
    RETURN QUERY SELECT * FROM _finish_write(
        scope, 'add_messages', began, ARRAY(SELECT w FROM _write(scope, jsonb_build_array(draft)) w), ARRAY[embedding]);
END $$;

CREATE OR REPLACE FUNCTION add_document(
    name text, chunks text[],
    user_id text DEFAULT NULL, agent_id text DEFAULT NULL, project_id text DEFAULT NULL, chat_id text DEFAULT NULL,
    area text DEFAULT NULL, branch text DEFAULT NULL, workflow text DEFAULT NULL, request_id text DEFAULT NULL,
    type text DEFAULT NULL, visibility text DEFAULT NULL, tags text[] DEFAULT NULL, metadata jsonb DEFAULT NULL,
    source text DEFAULT NULL, embeddings vector[] DEFAULT NULL, service boolean DEFAULT false, bring_back boolean DEFAULT false,
    replace boolean DEFAULT false, audience jsonb DEFAULT NULL)
RETURNS SETOF memory LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    began timestamptz := clock_timestamp();
    scope jsonb := _caller('write', _scope(user_id, agent_id, project_id, chat_id, area, branch, workflow, request_id), service);
    drafts jsonb;
BEGIN
    PERFORM _require(name IS NOT NULL AND coalesce(cardinality(chunks), 0) > 0, 'InvalidInput', 'A document needs a name, and one chunk or more.'),
        _require(cardinality(embeddings) = cardinality(chunks), 'InvalidInput', 'There are %s chunks and %s embeddings. Give one for each, or none.',
            cardinality(chunks)::text, cardinality(embeddings)::text);
    SELECT jsonb_agg(_checked_draft(jsonb_build_object(
        'kind', 'chunk', 'document', name, 'text', chunk, 'type', type, 'visibility', visibility, 'tags', tags,
        'metadata', metadata, 'source', source, 'audience', audience))) INTO drafts FROM unnest(chunks) chunk;
    scope := scope || jsonb_build_object('bring_back', CASE WHEN bring_back THEN 'forgotten' END, 'replace', replace);
    RETURN QUERY SELECT * FROM _finish_write(scope, 'ingest', began, ARRAY(SELECT w FROM _write_document(scope, drafts) w), embeddings);
END $$;

CREATE OR REPLACE FUNCTION recall(
    query text DEFAULT '',
    user_id text DEFAULT NULL, agent_id text DEFAULT NULL, project_id text DEFAULT NULL, chat_id text DEFAULT NULL,
    area text DEFAULT NULL, branch text DEFAULT NULL, workflow text DEFAULT NULL, request_id text DEFAULT NULL,
    embedding vector DEFAULT NULL, max_results integer DEFAULT 10, min_score float8 DEFAULT NULL,
    types text[] DEFAULT NULL, kinds text[] DEFAULT NULL, layers text[] DEFAULT NULL, sources text[] DEFAULT NULL,
    session text DEFAULT NULL, tags text[] DEFAULT NULL, where_metadata jsonb DEFAULT NULL, since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL, as_of timestamptz DEFAULT NULL, known_at timestamptz DEFAULT NULL,
    statuses text[] DEFAULT NULL, document text DEFAULT NULL, projects text[] DEFAULT NULL, now timestamptz DEFAULT NULL, service boolean DEFAULT false,
    chats text[] DEFAULT NULL, pinned boolean DEFAULT NULL)
RETURNS SETOF hit LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    began timestamptz := clock_timestamp();
    scope jsonb := _caller('read', _scope(user_id, agent_id, project_id, chat_id, area, branch, workflow, request_id), service)
        || jsonb_build_object('projects', CASE WHEN projects = '{*}' THEN '"*"' ELSE to_jsonb(array_remove(projects, NULL)) END)
        || jsonb_strip_nulls(jsonb_build_object('chats', CASE WHEN chats = '{*}' THEN '"*"' ELSE to_jsonb(array_remove(chats, NULL)) END))
        || CASE WHEN coalesce(as_of, known_at) IS NULL THEN '{}' ELSE '{"in_the_past": true}' END::jsonb;
    filters jsonb := jsonb_strip_nulls(jsonb_build_object(
        'types', types, 'kinds', kinds, 'layers', layers, 'sources', sources, 'session', session, 'tags', tags,
        'since', since, 'until', until, 'as_of', as_of, 'known_at', known_at, 'statuses', statuses, 'document', document, 'pinned', pinned));
    scores float8[];
    returned _memory_result[];
BEGIN
    PERFORM _check_limit(max_results), _check_metadata('where_metadata', where_metadata), _check_time('now', now),
        _require(length(query) <= 50000, 'LimitExceeded', 'The query is past the limit of 50,000 characters. Ask a shorter one.'),
        _require(min_score BETWEEN 0 AND 1, 'InvalidInput', 'min_score must be from 0 to 1.'),
        _require(session <> '', 'InvalidInput', 'session must not be empty. Give a value, or null.'),
        _require(document <> '', 'InvalidInput', 'document must not be empty. Give a value, or null.'),
        _check_choice('statuses', statuses, '{proposed,accepted,rejected,deprecated}'),
        _check_choice('kinds', kinds, '{note,message,chunk,summary}'),
        _check_choice('layers', layers, '{session,personal,project,ecosystem}');
    IF where_metadata IS NOT NULL THEN
        filters := filters || jsonb_build_object('where', where_metadata);
    END IF;
    SELECT coalesce(array_agg(r.score), '{}'), coalesce(array_agg(r.memory), '{}') INTO scores, returned
    FROM _ranked(scope, filters, coalesce(query, ''), _unit(embedding::real[]), max_results, min_score, coalesce(now, _now())) r;
    PERFORM _keep_model(scope->>'tenant', 'vectors') WHERE embedding IS NOT NULL;
    PERFORM _log_call(scope, 'recall', began, returned, scores);
    RETURN QUERY SELECT found_hit.* FROM generate_subscripts(returned, 1) place,
        jsonb_populate_record(NULL::hit, to_jsonb(returned[place]) || jsonb_build_object('score', scores[place])) found_hit ORDER BY place;
END $$;

CREATE OR REPLACE FUNCTION messages(
    session text DEFAULT NULL,
    user_id text DEFAULT NULL, agent_id text DEFAULT NULL, project_id text DEFAULT NULL, chat_id text DEFAULT NULL,
    area text DEFAULT NULL, branch text DEFAULT NULL, workflow text DEFAULT NULL, request_id text DEFAULT NULL,
    max_results integer DEFAULT 50, service boolean DEFAULT false)
RETURNS SETOF memory LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    began timestamptz := clock_timestamp();
    scope jsonb := _caller('read', _scope(user_id, agent_id, project_id, chat_id, area, branch, workflow, request_id), service);
    returned _memory_result[];
BEGIN
    PERFORM _check_limit(max_results), _require(session <> '', 'InvalidInput', 'session must not be empty. Give a value, or null.');
    returned := ARRAY(SELECT m FROM _messages(scope, coalesce(session, 'default'), max_results) m);
    PERFORM _log_call(scope, 'messages', began, returned, '{}');
    RETURN QUERY SELECT * FROM jsonb_populate_recordset(NULL::memory, to_jsonb(returned));
END $$;

CREATE OR REPLACE FUNCTION forget(
    id uuid,
    user_id text DEFAULT NULL, agent_id text DEFAULT NULL, project_id text DEFAULT NULL, chat_id text DEFAULT NULL,
    area text DEFAULT NULL, branch text DEFAULT NULL, workflow text DEFAULT NULL, request_id text DEFAULT NULL, service boolean DEFAULT false)
RETURNS uuid LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    began timestamptz := clock_timestamp();
    scope jsonb := _caller('write', _scope(user_id, agent_id, project_id, chat_id, area, branch, workflow, request_id), service);
    forgotten _memory_result;
    report record;
BEGIN
    PERFORM _require(id IS NOT NULL, 'InvalidInput', 'id is required.');
    report := _forget(scope, id);
    IF report.total > 0 THEN
        RAISE NOTICE 'Other memories that went with it: %.', report.total USING DETAIL = to_jsonb(report);
    END IF;
    forgotten.id := id;
    PERFORM _log_call(scope, 'forget', began, ARRAY[forgotten], '{}');
    RETURN id;
END $$;

-- For the database's owner to schedule, where no Reticent process runs: expiry, purging and due erasures, in every tenant.
CREATE OR REPLACE FUNCTION upkeep() RETURNS TABLE (tenant text, expired integer, purged integer)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    batch record;
    caller jsonb;
    erasure uuid;
BEGIN
    PERFORM _add_log_partition(_now()), _add_log_partition(_now() + interval '1 month');
    FOR tenant IN SELECT s.tenant FROM spaces s UNION SELECT e.tenant FROM erasures e ORDER BY 1 LOOP
        expired := 0;
        purged := 0;
        LOOP
            batch := _expire(tenant, 500);
            EXIT WHEN batch.expired + batch.purged = 0;
            expired := expired + batch.expired;
            purged := purged + batch.purged;
        END LOOP;
        caller := jsonb_build_object('tenant', tenant, 'credential', 'database');
        FOR erasure IN SELECT _purges_due(tenant) LOOP
            PERFORM _begin_purge(caller, erasure);
            purged := purged + (SELECT memories + derived FROM _finish_purge(caller, erasure));
        END LOOP;
        RETURN NEXT;
    END LOOP;
END $$;

-- Default privileges may have granted these functions to other roles. Keep only Reticent's logins and PostgREST's roles.
DO $$
DECLARE
    name text;
    grantee text;
BEGIN
    FOR name, grantee IN
        SELECT oid::regprocedure, _strangers_in(proacl) FROM pg_proc
        WHERE pronamespace = 'reticent'::regnamespace AND proname !~ '^_'
          AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_proc.oid AND deptype = 'e')
    LOOP
        EXECUTE format('REVOKE ALL ON FUNCTION %s FROM %s', name, grantee);
    END LOOP;
    PERFORM _grant_functions(_caller_role());
    PERFORM _grant_functions(rolname) FROM pg_roles
    WHERE rolname IN ('authenticated', 'service_role') AND EXISTS (SELECT FROM keys WHERE is_gateway AND revoked_at IS NULL);
END $$;

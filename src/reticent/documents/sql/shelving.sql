-- Listing and forgetting whole documents, finding the messages that an import has already brought, and browsing.

-- The columns are the fields of Document in model/documents.py.
CREATE OR REPLACE FUNCTION _documents(scope jsonb, filters jsonb)
RETURNS TABLE (name text, title text, chunks bigint, visibility text, tags text[], user_id text, agent_id text, project_id text,
               chat_id text, valid_from timestamptz)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parsed_filter(filters);
BEGIN
    RETURN QUERY
    SELECT m.document, min(m.metadata->>'title'), count(*), min(m.visibility), min(m.tags), m.user_id, m.agent_id, m.project_id,
           m.chat_id, m.valid_from
    FROM memories m WHERE m.space = ANY (readable) AND m.document IS NOT NULL AND _matches(m, f)
    GROUP BY m.document, m.user_id, m.agent_id, m.project_id, m.chat_id, m.valid_from ORDER BY m.document COLLATE "C", m.valid_from;
END $$;
CALL _run_as_scope('_documents');

-- Forgets every version of a document in the scope's own place, or restores what was last forgotten.
CREATE OR REPLACE FUNCTION _set_document_forgotten(scope jsonb, name text, forgetting boolean) RETURNS uuid
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
    m memories;
    reached bigint[];
    ids uuid[];
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    PERFORM _lock_keys(scope->>'tenant', ARRAY[name]);
    PERFORM _enter(scope || '{"for_owner": true}');
    a := _acting();
    IF a.branch IS NOT NULL THEN
        PERFORM _fail('InvalidInput', 'A whole document is forgotten and restored outside a branch. Use a scope with none.');
    END IF;
    SELECT a.tenant, a.agent_id, a.project_id, a.chat_id, name INTO m.tenant, m.agent_id, m.project_id, m.chat_id, m.document;
    WITH namesakes AS (
        SELECT c, user_id IS NOT DISTINCT FROM a.user_id AS is_own FROM memories c
        WHERE line = _line(m) AND document = name AND tenant = a.tenant AND branch IS NULL AND replaced_at IS NULL AND erased_at IS NULL)
    SELECT coalesce(array_agg((c).entry), '{}') INTO reached FROM namesakes
    -- Whoever has one of their own that is not shared means that one.
    WHERE is_own OR _may_forget(c, a, _readable()) AND NOT (SELECT EXISTS (
        SELECT FROM namesakes WHERE is_own AND (c).visibility IN ('private', 'chat') AND (c).valid_until IS NULL
          AND ((c).forgotten_at IS NULL) = forgetting));
    ids := ARRAY(
        SELECT id FROM memories c WHERE entry = ANY (reached) AND CASE WHEN forgetting THEN forgotten_at IS NULL
            ELSE forgotten_at = (SELECT max(forgotten_at) FROM memories WHERE entry = ANY (reached)) AND (_purge_time(c) <= _now()) IS NOT TRUE END
        ORDER BY recorded_at DESC, arrived_at FOR UPDATE);
    IF ids = '{}' THEN
        PERFORM _fail('NotFound', 'There is no document %L that this scope may %s. Use a scope with its user, agent, project and chat.',
            name, CASE WHEN forgetting THEN 'forget' ELSE 'restore' END);
    ELSIF NOT forgetting AND EXISTS (
        SELECT FROM memories WHERE entry = ANY (reached) AND forgotten_at IS NULL AND valid_until IS NULL AND recorded_at > (
            SELECT recorded_at FROM memories WHERE id = ids[1] AND replaced_at IS NULL AND tenant = a.tenant)) THEN
        PERFORM _fail('Conflict', 'The document %L was ingested again since. To go back, ingest the earlier file.', name);
    END IF;
    UPDATE memories SET forgotten_at = CASE WHEN forgetting THEN _now() END
    WHERE id IN (SELECT unnest(ids)) AND tenant = a.tenant AND replaced_at IS NULL;
    PERFORM _resettle(a.tenant, ids[at:at + 499]) FROM generate_series(1, cardinality(ids), 500) at;
    IF NOT forgetting AND a.agent_id IS NOT NULL THEN
        PERFORM _check_quota(a.tenant, a.agent_id);
    END IF;
    SELECT * INTO m FROM memories WHERE id = ids[1] AND tenant = a.tenant AND replaced_at IS NULL;
    PERFORM _tell(CASE WHEN forgetting THEN 'forgotten' ELSE 'restored' END, m, NULL, greatest(_now(), m.recorded_at));
    RETURN m.id;
END $$;

-- Those of these messages that the scope has imported for the same users, forgotten ones too.
CREATE OR REPLACE FUNCTION _imported(scope jsonb, refs text[], owners text[]) RETURNS TABLE (ref text, session text, edited_at text)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
BEGIN
    PERFORM _enter(scope);
    a := _acting();
    RETURN QUERY
    SELECT m.ref, m.session, m.metadata->>'edited_at' FROM unnest(refs, owners) wanted (ref, owner), LATERAL (
        SELECT * FROM memories m
        WHERE m.ref = wanted.ref AND starts_with(m.ref, 'import:') AND m.tenant = a.tenant AND replaced_at IS NULL AND erased_at IS NULL
          AND (m.agent_id, m.project_id, m.chat_id) IS NOT DISTINCT FROM (a.agent_id, a.project_id, a.chat_id)
          AND (m.branch IS NULL OR m.branch = a.branch)
          AND (m.user_id IS NOT DISTINCT FROM coalesce(a.user_id, _user_named(a.tenant, owner))
               OR m.chat_id IS NOT NULL AND m.space = ANY (_readable()))
        LIMIT 1) m;
END $$;
CALL _plan_by_index('_imported');

-- The documents with the next few names. The index is stepped through by name, so no other document's chunks are read.
CREATE OR REPLACE FUNCTION _document_page(scope jsonb, after_name text, most integer)
RETURNS TABLE (first_chunk uuid, is_own boolean, may_forget boolean, name text, title text, chunks bigint, visibility text,
               tags text[], user_id text, agent_id text, project_id text, chat_id text, valid_from timestamptz)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parsed_filter('{}');
    a _actor := _acting();
BEGIN
    FOR step IN 1..most LOOP
        SELECT min(next.document) INTO after_name FROM unnest(readable) space_id, LATERAL (
            SELECT m.document FROM memories m WHERE m.space = space_id AND m.document > after_name AND _matches(m, f)
            ORDER BY m.document LIMIT 1) next;
        EXIT WHEN after_name IS NULL;
        RETURN QUERY
        SELECT (array_agg(m.id ORDER BY m.arrived_at))[1], m.user_id IS NOT DISTINCT FROM a.user_id, bool_and(_may_forget(m, a, readable)) IS TRUE,
               m.document, min(m.metadata->>'title'), count(*), min(m.visibility), min(m.tags), m.user_id, m.agent_id, m.project_id,
               m.chat_id, m.valid_from
        FROM memories m WHERE m.space = ANY (readable) AND m.document = after_name AND _matches(m, f)
        GROUP BY m.document, m.user_id, m.agent_id, m.project_id, m.chat_id, m.valid_from ORDER BY m.valid_from;
    END LOOP;
END $$;
CALL _run_as_scope('_document_page');

-- One page, newest first.
CREATE OR REPLACE FUNCTION _newest(scope jsonb, filters jsonb, before_time timestamptz, before_id uuid, most integer)
RETURNS SETOF _shown LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parsed_filter(filters);
BEGIN
    RETURN QUERY
    SELECT shown.* FROM (
        SELECT page.m FROM unnest(readable) space_id, LATERAL (
            (SELECT m FROM memories m WHERE _admits_messages(f)
               AND space = space_id AND (arrived_at, id) < (before_time, before_id) AND _matches(m, f)
             ORDER BY arrived_at DESC, id DESC LIMIT most)
            UNION ALL
            (SELECT m FROM memories m WHERE NOT _admits_messages(f) AND kind <> 'message'
               AND space = space_id AND (arrived_at, id) < (before_time, before_id) AND _matches(m, f)
             ORDER BY arrived_at DESC, id DESC LIMIT most)
        ) page
        ORDER BY (page.m).arrived_at DESC, (page.m).id DESC LIMIT most
    ) first, _show(first.m, f) shown ORDER BY shown.arrived_at DESC, shown.own_id DESC;
END $$;
CALL _run_as_scope('_newest');

-- Likewise, of the scope's user's own. Without statistics, the planner would sort all of them.
CREATE OR REPLACE FUNCTION _own_newest(scope jsonb, before_time timestamptz, before_id uuid, most integer)
RETURNS SETOF _shown LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp SET enable_sort = off AS $$
DECLARE
    f _filter;
    a _actor;
BEGIN
    PERFORM _enter(scope || '{"for_owner": true}');
    f := _parsed_filter('{}');
    a := _acting();
    RETURN QUERY
    SELECT shown.* FROM (
        SELECT m FROM memories m
        WHERE user_id = a.user_id AND tenant = a.tenant AND arrived_at <= before_time AND (arrived_at < before_time OR id < before_id)
          AND _matches(m, f)
        ORDER BY arrived_at DESC, id DESC LIMIT most
    ) first, _show(first.m, f) shown ORDER BY shown.arrived_at DESC, shown.own_id DESC;
END $$;
CALL _run_as_scope('_own_newest');

-- The session or the document in which a memory stands, in order, after the given place.
CREATE OR REPLACE FUNCTION _thread_page(scope jsonb, memory_id uuid, after_said timestamptz, after_time timestamptz, after_id uuid, most integer)
RETURNS SETOF _shown LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
    anchor memories;
BEGIN
    PERFORM _enter(scope);
    f := _parsed_filter('{}');
    anchor := _version_of(memory_id, f);
    RETURN QUERY
    SELECT shown.* FROM (
        SELECT m FROM memories m
        WHERE thread = anchor.thread AND valid_from >= after_said AND (valid_from, arrived_at, id) > (after_said, after_time, after_id)
          AND (session, document) IS NOT DISTINCT FROM (anchor.session, anchor.document) AND kind IN ('message', 'chunk')
          AND CASE kind WHEN 'chunk' THEN _is_in_force(m, f) ELSE endings IS NULL OR (_ending_in(m, f)).ends_at IS NULL END
        ORDER BY valid_from, arrived_at, id LIMIT most
    ) first, _show(first.m, f) shown ORDER BY shown.valid_from, shown.arrived_at, shown.own_id;
END $$;
CALL _run_as_scope('_thread_page');

-- Those of these memories that the scope may read.
CREATE OR REPLACE FUNCTION _several(scope jsonb, ids uuid[]) RETURNS SETOF _shown
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
    m memories;
    wanted uuid;
BEGIN
    PERFORM _enter(scope);
    f := _parsed_filter('{}');
    FOREACH wanted IN ARRAY ids LOOP
        m := _version_of(wanted, f);
        IF m.id IS NOT NULL THEN
            RETURN NEXT _show(m, f);
        END IF;
    END LOOP;
END $$;
CALL _run_as_scope('_several');

-- Who the scope acts as, and for a memory that it may read, what the access rule lets it do.
CREATE OR REPLACE FUNCTION _standing(scope jsonb, memory_id uuid)
RETURNS TABLE (user_id text, role text, may_change boolean, may_forget boolean, restricted_tags text[])
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope || '{"for_owner": true}');
    a _actor := _acting();
    m memories;
BEGIN
    SELECT * INTO m FROM memories
    WHERE id = memory_id AND tenant = a.tenant AND replaced_at IS NULL AND space = ANY (readable) AND hidden_from > _now();
    RETURN QUERY SELECT a.user_id, a.role, _may_change(m, a, readable) IS TRUE, _may_forget(m, a, readable) IS TRUE,
        coalesce((SELECT s.restricted_tags FROM spaces s WHERE s.id = m.space), '{}');
END $$;
CALL _plan_by_index('_standing');

-- The scope's user's own forgotten memories that it could read again by restoring them, the last forgotten first.
-- The policy hides what is forgotten, so this runs outside it. A document is listed once, by its first chunk.
CREATE OR REPLACE FUNCTION _own_forgotten(scope jsonb, before_time timestamptz, before_id uuid, most integer)
RETURNS TABLE (gone_at timestamptz, purge_at timestamptz, shown _shown)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parsed_filter('{}');
    a _actor := _acting();
BEGIN
    RETURN QUERY
    SELECT m.forgotten_at, _purge_time(m), _show(m, f) FROM memories m
    WHERE m.tenant = a.tenant AND m.forgotten_at IS NOT NULL AND (m.forgotten_at, m.id) < (before_time, before_id)
      AND m.user_id IS NOT DISTINCT FROM a.user_id AND m.space = ANY (readable)
      AND m.replaced_at IS NULL AND m.erased_at IS NULL AND (_purge_time(m) <= _now()) IS NOT TRUE
      AND NOT EXISTS (
          SELECT FROM unnest(CASE WHEN m.role = 'assistant' THEN m.tied_to ELSE m.derived_from END) source_id WHERE NOT EXISTS (
              SELECT FROM memories s WHERE s.id = source_id AND s.tenant = m.tenant AND s.replaced_at IS NULL
                AND CASE WHEN m.role = 'assistant' THEN _end_of(s) ELSE s.hidden_from END > _now()))
      AND (m.document IS NULL OR m.valid_until IS NULL AND NOT EXISTS (
          SELECT FROM memories c
          WHERE c.thread = m.thread AND c.valid_from = m.valid_from AND c.arrived_at < m.arrived_at AND c.forgotten_at = m.forgotten_at))
    ORDER BY m.forgotten_at DESC, m.id DESC LIMIT most;
END $$;
CALL _plan_by_index('_own_forgotten');

-- Pages of memories for browsing, and what a scope may do with one.

-- Whether this is a memory that is not true yet, and will pass the filter once it is.
CREATE OR REPLACE FUNCTION _is_upcoming(m memories, f _filter) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN f.as_of IS NULL AND (_version_of(m.id, f)).entry = m.entry
        AND _matches(m, jsonb_populate_record(f, jsonb_build_object('as_of', m.valid_from, 'is_past_or_branch', true)));
END $$;
CALL _grant_to_scope('EXECUTE ON FUNCTION _is_upcoming');

-- One page, newest first.
CREATE OR REPLACE FUNCTION _newest_page(scope jsonb, filters jsonb, before_time timestamptz, before_id uuid, most integer, upcoming boolean)
RETURNS SETOF _memory_result LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parse_filter(filters);
BEGIN
    RETURN QUERY
    SELECT shown.* FROM (
        SELECT page.m FROM unnest(readable) space_id, LATERAL (
            (SELECT m FROM memories m WHERE _admits_messages(f)
               AND space = space_id AND (arrived_at, id) < (before_time, before_id)
               AND (_matches(m, f) OR upcoming AND valid_from > _now() AND _is_upcoming(m, f))
             ORDER BY arrived_at DESC, id DESC LIMIT most)
            UNION ALL
            (SELECT m FROM memories m WHERE NOT _admits_messages(f) AND kind <> 'message'
               AND space = space_id AND (arrived_at, id) < (before_time, before_id)
               AND (_matches(m, f) OR upcoming AND valid_from > _now() AND _is_upcoming(m, f))
             ORDER BY arrived_at DESC, id DESC LIMIT most)
        ) page
        ORDER BY (page.m).arrived_at DESC, (page.m).id DESC LIMIT most
    ) first, _to_result(first.m, f) shown ORDER BY shown.arrived_at DESC, shown.own_id DESC;
END $$;
CALL _set_scope_owner('_newest_page');

-- One page of the memories that the scope's user owns. Without statistics, the planner would sort all of them.
CREATE OR REPLACE FUNCTION _own_newest_page(scope jsonb, before_time timestamptz, before_id uuid, most integer)
RETURNS SETOF _memory_result LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp SET enable_sort = off AS $$
DECLARE
    f _filter;
    a _actor;
BEGIN
    PERFORM _enter(scope || '{"for_owner": true}');
    f := _parse_filter('{}');
    a := _current_actor();
    RETURN QUERY
    SELECT shown.* FROM (
        SELECT m FROM memories m
        WHERE user_id = a.user_id AND tenant = a.tenant AND arrived_at <= before_time AND (arrived_at < before_time OR id < before_id)
          AND (_matches(m, f) OR valid_from > _now() AND _is_upcoming(m, f))
        ORDER BY arrived_at DESC, id DESC LIMIT most
    ) first, _to_result(first.m, f) shown ORDER BY shown.arrived_at DESC, shown.own_id DESC;
END $$;
CALL _set_scope_owner('_own_newest_page');

-- The session or the document that a memory belongs to, in order, after the given position.
CREATE OR REPLACE FUNCTION _thread_page(scope jsonb, memory_id uuid, after_said timestamptz, after_time timestamptz, after_id uuid, most integer)
RETURNS SETOF _memory_result LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
    anchor memories;
BEGIN
    PERFORM _enter(scope);
    f := _parse_filter('{}');
    anchor := _version_of(memory_id, f);
    RETURN QUERY
    SELECT shown.* FROM (
        SELECT m FROM memories m
        WHERE thread = anchor.thread AND valid_from >= after_said AND (valid_from, arrived_at, id) > (after_said, after_time, after_id)
          AND (session, document) IS NOT DISTINCT FROM (anchor.session, anchor.document) AND kind IN ('message', 'chunk')
          AND CASE kind WHEN 'chunk' THEN _is_in_force(m, f) ELSE endings IS NULL OR (_ending_in(m, f)).ends_at IS NULL END
        ORDER BY valid_from, arrived_at, id LIMIT most
    ) first, _to_result(first.m, f) shown ORDER BY shown.valid_from, shown.arrived_at, shown.own_id;
END $$;
CALL _set_scope_owner('_thread_page');

-- Those of these memories that the scope may read.
CREATE OR REPLACE FUNCTION _memories_by_id(scope jsonb, ids uuid[]) RETURNS SETOF _memory_result
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
    m memories;
    wanted uuid;
BEGIN
    PERFORM _enter(scope);
    f := _parse_filter('{}');
    FOREACH wanted IN ARRAY ids LOOP
        m := _version_of(wanted, f);
        IF m.id IS NOT NULL THEN
            RETURN NEXT _to_result(m, f);
        END IF;
    END LOOP;
END $$;
CALL _set_scope_owner('_memories_by_id');

-- Who the scope acts as, and for a memory that it may read, what the access rule lets it do.
CREATE OR REPLACE FUNCTION _permissions_on(scope jsonb, memory_id uuid)
RETURNS TABLE (user_id text, role text, may_change boolean, may_forget boolean, restricted_tags text[], timezone text)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope || '{"for_owner": true}');
    a _actor := _current_actor();
    m memories;
BEGIN
    SELECT * INTO m FROM memories
    WHERE id = memory_id AND tenant = a.tenant AND replaced_at IS NULL AND space = ANY (readable) AND hidden_from > _now();
    RETURN QUERY SELECT a.user_id, a.role, _may_change(m, a, readable) IS TRUE, _may_forget(m, a, readable) IS TRUE,
        coalesce((SELECT s.restricted_tags FROM spaces s WHERE s.id = m.space), '{}'), a.timezone;
END $$;
CALL _plan_by_index('_permissions_on');

-- The forgotten memories that the user owns or forgot, and could read after restoring them, most recently forgotten first.
-- Row-level security hides what is forgotten, so this runs outside it. A document is listed once, by its first chunk.
CREATE OR REPLACE FUNCTION _own_forgotten(scope jsonb, before_time timestamptz, before_id uuid, most integer)
RETURNS TABLE (gone_at timestamptz, purge_at timestamptz, shown _memory_result)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parse_filter('{}');
    a _actor := _current_actor();
BEGIN
    RETURN QUERY
    SELECT m.forgotten_at, _purge_time(m), _to_result(m, f) FROM memories m
    WHERE m.tenant = a.tenant AND m.forgotten_at IS NOT NULL AND (m.forgotten_at, m.id) < (before_time, before_id)
      AND m.space = ANY (readable) AND (m.user_id IS NOT DISTINCT FROM a.user_id OR _may_forget(m, a, readable) AND (
          SELECT e.user_id IS NOT DISTINCT FROM a.user_id FROM events e
          WHERE e.entry = m.entry AND e.change = 'forgotten' ORDER BY e.number DESC LIMIT 1))
      AND m.replaced_at IS NULL AND m.erased_at IS NULL AND (_purge_time(m) <= _now()) IS NOT TRUE
      AND NOT EXISTS (
          SELECT FROM unnest(CASE WHEN m.role = 'assistant' THEN m.tied_to ELSE m.derived_from END) source_id WHERE NOT EXISTS (
              SELECT FROM memories s WHERE s.id = source_id AND s.tenant = m.tenant AND s.replaced_at IS NULL
                AND CASE WHEN m.role = 'assistant' THEN _end_for_answers(s) ELSE s.hidden_from END > _now()))
      AND (m.document IS NULL OR m.valid_until IS NULL AND NOT EXISTS (
          SELECT FROM memories c
          WHERE c.thread = m.thread AND c.valid_from = m.valid_from AND c.arrived_at < m.arrived_at AND c.forgotten_at = m.forgotten_at))
    ORDER BY m.forgotten_at DESC, m.id DESC LIMIT most;
END $$;
CALL _plan_by_index('_own_forgotten');

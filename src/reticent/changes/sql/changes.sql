-- Reading events: by the time at which they were recorded, or as a stream that misses none.

CREATE TYPE _event_with_texts AS (
    number bigint, earlier_entry bigint, later_entry bigint, owner_id text,
    at timestamptz, change text, memory_id uuid, kind text, user_id text, agent_id text,
    before text, after text, successor uuid
);

CREATE OR REPLACE FUNCTION _event_matches(e events, f _filter) RETURNS boolean LANGUAGE sql STABLE
RETURN (f.kinds IS NULL OR e.kind = ANY (f.kinds))
    -- Forgetting also applies to a branch, so a branch sees those events even after its fork.
    AND (f.branch IS NULL OR e.change IN ('forgotten', 'restored') OR _view_includes(f, e.at, _project_of(e.space), e.branch));

-- An event with its texts. If its memory is now forgotten or expired, row-level security hides them.
CREATE OR REPLACE FUNCTION _with_texts(e events, f _filter) RETURNS _event_with_texts LANGUAGE plpgsql STABLE AS $$
DECLARE
    own memories;
    other memories;
    earlier memories;
    later memories;
BEGIN
    SELECT * INTO own FROM memories m WHERE entry = e.entry AND _is_known(m, f);
    IF FOUND THEN
        SELECT * INTO other FROM memories m WHERE entry = e.other AND _is_known(m, f);
    END IF;
    earlier := CASE WHEN e.change IN ('superseded', 'forgotten') THEN own ELSE other END;
    later := CASE WHEN e.change IN ('superseded', 'forgotten') THEN other ELSE own END;
    RETURN (e.number, earlier.entry, later.entry, own.user_id, e.at, e.change, e.memory_id, e.kind, e.user_id, e.agent_id,
            earlier.text, later.text, CASE WHEN e.change = 'superseded' THEN coalesce(other.forked_from, other.id) END)::_event_with_texts;
END $$;

CREATE OR REPLACE FUNCTION _changes(scope jsonb, filters jsonb, after_time timestamptz, after_number bigint, until timestamptz, max_count integer)
RETURNS SETOF _event_with_texts LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parse_filter(filters);
BEGIN
    RETURN QUERY
    SELECT result.* FROM (
        SELECT page.e FROM unnest(readable) space_id, LATERAL (
            SELECT e FROM events e
            WHERE space = space_id AND (at, number) > (after_time, after_number) AND at < coalesce(until, 'infinity')
              AND _event_matches(e, f)
            ORDER BY at, number LIMIT max_count
        ) page
        ORDER BY (page.e).at, (page.e).number LIMIT max_count
    ) first, _with_texts(first.e, f) result ORDER BY result.at, result.number;
END $$;
CALL _set_scope_owner('_changes');

-- The same, newest first. Only the last few events of each space are read, however many it has.
CREATE OR REPLACE FUNCTION _changes_before(scope jsonb, before_time timestamptz, before_number bigint, max_count integer)
RETURNS SETOF _event_with_texts LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parse_filter('{}');
BEGIN
    RETURN QUERY
    SELECT result.* FROM (
        SELECT page.e FROM unnest(readable) space_id, LATERAL (
            SELECT e FROM events e
            WHERE space = space_id AND (at, number) < (before_time, before_number) AND _event_matches(e, f)
            ORDER BY at DESC, number DESC LIMIT max_count
        ) page
        ORDER BY (page.e).at DESC, (page.e).number DESC LIMIT max_count
    ) last, _with_texts(last.e, f) result ORDER BY result.at DESC, result.number DESC;
END $$;
CALL _set_scope_owner('_changes_before');

-- The events committed between two snapshots. Times and numbers would miss some: a slow writer commits older ones.
CREATE OR REPLACE FUNCTION _changes_between(scope jsonb, filters jsonb, since timestamptz, seen pg_snapshot, reached pg_snapshot,
                                 after_number bigint, max_count integer)
RETURNS SETOF _event_with_texts LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
BEGIN
    PERFORM _enter(scope);
    f := _parse_filter(filters);
    RETURN QUERY
    SELECT result.* FROM (
        SELECT e FROM events e
        WHERE stamp >= pg_snapshot_xmin(seen) AND NOT pg_visible_in_snapshot(stamp, seen) AND pg_visible_in_snapshot(stamp, reached)
          AND number > after_number AND (at < since) IS NOT TRUE AND _event_matches(e, f)
        ORDER BY number LIMIT max_count
    ) first, _with_texts(first.e, f) result ORDER BY result.number;
END $$;
CALL _set_scope_owner('_changes_between');

CALL _grant_to_scope('EXECUTE ON FUNCTION _event_matches, _with_texts');

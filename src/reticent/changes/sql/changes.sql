-- Reading events: by the time at which they were recorded, or as a stream that misses none.

CREATE TYPE _told AS (
    number bigint, earlier_entry bigint, later_entry bigint, owner_id text,
    at timestamptz, change text, memory_id uuid, kind text, user_id text, agent_id text,
    before text, after text, successor uuid
);

CREATE OR REPLACE FUNCTION _concerns(e events, f _filter) RETURNS boolean LANGUAGE sql STABLE
RETURN (f.kinds IS NULL OR e.kind = ANY (f.kinds))
    -- Today's forgetting applies to a branch too, so it hears of that after the fork.
    AND (f.branch IS NULL OR e.change IN ('forgotten', 'restored') OR _knows(f, e.at, _project_of(e.space), e.branch));

-- An event with its texts. One whose memory is now forgotten or expired has none, since the policy hides it.
CREATE OR REPLACE FUNCTION _with_texts(e events, f _filter) RETURNS _told LANGUAGE plpgsql STABLE AS $$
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
            earlier.text, later.text, CASE WHEN e.change = 'superseded' THEN coalesce(other.forked_from, other.id) END)::_told;
END $$;

CREATE OR REPLACE FUNCTION _changes(scope jsonb, filters jsonb, after_time timestamptz, after_number bigint, until timestamptz, most integer)
RETURNS SETOF _told LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parsed_filter(filters);
BEGIN
    RETURN QUERY
    SELECT told.* FROM (
        SELECT page.e FROM unnest(readable) space_id, LATERAL (
            SELECT e FROM events e
            WHERE space = space_id AND (at, number) > (after_time, after_number) AND at < coalesce(until, 'infinity')
              AND _concerns(e, f)
            ORDER BY at, number LIMIT most
        ) page
        ORDER BY (page.e).at, (page.e).number LIMIT most
    ) first, _with_texts(first.e, f) told ORDER BY told.at, told.number;
END $$;
CALL _run_as_scope('_changes');

-- The same, newest first. Each space gives only its last few, however long its past is.
CREATE OR REPLACE FUNCTION _changes_before(scope jsonb, before_time timestamptz, before_number bigint, most integer)
RETURNS SETOF _told LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parsed_filter('{}');
BEGIN
    RETURN QUERY
    SELECT told.* FROM (
        SELECT page.e FROM unnest(readable) space_id, LATERAL (
            SELECT e FROM events e
            WHERE space = space_id AND (at, number) < (before_time, before_number) AND _concerns(e, f)
            ORDER BY at DESC, number DESC LIMIT most
        ) page
        ORDER BY (page.e).at DESC, (page.e).number DESC LIMIT most
    ) last, _with_texts(last.e, f) told ORDER BY told.at DESC, told.number DESC;
END $$;
CALL _run_as_scope('_changes_before');

-- What was committed between two snapshots. Times and numbers cannot say that: a slow writer commits old ones.
CREATE OR REPLACE FUNCTION _changes_between(scope jsonb, filters jsonb, since timestamptz, seen pg_snapshot, reached pg_snapshot,
                                 after_number bigint, most integer)
RETURNS SETOF _told LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
BEGIN
    PERFORM _enter(scope);
    f := _parsed_filter(filters);
    RETURN QUERY
    SELECT told.* FROM (
        SELECT e FROM events e
        WHERE stamp >= pg_snapshot_xmin(seen) AND NOT pg_visible_in_snapshot(stamp, seen) AND pg_visible_in_snapshot(stamp, reached)
          AND number > after_number AND (at < since) IS NOT TRUE AND _concerns(e, f)
        ORDER BY number LIMIT most
    ) first, _with_texts(first.e, f) told ORDER BY told.number;
END $$;
CALL _run_as_scope('_changes_between');

CALL _grant_to_scope('EXECUTE ON FUNCTION _concerns, _with_texts');

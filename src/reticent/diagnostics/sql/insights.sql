-- What the dashboard's charts need beyond the debug statistics. `starts` has the start of each day of the period, in the
-- viewer's zone, and a `day` is a place in that array.

-- Counts the visible memories that have not ended, by day, by type and by tier. Those older than the period count as day 0.
CREATE OR REPLACE FUNCTION _debug_breakdown(caller jsonb, filters jsonb, starts timestamptz[])
RETURNS TABLE (day integer, type text, tier text, memories bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    c _debug_filters;
BEGIN
    PERFORM _begin_debug(caller);
    c := _parse_debug_filters(filters);
    RETURN QUERY
    SELECT one.day, one.type, (SELECT name FROM _tiers() WHERE rank = one.rank_reached), count(*) FROM (
        SELECT width_bucket(m.valid_from, starts) AS day,
               coalesce(m.type, m.kind) AS type, coalesce(u.tier, 0) AS rank_reached
        FROM _matching_memories(c) m LEFT JOIN usage u USING (id, tenant)
        WHERE hidden_from > _now() AND (valid_until IS NULL OR valid_until > _now())) one
    GROUP BY GROUPING SETS (one.day, one.type, one.rank_reached);
END $$;
CALL _run_as_debug('_debug_breakdown');

CREATE OR REPLACE FUNCTION _debug_most_used(caller jsonb, filters jsonb) RETURNS SETOF uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    c _debug_filters;
BEGIN
    PERFORM _begin_debug(caller);
    c := _parse_debug_filters(filters);
    RETURN QUERY SELECT id FROM _matching_memories(c) m JOIN usage u USING (id, tenant) WHERE hidden_from > _now() AND uses > 0
    ORDER BY uses DESC, id LIMIT c.limit;
END $$;
CALL _run_as_debug('_debug_most_used');

-- Those of these memories that are still in reach and not hidden.
CREATE OR REPLACE FUNCTION _debug_memories(caller jsonb, ids uuid[]) RETURNS SETOF _inspected
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    open bigint[] := _begin_debug(caller);
BEGIN
    RETURN QUERY SELECT shown.* FROM memories m, _as_inspected(m, open) shown
    WHERE m.id = ANY (ids) AND m.replaced_at IS NULL AND m.forked_from IS NULL AND m.hidden_from > _now()
    ORDER BY shown.uses DESC, m.id;
END $$;
CALL _run_as_debug('_debug_memories');

-- After the first, the columns are the fields of Recalls in insights_models.py. The row without a day is the total.
CREATE OR REPLACE FUNCTION _debug_recalls(caller jsonb, filters jsonb, starts timestamptz[])
RETURNS TABLE (day integer, attempts bigint, empty bigint, degraded bigint, failed bigint, median_ms float8, p95_ms float8)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    c _debug_filters;
BEGIN
    PERFORM _begin_debug(caller);
    c := _parse_debug_filters(filters);
    RETURN QUERY
    SELECT width_bucket(at, starts), count(*), count(*) FILTER (WHERE outcome = 'ok' AND coalesce(cardinality(scores), 0) = 0),
           count(l.degraded), count(*) FILTER (WHERE _is_failure(outcome)),
           percentile_cont(0.5) WITHIN GROUP (ORDER BY duration_ms) FILTER (WHERE NOT _is_failure(outcome)),
           percentile_cont(0.95) WITHIN GROUP (ORDER BY duration_ms) FILTER (WHERE NOT _is_failure(outcome))
    FROM _matching_calls(c, NULL) l WHERE _is_search(operation) GROUP BY ROLLUP (1);
END $$;
CALL _run_as_debug('_debug_recalls');

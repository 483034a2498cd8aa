-- The room preview: which of the viewer's memories a room withholds, and why.

-- Of these versions, those that the scope `own` may read and the scope `room` may not, with a row for each cause.
CREATE OR REPLACE FUNCTION _withheld(own jsonb, room jsonb, ids uuid[], versions integer[])
RETURNS TABLE (memory_id uuid, clause text, visibility text, person text, inherited boolean, groups text[],
               left_at timestamptz, joined_at timestamptz)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    open bigint[] := _enter(own);
    readable bigint[] := _enter(room);
    a _actor := _current_actor();
    closed record;
BEGIN
    FOR closed IN
        SELECT array_agg(m.id) AS ids, coalesce(s.base, s.id) AS base, s.requires
        FROM unnest(ids, versions) wanted (id, version)
        JOIN memories m ON (m.id, m.tenant, m.version) = (wanted.id, a.tenant, wanted.version) JOIN spaces s ON s.id = m.space
        WHERE s.id = ANY (open) AND s.id <> ALL (readable) GROUP BY s.id
    LOOP
        RETURN QUERY SELECT unnest(closed.ids), c.clause, (part.s).visibility, c.person, (part.s).id <> closed.base, c.groups, c.left_at, c.joined_at
        FROM (SELECT s FROM spaces s WHERE id = ANY (closed.requires || closed.base) AND id <> ALL (readable) OFFSET 0) part,
            _failed_clauses(part.s, a, room) c;
        IF NOT FOUND THEN
            RETURN QUERY SELECT unnest(closed.ids), 'other', NULL, NULL, false, NULL::text[], NULL::timestamptz, NULL::timestamptz;
        END IF;
    END LOOP;
END $$;
CALL _plan_by_index('_withheld');

-- Ratings. They are applied to a memory's confidence at read time, so that a rating can be replaced or withdrawn.

-- Applies a memory's ratings to its usage row. For expiry, only ratings by people who may forget the memory count, so
-- that nobody else can make it expire.
CREATE OR REPLACE FUNCTION _apply_ratings(u usage, for_expiry boolean) RETURNS usage
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    steps float8 := (
        SELECT sum(CASE WHEN stars >= 4.5 THEN 0.05 WHEN stars >= 3.5 THEN 0.02 ELSE -0.03 END) FROM ratings
        WHERE id = u.id AND tenant = u.tenant AND (affects_expiry OR NOT for_expiry));
BEGIN
    IF steps IS NOT NULL THEN
        u.confidence := _adjust_confidence(u.confidence, steps);
    END IF;
    RETURN u;
END $$;
CALL _plan_by_index('_apply_ratings');

-- Whether this reader of the memory may also forget it, in their present role. A null person is a service.
CREATE OR REPLACE FUNCTION _reader_may_forget(m memories, person text) RETURNS boolean LANGUAGE sql STABLE
RETURN _may_forget(m, jsonb_populate_record(NULL::_actor, jsonb_build_object(
    'tenant', m.tenant, 'user_id', person,
    'role', coalesce((SELECT role FROM users WHERE tenant = m.tenant AND id = person), 'employee'))), ARRAY[m.space]) IS TRUE;

-- Replaces the acting user's rating. The caller has locked the memory's usage.
CREATE OR REPLACE FUNCTION _set_rating(memory_id uuid, new_stars float8) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    a _actor := _current_actor();
    m memories := (SELECT latest FROM memories latest WHERE id = memory_id AND tenant = a.tenant AND replaced_at IS NULL);
BEGIN
    PERFORM _create_missing_actors(a.tenant, ARRAY[a.user_id], NULL);
    INSERT INTO ratings VALUES (m.id, nextval('access_numbers'), new_stars, _reader_may_forget(m, a.user_id), m.tenant, a.user_id)
    ON CONFLICT (id, tenant, user_id) DO UPDATE
    SET (number, stars, affects_expiry) = (excluded.number, excluded.stars, excluded.affects_expiry);
END $$;

-- Deletes all of a person's ratings.
CREATE OR REPLACE FUNCTION _drop_ratings(tenant_id text, person text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    ids uuid[];
BEGIN
    WITH dropped AS (DELETE FROM ratings WHERE tenant = tenant_id AND user_id = person RETURNING id, affects_expiry)
    SELECT array_agg(id) INTO ids FROM dropped WHERE affects_expiry;
    PERFORM _resettle(tenant_id, ids);
END $$;

-- Moves one user's ratings to another. If both rated a memory, the later rating is kept.
CREATE OR REPLACE FUNCTION _merge_ratings(tenant_id text, leaving text, staying text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ratings AS r SELECT id, number, stars, affects_expiry, tenant, staying FROM ratings WHERE tenant = tenant_id AND user_id = leaving
    ON CONFLICT (id, tenant, user_id) DO UPDATE
    SET (number, stars, affects_expiry) = (excluded.number, excluded.stars, excluded.affects_expiry) WHERE r.number < excluded.number;
    PERFORM _drop_ratings(tenant_id, leaving);
    PERFORM _resettle(tenant_id, ARRAY(SELECT id FROM ratings WHERE tenant = tenant_id AND user_id = staying));
END $$;

-- Each person's last rating of these memories (of all, if `ids` is null), according to the access log. It skips erased
-- people, who have no pseudonym, and ratings from before an import, which set the confidence itself.
CREATE OR REPLACE FUNCTION _logged_ratings(tenant_id text, ids uuid[])
RETURNS TABLE (id uuid, user_id text, stars real, number bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT DISTINCT ON (1, 2) m.id, _user_named(tenant_id, p.id), l.scores[1], l.number
    FROM access_log l JOIN memories m ON m.id = l.memory_ids[1] AND m.tenant = tenant_id AND m.replaced_at IS NULL
    LEFT JOIN pseudonyms p ON p.tenant = tenant_id AND p.pseudonym = l.user_pseudonym
    WHERE l.tenant = tenant_id AND l.operation = 'rate' AND l.outcome = 'ok' AND (ids IS NULL OR m.id = ANY (ids))
      AND (l.user_pseudonym IS NULL OR p.id IS NOT NULL)
      AND NOT EXISTS (
          SELECT FROM imported_usage i JOIN memories imported USING (entry) WHERE imported.id = m.id AND i.tenant = tenant_id AND l.at < i.at)
    ORDER BY 1, 2, l.number DESC;
END;

-- The inspected tenant's memories whose ratings differ from the access log's. It runs as the owner and returns only
-- ids, because the debug role may not see who rated.
CREATE OR REPLACE FUNCTION _misrated() RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp
BEGIN ATOMIC
    SELECT id FROM (
        SELECT id, user_id, stars FROM ratings WHERE tenant = (_inspector()).tenant
        UNION ALL SELECT id, user_id, stars FROM _logged_ratings((_inspector()).tenant, NULL)) either
    GROUP BY id, user_id, stars HAVING count(*) = 1;
END;

-- Rebuilds these memories' ratings from the access log. The caller has locked their usage rows.
CREATE OR REPLACE FUNCTION _repair_ratings(tenant_id text, ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _create_missing_actors(tenant_id, ARRAY(SELECT user_id FROM _logged_ratings(tenant_id, ids)), NULL);
    WITH logged AS MATERIALIZED (
        SELECT * FROM _logged_ratings(tenant_id, ids)
    ), unlogged AS (
        DELETE FROM ratings r WHERE id = ANY (ids) AND tenant = tenant_id
          AND NOT EXISTS (SELECT FROM logged l WHERE l.id = r.id AND l.user_id IS NOT DISTINCT FROM r.user_id)
    )
    INSERT INTO ratings SELECT l.id, l.number, l.stars, _reader_may_forget(m, l.user_id), tenant_id, l.user_id
    FROM logged l JOIN memories m ON m.id = l.id AND m.tenant = tenant_id AND m.replaced_at IS NULL
    ON CONFLICT (id, tenant, user_id) DO UPDATE SET (number, stars) = (excluded.number, excluded.stars);
END $$;

CALL _grant_to_debug('EXECUTE ON FUNCTION _apply_ratings, _misrated, _adjust_confidence');

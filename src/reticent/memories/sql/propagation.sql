-- Propagates a change of audience or lifetime to a memory's index entries, and to the memories derived from it.

-- The SET clause restores the caller's lock_timeout afterwards.
CREATE OR REPLACE FUNCTION _try_tenant_alone(tenant text, milliseconds integer) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = 0 AS $$
BEGIN
    PERFORM set_config('lock_timeout', milliseconds::text, true);
    PERFORM pg_advisory_xact_lock(hashtext('reticent.tenant'), hashtext(tenant));
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END $$;

-- Writers share this lock. A change that must reach every memory, such as restricting a tag, takes it exclusively.
-- New writers queue behind an exclusive request, so it stays in the queue only briefly. It then waits for the slow
-- holders themselves, each of which also holds a lock on its process id, and tries again for longer.
CREATE OR REPLACE FUNCTION _lock_tenant(tenant text, alone boolean) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    milliseconds integer := 100;
    holder integer;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(hashtext('reticent.backend'), pg_backend_pid());
    IF NOT alone THEN
        PERFORM pg_advisory_xact_lock_shared(hashtext('reticent.tenant'), hashtext(tenant));
        RETURN;
    END IF;
    WHILE NOT _try_tenant_alone(tenant, milliseconds) LOOP
        FOR holder IN
            SELECT pid FROM pg_locks WHERE granted AND pid <> pg_backend_pid()
              AND (locktype, classid, objid, objsubid) = ('advisory', hashtext('reticent.tenant')::oid, hashtext(tenant)::oid, 2)
        LOOP
            BEGIN
                PERFORM pg_advisory_xact_lock(hashtext('reticent.backend'), holder);
                RAISE no_data_found;
            EXCEPTION WHEN no_data_found THEN
                NULL;  -- Rolling back releases the lock, which the holder's next transaction needs.
            END;
        END LOOP;
        milliseconds := least(4 * milliseconds, 3600000);
    END LOOP;
END $$;

-- Recomputes the space and expiry of these memories, and then of those derived from them, level by level.
-- Of the first level, the versions in `settled` are known to be right.
CREATE OR REPLACE FUNCTION _resettle(tenant_id text, ids uuid[], settled bigint[] DEFAULT '{}') RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    m memories;
    place record;
    changed uuid[];
    moved uuid[];
    ending uuid[];
    tied uuid[];
BEGIN
    WHILE ids <> '{}' LOOP
        changed := '{}';
        moved := '{}';
        ending := '{}';
        -- The latest version goes first, since the earlier ones depend on it.
        FOR m IN SELECT * FROM memories WHERE id = ANY (ids) AND tenant = tenant_id AND entry NOT IN (SELECT unnest(settled))
            ORDER BY id, version DESC FOR UPDATE
        LOOP
            place := _placement(m);
            CONTINUE WHEN (place.space, place.hidden_from, place.lapses_at) IS NOT DISTINCT FROM (m.space, m.hidden_from, m.lapses_at);
            UPDATE memories SET space = place.space, hidden_from = place.hidden_from, lapses_at = place.lapses_at
            WHERE entry = m.entry;
            changed := changed || m.id;
            IF m.replaced_at IS NULL AND (place.hidden_from < m.hidden_from AND (m.hidden_from = 'infinity' OR place.hidden_from <= _now())
                                          OR m.lapses_at IS NULL AND place.lapses_at IS NOT NULL) THEN
                ending := ending || m.id;
            END IF;
            IF place.space = m.space AND least(place.hidden_from, m.hidden_from) > _now() THEN
                UPDATE entries SET live_until = least(m.valid_until, place.hidden_from) WHERE entry = m.entry;
            ELSE
                -- An erasure keeps its versions' events out of every space.
                UPDATE events SET space = place.space WHERE entry = m.entry AND space <> place.space AND m.erased_at IS NULL;
                moved := moved || m.id;
            END IF;
        END LOOP;
        tied := CASE WHEN ending <> '{}' THEN _tie_answers_to(tenant_id, ending) END;
        PERFORM _reindex(tenant_id, moved[at:at + 499], _now()) FROM generate_series(1, cardinality(moved), 500) at;
        ids := _derived_from(tenant_id, changed) || tied;
        settled := '{}';
    END LOOP;
END $$;
CALL _plan_by_index('_resettle');

-- After new versions were stored. The earlier ones follow the latest, so they stay as they are unless its placement
-- differs from that of the versions just replaced.
CREATE OR REPLACE FUNCTION _resettle_revised(tenant_id text, ids uuid[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _resettle(tenant_id, ids || _derived_from(tenant_id, ids), ARRAY(
        SELECT unnest(array_agg(entry) FILTER (WHERE replaced_at < _now()))
        FROM memories WHERE id = ANY (ids) AND tenant = tenant_id GROUP BY id
        HAVING count(DISTINCT (space, hidden_from)) FILTER (WHERE replaced_at IS NULL OR replaced_at >= _now()) = 1));
END $$;
CALL _plan_by_index('_resettle_revised');

CREATE OR REPLACE FUNCTION _derived_from(tenant_id text, ids uuid[]) RETURNS uuid[] LANGUAGE sql STABLE SECURITY DEFINER
SET search_path = reticent, pg_temp SET enable_bitmapscan = on
RETURN ARRAY(
    SELECT id FROM memories WHERE derived_from <> '{}' AND derived_from && ids AND tenant = tenant_id
    UNION SELECT id FROM memories WHERE tied_to <> '{}' AND tied_to && ids AND tenant = tenant_id
    UNION SELECT id FROM memories WHERE forked_from = ANY (ids) AND tenant = tenant_id);

-- These memories, and all that was derived from them directly or indirectly.
CREATE OR REPLACE FUNCTION _with_descendants(tenant_id text, ids uuid[]) RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    level uuid[] := ids;
BEGIN
    WHILE level <> '{}' LOOP
        level := ARRAY(SELECT unnest(_derived_from(tenant_id, level)) EXCEPT SELECT unnest(ids));
        ids := ids || level;
    END LOOP;
    RETURN ids;
END $$;

CREATE OR REPLACE FUNCTION _restrict_tag(tenant_id text, tag text, restricting boolean) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM tags WHERE tenant = tenant_id AND id = tag AND restricted = restricting) THEN
        RETURN;
    END IF;
    PERFORM _lock_tenant(tenant_id, alone => true);
    INSERT INTO tags VALUES (tenant_id, tag, restricting)
    ON CONFLICT (tenant, id) DO UPDATE SET restricted = restricting, areas = NULL;
    PERFORM _resettle(tenant_id, ARRAY(
        SELECT DISTINCT id FROM memories
        WHERE space IN (SELECT id FROM spaces WHERE tenant = tenant_id) AND _has_tags(tags, ARRAY[(SELECT _tag_key(tag))])));
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _try_tenant_alone, _lock_tenant, _resettle, _resettle_revised, _derived_from, _with_descendants');

-- Confidence decay, retention tiers and expiry. All are computed from stored facts when needed, so no periodic job can
-- apply a decay twice.

CREATE OR REPLACE FUNCTION _tiers() RETURNS TABLE (rank integer, name text, kept interval, grace interval) LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    VALUES (0, 'session', interval '720 hours', interval '0'), (1, 'temporary', '2160 hours', '336 hours'),
           (2, 'standard', '17520 hours', '168 hours'), (3, 'eternal', NULL, NULL);
END;

CREATE TYPE _age AS (
    confidence float8, current_confidence float8, decay_rate float8, uses integer, last_used_at timestamptz,
    value float8, tier integer, archived boolean
);

-- A memory's confidence and value at a given time. Confidence decays exponentially, and more slowly with each use.
CREATE OR REPLACE FUNCTION _compute_age(u usage, recorded_at timestamptz, moment timestamptz) RETURNS _age LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    days float8 := greatest(date_part('epoch', moment - recorded_at) / 86400, 0);
    rate float8 := 0.01::float8 / (1 + log(u.uses + 1::float8)) / CASE WHEN u.is_valued THEN 2 ELSE 1 END;
    decayed float8 := u.confidence * exp(-least(rate * days, 100));
    recency_bonus float8 := CASE WHEN moment - u.last_used_at < '24 hours' THEN 0.02 WHEN moment - u.last_used_at < '168 hours' THEN 0.01 ELSE 0 END;
    present float8 := greatest(decayed, least(decayed + recency_bonus, 0.99));
BEGIN
    RETURN (u.confidence, present, rate, u.uses, u.last_used_at, present * least(1, u.uses / 100::float8) / (1 + days / 365),
            u.tier, u.archived_at IS NOT NULL)::_age;
END $$;

CREATE OR REPLACE FUNCTION _age_of(m memories, for_expiry boolean DEFAULT false) RETURNS _age
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    u usage;
BEGIN
    SELECT * INTO u FROM usage WHERE id = coalesce(m.forked_from, m.id) AND tenant = m.tenant;
    IF FOUND THEN
        u := _apply_ratings(u, for_expiry);
    ELSE
        u := (NULL, NULL, NULL, m.confidence, 0, 0, false, NULL);
    END IF;
    RETURN _compute_age(u, m.recorded_at, _now());
END $$;

-- Adds a step to a confidence. The result stays from 0 to 0.99, unless the confidence was higher already.
CREATE OR REPLACE FUNCTION _adjust_confidence(confidence float8, step float8) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN round(greatest(least(confidence + step, greatest(confidence, 0.99)), 0)::numeric, 12);

-- Updates a usage row after a use or a rating. Value rises only at those times, so this is where tiers are promoted.
CREATE OR REPLACE FUNCTION _update_usage(u usage, is_use boolean, recorded_at timestamptz, moment timestamptz) RETURNS usage
LANGUAGE plpgsql STABLE AS $$
DECLARE
    value float8;
BEGIN
    IF is_use THEN
        u.confidence := _adjust_confidence(u.confidence, 0.02);
        u.uses := u.uses + 1;
        u.last_used_at := moment;
        u.archived_at := NULL;
    END IF;
    -- Value is at most uses / 100, so up to ten uses it reaches no tier.
    IF u.uses <= 10 THEN
        RETURN u;
    END IF;
    value := (_compute_age(_apply_ratings(u, for_expiry => true), recorded_at, moment)).value;
    u.is_valued := u.is_valued OR value > 0.5;
    u.tier := greatest(u.tier, CASE WHEN value > 0.7 AND u.uses >= 10 THEN 3 WHEN value > 0.3 AND u.uses >= 2 THEN 2
                                    WHEN value > 0.1 THEN 1 ELSE 0 END);
    RETURN u;
END $$;

-- Counts a use of each of these memories, or with `stars` rates them. The caller has checked that they are readable.
CREATE OR REPLACE FUNCTION _boost(tenant_id text, ids uuid[], stars float8, moment timestamptz) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    confidences float8[];
    recorded timestamptz[];
    lapsing uuid[];
BEGIN
    SELECT array_agg(id), array_agg(confidence), array_agg(recorded_at), array_agg(id) FILTER (WHERE lapses_at IS DISTINCT FROM expires_at)
    INTO ids, confidences, recorded, lapsing FROM memories WHERE id = ANY (ids) AND tenant = tenant_id AND replaced_at IS NULL;
    -- This locks the rows that exist, in one order for all callers, without changing them.
    INSERT INTO usage (id, tenant, confidence) SELECT id, tenant_id, confidence FROM unnest(ids, confidences) m (id, confidence) ORDER BY id
    ON CONFLICT (id, tenant) DO UPDATE SET uses = excluded.uses WHERE false;
    IF stars IS NOT NULL THEN
        PERFORM _set_rating(id, stars) FROM unnest(ids) id;
    END IF;
    UPDATE usage u SET (confidence, uses, last_used_at, archived_at, tier, is_valued) = (
        SELECT new.confidence, new.uses, new.last_used_at, new.archived_at, new.tier, new.is_valued
        FROM _update_usage(u, stars IS NULL, recorded[array_position(ids, u.id)], moment) new)
    WHERE id = ANY (ids) AND tenant = tenant_id;
    IF lapsing IS NOT NULL THEN
        PERFORM _resettle(tenant_id, lapsing);
    END IF;
END $$;
CALL _plan_by_index('_boost');

-- When the current confidence will sink below a floor, unless the memory is used again.
CREATE OR REPLACE FUNCTION _sinks_below(floor float8, age _age, recorded_at timestamptz) RETURNS timestamptz LANGUAGE sql STABLE
RETURN (
    SELECT max(least(
        CASE WHEN floor <= recency_bonus THEN 'infinity'
             ELSE recorded_at + greatest(ln(greatest(age.confidence, 1e-9) / (floor - recency_bonus)), 0) / age.decay_rate * interval '24 hours' END,
        age.last_used_at + lasting))
    FROM (VALUES (0::float8, NULL::interval), (0.01, '168 hours'), (0.02, '24 hours')) boost (recency_bonus, lasting)
    WHERE recency_bonus = 0 OR age.last_used_at IS NOT NULL);

-- The id of a legal hold that covers this memory, or null.
CREATE OR REPLACE FUNCTION _legal_hold_on(m memories) RETURNS uuid LANGUAGE sql STABLE
RETURN (SELECT id FROM holds WHERE tenant = m.tenant AND ((subject_kind, subject) IN (
    ('user', m.user_id), ('agent', m.agent_id), ('project', m.project_id), ('chat', m.chat_id))
    OR subject_kind = 'group' AND m.audience->'groups' ? subject) LIMIT 1);

-- Whether a legal hold covers this memory, or anything that would be purged with it.
CREATE OR REPLACE FUNCTION _is_under_hold(m memories) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM holds WHERE tenant = m.tenant) THEN
        RETURN false;
    END IF;
    RETURN EXISTS (
        SELECT FROM unnest(_with_descendants(m.tenant, ARRAY[m.id])) going, LATERAL (
            SELECT FROM memories d WHERE d.id = going AND d.tenant = m.tenant AND _legal_hold_on(d) IS NOT NULL OFFSET 0) kept);
END $$;

CREATE OR REPLACE FUNCTION _refuse_for_hold(hold uuid) RETURNS void LANGUAGE sql STABLE STRICT
RETURN _fail('Conflict', 'The legal hold %s covers memories that this would purge, so they are kept. Release the hold first.', hold::text);

-- When a memory expires, and for how long it can be restored after that. `at` is null unless an expiry date, a
-- retention setting or a session's time to live applies.
CREATE OR REPLACE FUNCTION _expiry_of(m memories, OUT at timestamptz, OUT grace interval) LANGUAGE plpgsql STABLE AS $$
DECLARE
    agent agents;
    settings text[];
    age _age;
    tier record;
    retained timestamptz;
BEGIN
    grace := '168 hours';
    IF m.agent_id IS NOT NULL THEN
        SELECT * INTO agent FROM agents WHERE tenant = m.tenant AND id = m.agent_id;
    END IF;
    IF m.agent_id IS NOT NULL OR m.project_id IS NOT NULL THEN
        settings := array_remove(ARRAY[
            agent.retention_tier, (SELECT retention_tier FROM projects WHERE tenant = m.tenant AND id = m.project_id)], NULL);
    END IF;
    IF settings <> '{}' OR agent.retention_days IS NOT NULL OR agent.confidence_floor IS NOT NULL THEN
        age := _age_of(m, for_expiry => true);
        -- A pinned memory is in every prompt, so it never counts as unused. Fixed periods still apply.
        IF m.pinned THEN
            age.tier := 3;
            agent.confidence_floor := NULL;
        END IF;
        -- If the agent's and the project's tiers differ, the longer one applies.
        SELECT * INTO tier FROM _tiers() WHERE name = ANY (settings) OR rank = age.tier AND 'auto' = ANY (settings)
        ORDER BY rank DESC LIMIT 1;
        IF tier.name IS DISTINCT FROM 'eternal' THEN
            retained := least(m.recorded_at + tier.kept, m.recorded_at + agent.retention_days * interval '24 hours',
                CASE WHEN agent.confidence_floor > 0 THEN _sinks_below(agent.confidence_floor, age, m.recorded_at) END);
            grace := coalesce(tier.grace, grace);
        END IF;
    END IF;
    IF m.kind = 'message' THEN
        retained := least(retained, (
            SELECT CASE WHEN m.recorded_at <= lapsed_at THEN lapsed_at ELSE active_at + ttl END
            FROM session_ttls WHERE thread = m.thread));
    END IF;
    -- A restored memory is kept for at least 30 days. Otherwise it would expire again at once.
    at := least(m.expires_at, CASE WHEN retained IS NOT NULL THEN greatest(retained, m.restored_at + interval '720 hours') END);
    -- A new rule expires older memories now, not in the past, so that they get their whole grace period.
    IF at <= _now() AND at IS DISTINCT FROM m.expires_at THEN
        at := least(m.expires_at, CASE WHEN m.lapses_at <= _now() THEN m.lapses_at ELSE _now() END);
    END IF;
    -- A legal hold prevents expiry, but does not restore what has already expired.
    IF at IS NOT NULL AND _legal_hold_on(m) IS NOT NULL THEN
        at := CASE WHEN m.lapses_at <= _now() AND (m.restored_at >= m.lapses_at) IS NOT TRUE THEN m.lapses_at END;
    END IF;
END $$;

-- Recomputes expiry after an agent's or a project's retention changed. Returns how many memories expire at once, by
-- kind.
CREATE OR REPLACE FUNCTION _apply_retention(tenant_id text, agent text, project text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    affected_spaces bigint[] := ARRAY(SELECT id FROM spaces WHERE tenant = tenant_id AND (agent_id = agent OR project_id = project));
    visible uuid[] := _with_descendants(tenant_id, ARRAY(
        SELECT id FROM memories WHERE space = ANY (affected_spaces) AND replaced_at IS NULL AND hidden_from > _now()));
BEGIN
    visible := ARRAY(SELECT id FROM memories WHERE id = ANY (visible) AND tenant = tenant_id AND replaced_at IS NULL AND hidden_from > _now());
    PERFORM _resettle(tenant_id, ARRAY(SELECT id FROM memories WHERE space = ANY (affected_spaces) AND replaced_at IS NULL));
    RETURN (SELECT coalesce(jsonb_object_agg(kind, count), '{}') FROM (
        SELECT kind, count(*) FROM memories WHERE id = ANY (visible) AND tenant = tenant_id AND replaced_at IS NULL AND hidden_from <= _now() GROUP BY kind) gone);
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _age_of, _boost');

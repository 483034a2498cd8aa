-- The crew routes' write and clean-up. These functions run as the tables' owner, outside row-level security.

-- Writes one note, and creates its project if needed. The expiry is set after the write, so that a repeat with a later
-- expiry still counts as a duplicate.
CREATE OR REPLACE FUNCTION _crew_write(scope jsonb, draft jsonb, days float8, OUT is_new boolean, OUT is_waiting boolean, OUT memory _memory_result)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _actor_of(scope);  -- refuses a credential that is bound to another project
    until timestamptz := _now() + days * interval '24 hours';
BEGIN
    PERFORM _lock_tenant(a.tenant, alone => false);
    -- If the write is refused, the new project is rolled back with it.
    INSERT INTO projects (tenant, id) SELECT a.tenant, a.project_id WHERE a.project_id IS NOT NULL ON CONFLICT DO NOTHING;
    memory := _write(scope, jsonb_build_array(draft));
    is_new := (memory).recorded_at = _now();
    UPDATE memories SET expires_at = until
    WHERE id = (memory).own_id AND tenant = a.tenant AND replaced_at IS NULL AND (is_new AND until IS NOT NULL OR expires_at < until);
    IF FOUND THEN
        PERFORM _resettle(a.tenant, ARRAY[(memory).own_id]);
    END IF;
    is_waiting := EXISTS (SELECT FROM unembedded WHERE entry = (memory).entry);
END $$;
CALL _plan_by_index('_crew_write');

-- Whether the memory, or one derived from it, is in the eternal tier, through its use or its agent's or project's setting.
CREATE OR REPLACE FUNCTION _has_eternal_descendant(m memories) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM unnest(_with_descendants(m.tenant, ARRAY[m.id])) descendant_id, LATERAL (
            SELECT FROM memories d WHERE d.id = descendant_id AND d.tenant = m.tenant AND d.replaced_at IS NULL AND (
                (_age_of(d)).tier = (SELECT rank FROM _tiers() WHERE name = 'eternal')
                OR EXISTS (SELECT FROM agents WHERE tenant = d.tenant AND id = d.agent_id AND retention_tier = 'eternal')
                OR EXISTS (SELECT FROM projects WHERE tenant = d.tenant AND id = d.project_id AND retention_tier = 'eternal'))
            OFFSET 0) eternal);
END $$;

-- Forgets the agent's expired memories, and with `days` its older team and public notes. `restore` undoes it.
CREATE OR REPLACE FUNCTION _crew_clear(scope jsonb, days float8, dry_run boolean, OUT ids uuid[], OUT bytes bigint, OUT text_bytes bigint)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _actor_of(scope);
BEGIN
    IF a.user_id IS NOT NULL THEN
        PERFORM _fail('Forbidden', 'This credential is bound to the user %L, and an agent''s memories are many users''. Use one that is bound to no user.', a.user_id);
    END IF;
    PERFORM _lock_tenant(a.tenant, alone => false);
    ids := ARRAY(
        SELECT id FROM memories m
        WHERE space = ANY (ARRAY(SELECT id FROM spaces WHERE tenant = a.tenant AND agent_id = a.agent_id
                                 AND (a.only_project IS NULL OR project_id = a.only_project) AND branch IS NULL))
          AND replaced_at IS NULL AND hidden_from > '-infinity'
          AND CASE WHEN lapses_at <= _now() OR kind = 'note' AND visibility IN ('team', 'public') AND hidden_from > _now()
                        AND recorded_at < _now() - days * interval '24 hours'
                   THEN NOT _is_under_hold(m) AND NOT _has_eternal_descendant(m) END
        ORDER BY id FOR UPDATE);
    SELECT coalesce(sum(pg_column_size(m) + (SELECT coalesce(sum(pg_column_size(embedding)), 0) FROM vectors WHERE entry = m.entry)), 0),
           coalesce(sum(octet_length(text)), 0)
    INTO bytes, text_bytes FROM memories m WHERE id = ANY (ids) AND tenant = a.tenant;
    IF NOT dry_run THEN
        UPDATE memories SET forgotten_at = _now() WHERE id = ANY (ids) AND tenant = a.tenant AND replaced_at IS NULL;
        PERFORM _resettle(a.tenant, ids);
        PERFORM set_config('reticent.actor', a::text, true);
        PERFORM _record_event('forgotten', m, NULL, greatest(_now(), recorded_at)) FROM memories m
        WHERE id = ANY (ids) AND tenant = a.tenant AND replaced_at IS NULL;
    END IF;
END $$;
CALL _plan_by_index('_crew_clear');

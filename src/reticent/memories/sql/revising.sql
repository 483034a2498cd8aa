-- Changes to an existing memory: revising, reverting, rating, forgetting and restoring.

-- Enters the scope for a write. A memory that is named by id may be in any project or chat that the room may read.
CREATE OR REPLACE FUNCTION _enter_to_change(scope jsonb) RETURNS _filter LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    PERFORM _enter(scope || '{"projects": "*", "chats": "*"}');
    RETURN _parse_filter('{}');
END $$;

-- Stores `m`, an edited copy of `basis`, as the version after `latest`. `starts` is its valid_from, or null for now.
CREATE OR REPLACE FUNCTION _add_version(scope jsonb, m memories, basis memories, latest memories, starts timestamptz, change text, f _filter)
RETURNS _memory_result LANGUAGE plpgsql AS $$
DECLARE
    previous bigint := CASE change WHEN 'modified' THEN basis.entry ELSE (_version_of(coalesce(latest.forked_from, latest.id), f)).entry END;
BEGIN
    IF m.visibility = 'chat' AND m.chat_id IS NULL OR m.visibility = 'private' AND m.user_id IS NULL THEN
        PERFORM _fail('InvalidInput', 'This memory has no %s, so it cannot be a %s one. Choose another visibility.',
            CASE m.visibility WHEN 'chat' THEN 'chat' ELSE 'user' END, m.visibility);
    END IF;
    IF m.audience IS NOT NULL OR m.visibility = 'shared' THEN
        PERFORM _check_audience_fits(m);
    END IF;
    -- A message or chunk must keep its position, so its new version has the same valid_from as the old one.
    IF m.kind <> 'note' AND starts <> basis.valid_from THEN
        PERFORM _fail('InvalidInput', 'The time of a %s cannot be changed. Leave out valid_from.', m.kind);
    END IF;
    starts := CASE WHEN m.kind = 'note' THEN starts ELSE basis.valid_from END;
    m.valid_from := coalesce(starts, _now());
    m.stated_until := CASE WHEN m.stated_until > m.valid_from + interval '1 millisecond' THEN m.stated_until END;
    m.expires_at := latest.expires_at;
    m := _next_version(m, latest, f);
    IF _is_wider(m, latest) THEN
        PERFORM _log_widening(scope, latest, m);
    END IF;
    PERFORM _store(m, starts IS NULL, change, previous, f);
    PERFORM _reindex(m.tenant, ARRAY[m.id], _now() + interval '1 minute', ARRAY[m.entry]);
    PERFORM _resettle_revised(m.tenant, ARRAY[m.id]);
    IF m.text = basis.text THEN
        PERFORM _reuse_vectors(ARRAY[m.entry], ARRAY[basis.entry]);
    END IF;
    RETURN (SELECT written FROM _read_written(ARRAY[m.entry], f) written);
END $$;

-- Whether the first version has readers that the second does not have.
CREATE OR REPLACE FUNCTION _is_wider(one memories, other memories) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp
RETURN one.visibility <> 'private'
    AND ((SELECT coalesce(base, id) FROM spaces WHERE id = other.space) = ANY (one.source_spaces)) IS NOT TRUE AND (NOT _restricted_tags(other.space) <@ _restricted_tags(one.space) OR CASE
    WHEN other.visibility = 'public' THEN false
    WHEN one.visibility = 'chat' THEN other.visibility <> 'chat' OR one.period <> other.period
    WHEN one.visibility = 'public' THEN true
    ELSE NOT coalesce(_admits(one), '{staff}') <@ (CASE other.visibility WHEN 'team' THEN '{staff}' ELSE _admits(other) END || ('user:' || other.user_id)) END);

-- Records in the compliance log that a memory was opened to more readers. The log names no one but the actor.
CREATE OR REPLACE FUNCTION _log_widening(scope jsonb, before memories, after memories) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _attest(
        jsonb_build_object('tenant', after.tenant, 'credential', coalesce(scope->>'credential', scope->>'credential_id', 'database'), 'user', (_current_actor()).user_id),
        'memory.widen', jsonb_build_object('memory_ids', coalesce(after.forked_from, after.id), 'details', jsonb_build_object(
            'from', before.visibility, 'to', after.visibility, 'version', after.version)));
END $$;

-- `changes` has the fields to change, and perhaps valid_from and expected_version.
CREATE OR REPLACE FUNCTION _revise(scope jsonb, memory_id uuid, changes jsonb) RETURNS _memory_result
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter := _enter_to_change(scope);
    latest memories := _authorize_change(memory_id, f);
    starts timestamptz := changes->>'valid_from';
    expected integer := changes->>'expected_version';
    takes_over_at timestamptz;
    basis memories;
    m memories;
BEGIN
    -- `basis` is the version in force when the revision starts. "Now" is never before the latest version was
    -- recorded, since a transaction that began later may have committed first.
    takes_over_at := coalesce(starts, greatest(_now(), latest.recorded_at));
    IF starts IS NOT NULL THEN
        m := latest;
        SELECT 0, starts, NULL, greatest(_now(), latest.recorded_at + interval '1 microsecond')
        INTO m.entry, m.valid_from, m.stated_until, m.recorded_at;
        SELECT greatest(starts, max(valid_from)) INTO takes_over_at FROM _overridden(m, f);
    END IF;
    IF starts IS NULL AND f.branch IS NULL AND _is_in_force(latest, f) THEN
        basis := latest;
    ELSE
        SELECT * INTO basis FROM _versions(memory_id, f) v
        ORDER BY _is_void(v, f), valid_from <= takes_over_at DESC, CASE WHEN valid_from > takes_over_at THEN valid_from END,
            valid_from DESC, recorded_at DESC LIMIT 1;
    END IF;
    IF expected <> latest.version AND (starts IS NOT NULL OR expected <> basis.version
        OR changes ?| '{tags,visibility,audience}'
           AND (latest.tags, latest.visibility, latest.audience) IS DISTINCT FROM (basis.tags, basis.visibility, basis.audience)) THEN
        PERFORM _fail('Conflict', 'The memory is at version %s, not %s. Read it again, and revise that.', latest.version::text, expected::text);
    ELSIF changes ? 'derived_from' AND (_current_actor()).user_id IS NULL THEN
        PERFORM _fail('Forbidden', 'Only a person can detach a memory from its sources. Name the user in the scope.');
    END IF;
    -- Changing only the tags or the audience of a past or future note must not make it true now.
    IF starts IS NULL AND NOT changes ?| '{text,status}' AND basis.kind = 'note' AND (
        basis.valid_from > greatest(_now(), latest.recorded_at)
        OR least(basis.stated_until, (_ending_in(basis, f)).ends_at) <= _now()) THEN
        starts := basis.valid_from;
    END IF;
    -- Pinning says nothing about when the note is true.
    IF starts IS NULL AND changes - '{pinned,expected_version}'::text[] = '{}' THEN
        starts := basis.valid_from;
    END IF;
    m := basis;
    IF _is_wider(latest, basis) THEN
        IF NOT changes ? 'text' THEN
            PERFORM _fail('InvalidInput', 'At that time the memory had a smaller audience, so its text of that time cannot be reused. Give a text with the backdated revision.');
        END IF;
        m := latest;
    END IF;
    -- Keep the latest version's audience, so that a backdated revision never widens it again.
    m.visibility := latest.visibility;
    m.audience := latest.audience;
    m.period := latest.period;
    m.tags := latest.tags;
    m.derived_from := ARRAY(SELECT DISTINCT unnest(latest.derived_from || basis.derived_from));
    m.pinned := latest.pinned;
    -- Someone else's words say nothing about the memory's user.
    IF changes->>'text' <> m.text THEN
        m.profile_spans := CASE WHEN m.kind = 'note' OR m.role = 'user' THEN
            CASE WHEN m.user_id = (_current_actor()).user_id THEN changes->'profile_spans' ELSE '{}' END END;
    END IF;
    -- A confidence keeps its earlier limits (see `_confide`) until its audience is chosen anew.
    IF m.role IS DISTINCT FROM 'assistant' THEN
        m.source_spaces := CASE WHEN NOT changes ?| '{visibility,audience}' THEN latest.source_spaces END;
    END IF;
    m := jsonb_populate_record(m, changes - '{valid_from,profile_spans}'::text[]);
    IF changes ? 'audience' THEN
        m.audience := _checked_audience(changes->'audience', latest.audience);
        m.visibility := coalesce(changes->>'visibility', 'shared');
    ELSIF m.visibility <> 'shared' THEN
        m.audience := NULL;
    END IF;
    -- A memory that is opened to its chat is for those who are in it now.
    IF m.visibility = 'chat' AND latest.visibility <> 'chat' THEN
        m.period := NULL;
    END IF;
    -- If a note that was merged into another gets a new text, it no longer depends on that other note.
    IF m.text <> basis.text AND basis.endings IS NOT NULL THEN
        m.derived_from := ARRAY(SELECT unnest(m.derived_from) EXCEPT SELECT successor FROM unnest(basis.endings));
    END IF;
    IF m.status IS NULL AND num_nonnulls(m.rationale, m.options) > 0 THEN
        m.status := 'accepted';
    END IF;
    IF m IS NOT DISTINCT FROM basis AND basis.entry = latest.entry AND _is_in_force(basis, f)
       AND coalesce(starts = basis.valid_from, true) THEN
        RETURN _to_result(basis, f);
    END IF;
    RETURN _add_version(scope, m, basis, latest, starts, 'modified', f);
END $$;
CALL _set_scope_owner('_revise');

-- Restores an earlier version as a new one, with its audience. By default it is the one that the latest succeeded.
CREATE OR REPLACE FUNCTION _revert(scope jsonb, memory_id uuid, target_version integer) RETURNS _memory_result
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter := _enter_to_change(scope);
    latest memories := _authorize_change(memory_id, f);
    seen memories;
    earlier memories;
BEGIN
    SELECT * INTO seen FROM _versions(memory_id, f) ORDER BY recorded_at DESC LIMIT 1;
    SELECT * INTO earlier FROM _versions(memory_id, f) WHERE coalesce(version = target_version, entry <> seen.entry)
    ORDER BY valid_from <= seen.valid_from DESC, valid_from DESC, recorded_at DESC LIMIT 1;
    IF NOT FOUND THEN
        PERFORM _fail(CASE WHEN target_version IS NULL THEN 'Conflict' ELSE 'NotFound' END,
            'The memory has no %s to go back to. Check its history for the versions that it has.', coalesce('version ' || target_version, 'earlier version'));
    END IF;
    -- An ordinary change is undone from now on. A correction, or a change dated in the past or the future that is
    -- not in force, is undone from its own start.
    RETURN _add_version(scope, earlier, earlier, latest, CASE
        WHEN target_version IS NULL AND earlier.kind = 'note' AND (earlier.valid_from = seen.valid_from OR NOT _is_in_force(seen, f)
            AND seen.valid_from <> seen.recorded_at) THEN seen.valid_from END, 'reverted', f);
END $$;
CALL _set_scope_owner('_revert');

CREATE OR REPLACE FUNCTION _rate(scope jsonb, memory_id uuid, stars float8) RETURNS _memory_result
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter := _enter_to_change(scope);
    m memories := _version_of(memory_id, f);
BEGIN
    IF m.id IS NULL THEN
        PERFORM _no_such_memory(memory_id::text);
    END IF;
    PERFORM _boost(m.tenant, ARRAY[memory_id], stars, _now());
    RETURN (SELECT written FROM _read_written(ARRAY[m.entry], f) written);
END $$;
CALL _set_scope_owner('_rate');

-- When a forgotten or expired memory can no longer be restored, and is purged. Null while a legal hold delays that.
CREATE OR REPLACE FUNCTION _purge_time(latest memories) RETURNS timestamptz
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp
RETURN (
    SELECT due FROM least(latest.forgotten_at + interval '720 hours',
                          CASE WHEN latest.lapses_at <= _now() THEN latest.lapses_at + (_expiry_of(latest)).grace END) due
    WHERE CASE WHEN due <= _now() THEN NOT _is_under_hold(latest) ELSE true END);

-- Forgets or restores one of the project's memories for this branch only. The caller must hold the memory.
CREATE OR REPLACE FUNCTION _set_forgotten_in_branch(memory_id uuid, f _filter, forgetting boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _set_endings(m, ARRAY(SELECT e FROM unnest(endings) e WHERE (e.ends_at, e.branch) IS DISTINCT FROM ('-infinity', f.branch))
        || CASE WHEN forgetting THEN ARRAY[(_now(), '-infinity', NULL, f.branch)::_ending] END)
    FROM memories m
    WHERE entry = ANY (ARRAY(SELECT entry FROM memories WHERE id = memory_id
                             UNION SELECT entry FROM memories WHERE forked_from = memory_id AND branch = f.branch))
      AND tenant = (_current_actor()).tenant;
END $$;

CREATE OR REPLACE FUNCTION _set_forgotten(scope jsonb, memory_id uuid, forgetting boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter := _enter_to_change(scope || '{"for_owner": true}');
    is_allowed boolean := _hold(memory_id, to_change => false);
    m memories;
    is_gone boolean;
BEGIN
    SELECT * INTO m FROM memories WHERE id = memory_id AND replaced_at IS NULL AND forked_from IS NULL;
    is_gone := m.forgotten_at IS NOT NULL OR (_ending_in(m, f)).ends_at IS NOT DISTINCT FROM '-infinity';
    IF NOT FOUND OR _purge_time(m) <= _now() OR forgetting AND is_gone
       -- Another user's memory is not found if it is hidden by its source. If it has expired, it can only be restored.
       OR (m.user_id = (_current_actor()).user_id) IS NOT TRUE AND NOT is_gone AND m.hidden_from <= _now()
          AND (forgetting OR m.lapses_at IS DISTINCT FROM m.hidden_from) THEN
        PERFORM _no_such_memory(memory_id::text);
    ELSIF NOT forgetting AND m.branch <> coalesce(f.branch, '')
          OR f.branch IS NOT NULL AND NOT EXISTS (
              SELECT FROM memories WHERE id = memory_id AND _view_includes(f, recorded_at, project_id, branch)) THEN
        -- It belongs to another branch, perhaps a closed one, or came after the fork.
        PERFORM _no_such_memory(memory_id::text);
    ELSIF NOT is_allowed THEN
        PERFORM _fail('Forbidden', 'Only its user, %s may forget or restore this memory. Use a scope with one of them.',
            CASE m.visibility WHEN 'chat' THEN 'or an admin in its chat,' WHEN 'shared' THEN 'or an admin in its audience,' ELSE 'or staff,' END);
    ELSIF NOT (forgetting OR is_gone OR coalesce(m.lapses_at <= _now(), false)) THEN
        RETURN;
    ELSIF f.branch IS NOT NULL AND m.branch IS NULL THEN
        IF m.project_id IS DISTINCT FROM f.project_id OR m.hidden_from <= _now() THEN
            PERFORM _fail('InvalidInput', 'A branch can forget or restore only the current memories of its own project. Use a scope with no branch.');
        END IF;
        PERFORM _set_forgotten_in_branch(memory_id, f, forgetting);
    ELSE
        UPDATE memories SET forgotten_at = CASE WHEN forgetting THEN _now() END,
            restored_at = CASE WHEN NOT forgetting AND lapses_at <= _now() THEN _now() ELSE restored_at END,
            expires_at = CASE WHEN forgetting OR expires_at > _now() THEN expires_at END
        WHERE entry = m.entry;
        PERFORM _resettle(m.tenant, ARRAY[memory_id]);
        IF NOT forgetting AND m.agent_id IS NOT NULL THEN
            PERFORM _check_quota(m.tenant, m.agent_id);
        END IF;
    END IF;
    SELECT * INTO m FROM memories WHERE entry = m.entry;
    PERFORM _record_event(CASE WHEN forgetting THEN 'forgotten' ELSE 'restored' END, m, NULL, greatest(_now(), m.recorded_at));
END $$;
CALL _set_scope_owner('_set_forgotten');

-- Sets how long after its last message the scope's session expires. Null removes the limit. Returns the number of
-- readable messages that it affects.
CREATE OR REPLACE FUNCTION _set_session_ttl(scope jsonb, session_name text, new_ttl interval) RETURNS integer
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter := _enter_to_change(scope);
    a _actor := _current_actor();
    session_thread bigint := _thread(a.tenant, a.chat_id, a.user_id, session_name);
    ids uuid[];
BEGIN
    IF a.chat_id IS NOT NULL AND a.role <> 'admin' AND a.user_id IS NOT NULL AND (NOT a.is_alone OR EXISTS (
        -- Messages of former participants count too.
        SELECT FROM memories WHERE thread = session_thread AND user_id <> a.user_id AND hidden_from > _now())) THEN
        PERFORM _fail('Forbidden', 'A group''s session holds others'' messages, so only an admin in it, or a service, may set its time to live.');
    ELSIF a.branch IS NOT NULL OR a.only_agent IS NOT NULL OR a.only_project IS NOT NULL AND a.chat_id IS NULL THEN
        PERFORM _fail('Forbidden', 'A session may hold messages of other agents, projects and branches. Use a scope and a credential that are tied to none.');
    END IF;
    PERFORM _keep_alive(a.tenant, ARRAY[session_thread]);
    INSERT INTO session_ttls VALUES (session_thread, a.tenant, new_ttl, _now()) ON CONFLICT (thread) DO UPDATE SET ttl = new_ttl;
    DELETE FROM session_ttls WHERE thread = session_thread AND ttl IS NULL AND lapsed_at IS NULL;
    ids := ARRAY(SELECT id FROM memories WHERE thread = session_thread AND replaced_at IS NULL AND hidden_from > _now());
    PERFORM _resettle(a.tenant, ids);
    RETURN (SELECT count(*) FROM memories WHERE id = ANY (ids) AND replaced_at IS NULL AND space = ANY (_readable()));
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _enter_to_change, _add_version, _is_wider, _log_widening, _purge_time, _set_forgotten_in_branch');

-- How a new version ends earlier ones, and the events that record this. Nothing is overwritten: an old version only
-- gains an ending, which says when it stopped being true, when that became known, and what succeeded it.

CREATE OR REPLACE FUNCTION _project_of(space_id bigint) RETURNS text LANGUAGE sql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp
RETURN (SELECT project_id FROM spaces WHERE id = space_id);

CREATE POLICY reading ON events FOR SELECT USING (
    space = ANY ((SELECT _readable())::bigint[])
    AND (branch IS NULL OR (branch, _project_of(space)) = (SELECT (_current_actor()).branch, (_current_actor()).project_id)));

-- All of a tenant's events, including those of hidden and erased memories.
CREATE OR REPLACE FUNCTION _events_of(tenant_id text) RETURNS SETOF events LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM events WHERE space = ANY (_indexed_spaces(tenant_id))
    UNION ALL
    SELECT * FROM events e WHERE space = 0 AND EXISTS (SELECT FROM memories WHERE entry = e.entry AND tenant = tenant_id);
END;

-- Records an event for the change feed. `other` is the related version, such as the previous one or the successor.
CREATE OR REPLACE FUNCTION _record_event(change text, m memories, other bigint, moment timestamptz) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _current_actor();
BEGIN
    INSERT INTO events (at, space, entry, other, memory_id, change, kind, user_id, agent_id, branch)
    VALUES (moment, CASE WHEN m.erased_at IS NULL THEN m.space ELSE 0 END, m.entry, other, coalesce(m.forked_from, m.id), change, m.kind,
            coalesce(a.user_id, CASE WHEN m.kind = 'message' AND change IN ('created', 'modified') THEN m.user_id END),
            a.agent_id, coalesce(m.branch, a.branch));
END $$;

-- Replaces a version's endings, and updates its valid_until and its index entry to match.
CREATE OR REPLACE FUNCTION _set_endings(m memories, new_endings _ending[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    earliest timestamptz := (SELECT min(ends_at) FROM unnest(new_endings) WHERE branch IS NOT DISTINCT FROM m.branch);
    until timestamptz := least(m.stated_until, CASE WHEN earliest IS NOT NULL THEN greatest(earliest, m.valid_from) END);
BEGIN
    UPDATE memories SET endings = nullif(new_endings, '{}'), valid_until = until WHERE entry = m.entry;
    UPDATE entries SET live_until = least(until, m.hidden_from) WHERE entry = m.entry;
END $$;

-- Ends a version where its successor begins, unless it has ended by then.
CREATE OR REPLACE FUNCTION _end(m memories, successor memories, f _filter, moment timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    successor_id uuid := coalesce(successor.forked_from, successor.id);
BEGIN
    IF least(m.stated_until, (_ending_in(m, f)).ends_at) <= greatest(successor.valid_from, m.valid_from) THEN
        RETURN;
    END IF;
    PERFORM _set_endings(m, m.endings || (moment, successor.valid_from, successor_id, f.branch)::_ending);
    IF successor_id <> coalesce(m.forked_from, m.id) AND m.hidden_from > _now() AND m.kind <> 'chunk' THEN
        PERFORM _record_event('superseded', m, successor.entry, moment);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION _restricted_tags(space_id bigint) RETURNS text[] LANGUAGE sql STABLE
RETURN (SELECT restricted_tags FROM spaces WHERE id = space_id);

-- The versions that this one may succeed or be succeeded by: those of the same memory, and of notes with the same key
-- and audience. Forgotten ones count, so that the result does not depend on the order of writing and forgetting.
CREATE OR REPLACE FUNCTION _peers(m memories, f _filter) RETURNS SETOF memories LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM (
        SELECT * FROM memories WHERE id IN (m.id, m.forked_from)
        UNION ALL
        SELECT * FROM memories
        WHERE line = m.line AND key = m.key AND (id IN (m.id, m.forked_from)) IS NOT TRUE
          AND (space = m.space OR _restricted_tags(space) = _restricted_tags(m.space))) p
    WHERE entry <> m.entry AND tenant = m.tenant AND _view_includes(f, p.recorded_at, p.project_id, p.branch);
END;

-- Whether a version was ended before it began, and so was never true.
CREATE OR REPLACE FUNCTION _is_void(m memories, f _filter) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN m.endings IS NOT NULL AND ((_ending_in(m, f)).ends_at < m.valid_from) IS TRUE;

-- The later versions that a backdated one replaces: all that have begun, or none. Usually it is none, and the backdated
-- version only fills the time before them. But an undated version began only when it happened to be stored, and a date
-- without a time means that whole day. Without this exception, "from today" or "since March" would leave the old text
-- current.
CREATE OR REPLACE FUNCTION _overridden(m memories, f _filter) RETURNS SETOF memories
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    peers memories[] := ARRAY(SELECT p FROM _peers(m, f) p WHERE NOT _is_void(p, f) AND valid_from <= m.recorded_at);
    -- Days begin on a quarter of an hour in every time zone.
    is_a_date boolean := extract(epoch FROM m.valid_from) % 900 = 0;
    is_first boolean := NOT EXISTS (SELECT FROM unnest(peers) WHERE id IN (m.id, m.forked_from) AND valid_from < m.valid_from);
BEGIN
    -- If it starts exactly when a peer does, it corrects only that peer.
    IF m.kind = 'note' AND m.stated_until IS NULL AND NOT EXISTS (SELECT FROM unnest(peers) WHERE valid_from = m.valid_from) AND (
        SELECT bool_and(recorded_at < m.recorded_at AND (
            valid_from = recorded_at AND (is_own AND is_first OR is_a_date AND valid_from < m.valid_from + interval '24 hours')
            OR is_own AND date_trunc('day', valid_from, 'UTC') = m.valid_from))
        FROM unnest(peers), LATERAL (SELECT (id IN (m.id, m.forked_from)) IS TRUE) own (is_own) WHERE valid_from > m.valid_from) THEN
        RETURN QUERY SELECT * FROM unnest(peers) WHERE valid_from > m.valid_from;
    END IF;
END $$;
CALL _plan_by_index('_overridden');

-- The recorded_at for a new version: now, but later than each peer's, even if this transaction began before theirs.
CREATE OR REPLACE FUNCTION _next_recorded_at(m memories, f _filter) RETURNS timestamptz
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    RETURN (SELECT greatest(_now(), max(recorded_at) + interval '1 microsecond') FROM _peers(m, f));
END $$;
CALL _plan_by_index('_next_recorded_at');

-- Inserts a stored version into its peers' timeline, which is ordered by valid_from and then by recorded_at. It ends
-- the earlier peers, and is itself ended by the next one.
CREATE OR REPLACE FUNCTION _insert_in_timeline(entry_id bigint, f _filter, moment timestamptz) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    m memories;
    peer memories;
    following memories;
    inherited _ending;
    ending _ending;
    overridden timestamptz[] := '{}';
BEGIN
    SELECT * INTO m FROM memories WHERE entry = entry_id;
    IF m.kind = 'note' AND m.valid_from < m.recorded_at THEN
        FOR peer IN SELECT * FROM _overridden(m, f) LOOP
            PERFORM _end(peer, m, f, moment);
            overridden := overridden || peer.valid_from;
        END LOOP;
    END IF;
    -- Outside a branch, valid_until shows which peers were succeeded before this version begins. It cannot affect those.
    FOR peer IN
        SELECT * FROM _peers(m, f) p
        WHERE CASE WHEN f.branch IS NULL AND endings IS NOT NULL AND valid_until <= m.valid_from AND recorded_at < m.recorded_at
                    AND valid_until IS DISTINCT FROM stated_until THEN false ELSE NOT _is_void(p, f) END
        ORDER BY valid_from, recorded_at
    LOOP
        IF (peer.valid_from, peer.recorded_at, peer.entry) > (m.valid_from, m.recorded_at, m.entry) THEN
            following := peer;
            EXIT;
        END IF;
        -- Inherit the predecessor's ending. Its cause may not be among the peers: it may be a note that named the
        -- predecessor in `supersedes`, or one that has been purged.
        ending := _ending_in(peer, f);
        IF ending.ends_at > m.valid_from AND ending.ends_at <> ALL (overridden) AND (ending.ends_at >= inherited.ends_at) IS NOT TRUE THEN
            inherited := (moment, ending.ends_at, ending.successor, f.branch);
        END IF;
        PERFORM _end(peer, m, f, moment);
    END LOOP;
    IF inherited.ends_at IS NOT NULL AND (following.valid_from <= inherited.ends_at) IS NOT TRUE THEN
        PERFORM _set_endings(m, m.endings || inherited);
    ELSIF following.id IS NOT NULL THEN
        PERFORM _end(m, following, f, moment);
    END IF;
END $$;
CALL _plan_by_index('_insert_in_timeline');

-- Ends each version of `target` at the time when the version `entry_id` begins. The caller must hold the target.
CREATE OR REPLACE FUNCTION _supersede(target memories, entry_id bigint, f _filter) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    m memories;
    old memories;
BEGIN
    SELECT * INTO m FROM memories WHERE entry = entry_id;
    IF (SELECT count(DISTINCT (visibility, user_id, chat_id, agent_id, project_id, restricted_tags, admits)) FROM spaces
        WHERE id IN (m.space, target.space)) > 1 THEN
        PERFORM _fail('Forbidden', 'A note can supersede only one with the same audience, or some readers would lose the old note without seeing the new one. Give it the same visibility, audience, restricted tags, project and agent as %L.',
            coalesce(target.forked_from, target.id)::text);
    ELSIF EXISTS (SELECT FROM _peers(m, f) p WHERE p.id IN (target.id, target.forked_from) AND p.id <> m.id AND p.valid_from > m.valid_from) THEN
        -- Each note would end the other, and the key would have no current note.
        PERFORM _fail('InvalidInput', 'The note %L has the same key and begins later, so it succeeds this one. Give a later valid_from, or revise it.',
            coalesce(target.forked_from, target.id)::text);
    END IF;
    FOR old IN
        SELECT * FROM memories WHERE id IN (target.id, target.forked_from) AND id <> m.id AND tenant = m.tenant
          AND _view_includes(f, recorded_at, project_id, branch)
    LOOP
        PERFORM _end(old, m, f, greatest(m.recorded_at, _now()));
    END LOOP;
END $$;
CALL _plan_by_index('_supersede');

-- Marks a memory's latest version as replaced. The caller must hold the memory.
CREATE OR REPLACE FUNCTION _replace(memory_id uuid) RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = reticent, pg_temp
BEGIN ATOMIC
    UPDATE memories SET replaced_at = _now() WHERE id = memory_id AND id = ANY (_changeable_ids()) AND tenant = (_current_actor()).tenant AND replaced_at IS NULL;
END;

-- Serialises the writers of each note key. Hashing limits a batch to 256 locks.
CREATE OR REPLACE FUNCTION _lock_keys(tenant text, keys text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('reticent.key' || tenant), bucket)
    FROM (SELECT DISTINCT hashtext(key) & 255 FROM unnest(keys) key WHERE key IS NOT NULL ORDER BY 1) buckets (bucket);
END $$;

CALL _grant_to_scope('SELECT ON events');
CALL _grant_to_scope('EXECUTE ON FUNCTION _project_of, _is_void, _overridden, _record_event, _next_recorded_at, _insert_in_timeline, _supersede, _replace, _lock_keys');

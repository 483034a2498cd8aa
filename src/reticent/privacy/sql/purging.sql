-- The purge that ends an erasure, and the check behind its receipt. Each step is one transaction, and any process can run the
-- next.

-- The pseudonyms of a user who is fully erased.
CREATE OR REPLACE FUNCTION _erased_pseudonyms(e erasures) RETURNS text[] LANGUAGE sql STABLE
RETURN CASE WHEN e.subject_kind = 'user' AND _takes_all(e) THEN
    e.pseudonym || ARRAY(SELECT unnest(_pseudonyms_of(e.tenant, 'user', name)) FROM unnest(_names_of(e)) name) END;

CREATE OR REPLACE FUNCTION _labelled_calls(tenant_id text, known text[]) RETURNS SETOF access_log LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM access_log
    WHERE tenant = tenant_id AND user_pseudonym = ANY (known) AND user_pseudonym IS NOT NULL
      AND num_nonnulls(request_id, trace_id, source, workflow, feature) > 0;
END;

-- Counts each table's rows of the erasure's memories or of its subject. Every table that can hold either must be listed here.
CREATE OR REPLACE FUNCTION _traces(e erasures) RETURNS jsonb LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    versions bigint[] := ARRAY(SELECT entry FROM erased WHERE erasure = e.id);
    ids uuid[] := ARRAY(SELECT DISTINCT id FROM erased WHERE erasure = e.id AND is_whole);
    its_spaces bigint[] := ARRAY(SELECT DISTINCT unnest(ARRAY[space, -space]) FROM erased WHERE erasure = e.id);
    -- Only the variable for the subject's kind is set. All are null if the subject stays in the directory.
    whole text := CASE WHEN _takes_all(e) THEN e.subject END;
    person text := CASE WHEN e.subject_kind = 'user' THEN whole END;
    agent text := CASE WHEN e.subject_kind = 'agent' THEN whole END;
    project text := CASE WHEN e.subject_kind = 'project' THEN whole END;
    chat text := CASE WHEN e.subject_kind = 'chat' THEN whole END;
    known text[] := _erased_pseudonyms(e);
BEGIN
    RETURN jsonb_build_object(
        'memories', (SELECT count(*) FROM (
            SELECT entry FROM memories WHERE entry = ANY (versions) UNION SELECT entry FROM _versions_of(e.tenant, e.subject_kind, whole)) rows),
        'entries', (SELECT count(*) FROM entries WHERE entry = ANY (versions)),
        'postings', (SELECT count(*) FROM postings WHERE space = ANY (its_spaces) AND (entry IN (SELECT unnest(versions))) IS TRUE),
        'vectors', (SELECT count(*) FROM vectors WHERE entry = ANY (versions)),
        'unembedded', (SELECT count(*) FROM unembedded WHERE entry = ANY (versions)),
        'unextracted', (SELECT count(*) FROM unextracted WHERE entry = ANY (versions)),
        'usage', (SELECT count(*) FROM usage WHERE id = ANY (ids) AND tenant = e.tenant),
        'ratings', (SELECT count(*) FROM ratings WHERE tenant = e.tenant AND (id = ANY (ids) OR user_id = person)),
        'links', (SELECT count(*) FROM links WHERE tenant = e.tenant AND (source = ANY (ids) OR target = ANY (ids) OR project_id = project OR user_id = person)),
        'reviews', (SELECT count(*) FROM reviews WHERE tenant = e.tenant AND EXISTS (SELECT FROM unnest(memory_ids) named WHERE named = ANY (ids))),
        'events', (SELECT count(*) FROM (
            SELECT number FROM events WHERE entry = ANY (versions)
            UNION SELECT number FROM _events_of(e.tenant) WHERE user_id = person OR agent_id = agent) rows),
        'revisers', (SELECT count(*) FROM revisers WHERE tenant = e.tenant AND user_id = person),
        'erased_revisions', (SELECT count(*) FROM erased_revisions WHERE erasure = e.id),
        'removed_values', (SELECT count(*) FROM removed_values WHERE entry = ANY (versions)),
        'narrowings', (SELECT count(*) FROM (
            SELECT number FROM narrowings WHERE entry = ANY (versions)
            UNION SELECT number FROM narrowings WHERE tenant = e.tenant AND audience IS NOT NULL AND audience->'users' ? person) rows),
        'followed_requests', (SELECT count(*) FROM followed_requests WHERE tenant = e.tenant AND (user_id = person OR chat_id = chat)),
        'session_ttls', (SELECT count(*) FROM session_ttls WHERE thread IN (SELECT _emptied_threads(e))),
        'spaces', (SELECT count(*) FROM spaces WHERE tenant = e.tenant
                   AND (user_id = person OR agent_id = agent OR project_id = project OR chat_id = chat OR admits @> ARRAY['user:' || person])),
        'audiences', (SELECT count(*) FROM memories WHERE space = ANY (_spaces_admitting(e.tenant, person)) AND audience->'users' ? person),
        'users', (SELECT count(*) FROM users WHERE tenant = e.tenant AND id = person),
        'aliases', (SELECT count(*) FROM aliases WHERE tenant = e.tenant AND user_id = person),
        'agents', (SELECT count(*) FROM agents WHERE tenant = e.tenant AND id = agent),
        'projects', (SELECT count(*) FROM projects WHERE tenant = e.tenant AND id = project),
        'chats', (SELECT count(*) FROM chats WHERE tenant = e.tenant AND (id = chat OR project_id = project)),
        'members', (SELECT count(*) FROM members WHERE tenant = e.tenant AND (user_id = person OR project_id = project)),
        'participants', (SELECT count(*) FROM participants WHERE tenant = e.tenant AND (user_id = person OR chat_id = chat)),
        'former_participants', (SELECT count(*) FROM former_participants WHERE tenant = e.tenant AND (user_id = person OR chat_id = chat)),
        'group_members', (SELECT count(*) FROM group_members WHERE tenant = e.tenant AND user_id = person),
        'bot_rooms', (SELECT count(*) FROM bot_rooms WHERE tenant = e.tenant AND chat_id = chat),
        'bot_messages', (SELECT count(*) FROM bot_messages WHERE tenant = e.tenant AND chat_id = chat),
        'bot_sightings', (SELECT count(*) FROM bot_sightings WHERE tenant = e.tenant AND (user_id = person OR chat_id = chat)),
        'bot_inbox', (SELECT count(*) FROM _inbox_entries_of(e.tenant, person, chat)),
        'bot_links', (SELECT count(*) FROM bot_links WHERE tenant = e.tenant AND user_id = person),
        'branches', (SELECT count(*) FROM branches WHERE tenant = e.tenant AND (user_id = person OR project_id = project)),
        'keys', (SELECT count(*) FROM keys WHERE tenant = e.tenant AND (user_id = person OR agent_id = agent OR project_id = project)),
        'exports', (SELECT count(*) FROM exports WHERE (tenant, subject_kind, subject) = (e.tenant, e.subject_kind, whole)),
        'erasures', (SELECT count(*) FROM erasures WHERE (tenant, subject_kind, subject) = (e.tenant, e.subject_kind, whole)),
        'pseudonyms', (SELECT count(*) FROM pseudonyms WHERE (tenant, kind, id) = (e.tenant, e.subject_kind, whole)),
        'access_log', (SELECT count(*) FROM _labelled_calls(e.tenant, known)),
        'rate_windows', (SELECT count(*) FROM rate_windows WHERE tenant = e.tenant AND person IS NOT NULL AND split_part(bucket, ':', 2) = e.pseudonym),
        'job_runs', (SELECT count(*) FROM job_runs WHERE tenant = e.tenant AND strpos(error, quote_literal(whole)) > 0));
END $$;

CREATE OR REPLACE FUNCTION _emptied_threads(e erasures) RETURNS SETOF bigint LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT thread FROM session_ttls t WHERE tenant = e.tenant AND thread IN (SELECT thread FROM erased WHERE erasure = e.id)
      AND NOT EXISTS (SELECT FROM memories m WHERE m.thread = t.thread AND NOT EXISTS (SELECT FROM erased WHERE erasure = e.id AND entry = m.entry));
END;

-- Anonymises what the subject did to other people's memories before `until`, and deletes a user's links, requests and unshared branches.
CREATE OR REPLACE FUNCTION _remove_activity(e erasures, until timestamptz) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    a _actor;
BEGIN
    IF e.subject_kind = 'user' THEN
        FOR a.tenant, a.project_id, a.branch IN
            SELECT tenant, project_id, name FROM branches b WHERE tenant = e.tenant AND user_id = e.subject AND forked_at <= until AND NOT EXISTS (
                SELECT FROM events WHERE branch = b.name AND (user_id IS DISTINCT FROM e.subject OR at > until)
                  AND space = ANY (ARRAY(SELECT id FROM spaces WHERE tenant = e.tenant AND project_id = b.project_id)))
              AND NOT EXISTS (SELECT FROM _versions_of(e.tenant, 'project', b.project_id) WHERE branch = b.name)
        LOOP
            PERFORM _close_branch(a);
        END LOOP;
        DELETE FROM spaces s WHERE tenant = e.tenant AND branch IS NOT NULL AND NOT EXISTS (SELECT FROM memories WHERE space = s.id)
          AND NOT EXISTS (SELECT FROM branches WHERE (tenant, project_id, name) = (s.tenant, s.project_id, s.branch));
        UPDATE branches SET user_id = NULL WHERE tenant = e.tenant AND user_id = e.subject AND forked_at <= until;
        UPDATE events SET user_id = NULL
        WHERE (space, at, number) IN (SELECT space, at, number FROM _events_of(e.tenant) WHERE user_id = e.subject AND at <= until);
        UPDATE revisers r SET user_id = NULL
        WHERE tenant = e.tenant AND user_id = e.subject AND (SELECT recorded_at FROM memories WHERE entry = r.entry) <= until;
        DELETE FROM links WHERE tenant = e.tenant AND user_id = e.subject AND created_at <= until;
        DELETE FROM followed_requests WHERE tenant = e.tenant AND user_id = e.subject AND at <= until;
    ELSIF e.subject_kind = 'agent' THEN
        UPDATE events SET agent_id = NULL
        WHERE (space, at, number) IN (SELECT space, at, number FROM _events_of(e.tenant) WHERE agent_id = e.subject AND at <= until);
    END IF;
END $$;

-- A mark is too short to identify anyone, so other names share it. Those in the directory are listed as spared, until
-- their own purge. To tell the subject from a name that is not known yet, the mark would have to identify it.
CREATE OR REPLACE FUNCTION _add_tombstone(tenant_id text, kind text, name text, purged_at timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    own_mark integer := _tombstone(kind, name);
    own_hash integer := hashtext(kind || ':' || name);
BEGIN
    UPDATE tombstones SET spared = array_remove(spared, own_hash) WHERE tenant = tenant_id AND mark = own_mark AND own_hash = ANY (spared);
    INSERT INTO tombstones VALUES (tenant_id, own_mark, purged_at + interval '720 hours', array_remove(ARRAY(
        SELECT DISTINCT hashtext(kind || ':' || other) FROM (
            SELECT u.id FROM users u WHERE _add_tombstone.kind = 'user' AND u.tenant = tenant_id
            UNION ALL SELECT a.alias FROM aliases a WHERE _add_tombstone.kind = 'user' AND a.tenant = tenant_id
            UNION ALL SELECT c.id FROM chats c WHERE _add_tombstone.kind = 'chat' AND c.tenant = tenant_id
            UNION ALL SELECT r.address FROM bot_rooms r WHERE _add_tombstone.kind = 'chat' AND r.tenant = tenant_id) known (other)
        WHERE _tombstone(kind, other) = own_mark), own_hash));
END $$;

-- Deletes the subject's pseudonyms, so that the logs no longer identify it, and clears it from requests made before `until`.
CREATE OR REPLACE FUNCTION _unlink_subject(e erasures, names text[], until timestamptz) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE job_runs SET error = split_part(error, ':', 1) WHERE tenant = e.tenant AND strpos(error, quote_literal(e.subject)) > 0;
    -- Text that a user typed into a request about another subject is the user's data too.
    UPDATE erasures SET reason = NULL, legal_basis = _citation(legal_basis)
    WHERE tenant = e.tenant AND requested_at <= until
      AND requester IN (SELECT pseudonym FROM pseudonyms WHERE tenant = e.tenant AND kind = e.subject_kind AND id = ANY (names));
    WITH unlinked AS (DELETE FROM pseudonyms WHERE tenant = e.tenant AND kind = e.subject_kind AND id = ANY (names) RETURNING pseudonym)
    DELETE FROM rate_windows WHERE tenant = e.tenant AND split_part(bucket, ':', 2) IN (SELECT pseudonym FROM unlinked);
    PERFORM _add_tombstone(e.tenant, e.subject_kind, name, least(until, _now())) FROM unnest(names) name;
    -- This erasure fulfils the other requests about the subject, which must not name it either.
    UPDATE erasures SET subject = NULL, reason = NULL, goal = NULL, other_names = NULL, name_pattern = NULL, legal_basis = _citation(legal_basis),
        types = CASE WHEN types IS NOT NULL THEN '{}'::text[] END,
        status = CASE WHEN status IN ('rejected', 'restored', 'purged') THEN status ELSE 'purging' END
    WHERE tenant = e.tenant AND subject_kind = e.subject_kind AND subject = ANY (_unlink_subject.names) AND coalesce(executed_at, requested_at) <= until;
END $$;

-- A subject that has written since the execution stays in the directory, under a new pseudonym.
CREATE OR REPLACE FUNCTION _renew_subject(e erasures) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    renewed text;
BEGIN
    PERFORM _remove_activity(e, e.executed_at);
    PERFORM _unlink_subject(e, _names_of(e), e.executed_at);
    renewed := _pseudonym(e.tenant, e.subject_kind, e.subject);
    -- A later request keeps its requester, so that they still cannot approve it.
    UPDATE erasures SET requester = renewed WHERE tenant = e.tenant AND requester = e.pseudonym AND requested_at > e.executed_at;
    UPDATE erasures SET pseudonym = renewed WHERE (tenant, subject_kind, subject) = (e.tenant, e.subject_kind, e.subject);
END $$;

-- The chats without strangers that a fully erased user is in. One that `is_theirs` has no one else and keeps no memory.
CREATE OR REPLACE FUNCTION _chats_left_by(e erasures) RETURNS TABLE (chat text, is_theirs boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.id, NOT EXISTS (SELECT FROM participants WHERE tenant = e.tenant AND chat_id = c.id AND user_id <> e.subject)
        AND NOT EXISTS (SELECT FROM holds WHERE (tenant, subject_kind, subject) = (e.tenant, 'chat', c.id))
        AND NOT EXISTS (
            SELECT FROM _versions_of(e.tenant, 'chat', c.id) m WHERE NOT EXISTS (SELECT FROM erased WHERE erasure = e.id AND entry = m.entry))
    FROM participants p JOIN chats c ON (c.tenant, c.id) = (p.tenant, p.chat_id)
    WHERE e.subject_kind = 'user' AND _takes_all(e) AND (p.tenant, p.user_id) = (e.tenant, e.subject) AND NOT c.strangers;
END;

-- The chats that get a stranger by the purge, and so lose their team, project and shared memories.
CREATE OR REPLACE FUNCTION _stranger_chats(e erasures) RETURNS text[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT chat FROM _chats_left_by(e) WHERE NOT is_theirs ORDER BY chat COLLATE "C");

-- Deletes a subject whose memories are gone from the directory, with its spaces, its keys and its pseudonyms.
CREATE OR REPLACE FUNCTION _remove_subject(e erasures) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    names text[] := _names_of(e);
    login text;
BEGIN
    PERFORM _remove_activity(e, 'infinity');
    FOR login IN DELETE FROM keys k WHERE tenant = e.tenant AND to_jsonb(k)->>(e.subject_kind || '_id') = ANY (names) RETURNING k.login LOOP
        PERFORM _drop_login(login);
    END LOOP;
    IF e.subject_kind = 'user' THEN
        -- A user's private chat is deleted too, since its id may be their name.
        PERFORM _remove_subject(jsonb_populate_record(e, jsonb_build_object('subject_kind', 'chat', 'subject', chat)))
        FROM _chats_left_by(e) WHERE is_theirs;
        -- They may still be listening. The stranger takes over their presence, so the room reads the same history as before.
        PERFORM _start_period(tenant, chat_id) FROM participants WHERE (tenant, user_id) = (e.tenant, e.subject);
        UPDATE chats c SET strangers = true, stranger_presence = CASE WHEN strangers THEN stranger_presence * p.presence ELSE p.presence END,
            inherited_presence = CASE WHEN strangers THEN inherited_presence ELSE multirange(tstzrange(NULL, period)) - stranger_presence END
        FROM participants p WHERE (p.tenant, p.user_id) = (e.tenant, e.subject) AND (c.tenant, c.id) = (p.tenant, p.chat_id);
        PERFORM _replace_in_audiences(e.tenant, e.subject, NULL);
        PERFORM _drop_ratings(e.tenant, e.subject);
        PERFORM _remove_from_censuses(e.tenant, names);
        DELETE FROM bot_inbox WHERE tenant = e.tenant AND id IN (SELECT _inbox_entries_of(e.tenant, e.subject, NULL));
        DELETE FROM users WHERE tenant = e.tenant AND id = e.subject;
    ELSIF e.subject_kind = 'agent' THEN
        DELETE FROM agents WHERE tenant = e.tenant AND id = e.subject;
    ELSIF e.subject_kind = 'project' THEN
        UPDATE chats SET project_id = NULL WHERE tenant = e.tenant AND project_id = e.subject;
        DELETE FROM links WHERE tenant = e.tenant AND project_id = e.subject;
        DELETE FROM projects WHERE tenant = e.tenant AND id = e.subject;
    ELSE
        DELETE FROM bot_inbox WHERE tenant = e.tenant AND id IN (SELECT _inbox_entries_of(e.tenant, NULL, e.subject));
        DELETE FROM chats WHERE tenant = e.tenant AND id = e.subject;
        UPDATE erasures SET stranger_chats = array_remove(stranger_chats, e.subject) WHERE tenant = e.tenant AND e.subject = ANY (stranger_chats);
    END IF;
    DELETE FROM spaces s WHERE tenant = e.tenant AND to_jsonb(s)->>(e.subject_kind || '_id') = e.subject;
    DELETE FROM exports WHERE tenant = e.tenant AND subject_kind = e.subject_kind AND subject = ANY (names);
    PERFORM _unlink_subject(e, names, 'infinity');
END $$;

CREATE OR REPLACE FUNCTION _purge_erased(e erasures, most integer) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    versions bigint[] := ARRAY(SELECT entry FROM erased WHERE erasure = e.id AND stage IN ('hidden', 'unindexed') LIMIT most);
    known text[] := _erased_pseudonyms(e);
    call record;
BEGIN
    PERFORM _purge_versions(e.tenant, versions);
    UPDATE erased SET stage = 'purged' WHERE erasure = e.id AND entry = ANY (versions);
    FOR call IN SELECT at, number FROM _labelled_calls(e.tenant, known) WHERE e.subject IS NOT NULL LIMIT most LOOP
        UPDATE access_log SET (request_id, trace_id, source, workflow, feature, area) = (NULL, NULL, NULL, NULL, NULL, NULL)
        WHERE tenant = e.tenant AND at = call.at AND number = call.number;
    END LOOP;
    RETURN FOUND OR versions <> '{}';
END $$;
CALL _plan_by_index('_purge_erased');

-- If the subject has written again, the check treats the erasure as a partial one, and counts only what was erased.
CREATE OR REPLACE FUNCTION _as_purged(e erasures) RETURNS erasures LANGUAGE sql STABLE
RETURN CASE WHEN _has_written_since(e) THEN jsonb_populate_record(e, '{"types": []}') ELSE e END;

-- The first step, after which the erasure cannot be restored. It records the subject's names while its messages still exist.
CREATE OR REPLACE FUNCTION _begin_purge(caller jsonb, erasure_id uuid) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    e erasures;
BEGIN
    PERFORM _lock_tenant(caller->>'tenant', alone => true);
    e := _lock_erasure('purged', caller, erasure_id, 'executed', 'purging', 'purged');
    IF e.status = 'executed' THEN
        PERFORM _find_erased(e);
        PERFORM _refuse_for_hold(_blocking_hold(e));
        UPDATE erasures SET status = 'purging', name_pattern = _name_pattern(e),
            mentions = CASE WHEN e.subject IS NULL THEN e.mentions ELSE _mentions(e) END, found = (
            SELECT jsonb_object_agg(key, greatest(value, e.found->key)) FROM jsonb_each(_traces(_as_purged(e))))
        WHERE tenant = e.tenant AND id = e.id;
        PERFORM _hide_erased(e);
    END IF;
END $$;

-- Purges a batch, and returns whether there was one.
CREATE OR REPLACE FUNCTION _continue_purge(caller jsonb, erasure_id uuid) RETURNS boolean LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    e erasures;
BEGIN
    PERFORM _lock_tenant(caller->>'tenant', alone => false);
    e := _lock_erasure('purged', caller, erasure_id, 'purging', 'purged');
    IF _purge_erased(e, 500) THEN
        RETURN true;
    END IF;
    PERFORM _scrub_log(e);
    RETURN false;
END $$;

-- The last step locks out every writer, so that nothing is written between the purge and the check.
CREATE OR REPLACE FUNCTION _finish_purge(caller jsonb, erasure_id uuid) RETURNS erasures LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    e erasures;
    former_spaces bigint[];
BEGIN
    PERFORM _lock_tenant(caller->>'tenant', alone => true);
    e := _lock_erasure('purged', caller, erasure_id, 'purging', 'purged');
    IF e.status = 'purged' THEN
        RETURN e;
    END IF;
    former_spaces := _indexed_spaces(e.tenant);
    PERFORM _find_erased(e);
    PERFORM _refuse_for_hold(_blocking_hold(e));
    PERFORM _hide_erased(e);
    WHILE _purge_erased(e, 500) LOOP END LOOP;
    DELETE FROM session_ttls WHERE thread IN (SELECT _emptied_threads(e));
    PERFORM _scrub_log(e);
    e := _counted(e);
    e.kept := _written_since(e);
    -- The wording that was saved before a value's removal may be the subject's.
    DELETE FROM removed_values WHERE entry IN (SELECT entry FROM erased_revisions WHERE erasure = e.id);
    DELETE FROM erased_revisions WHERE erasure = e.id;
    e.stranger_chats := CASE WHEN e.kept = 0 THEN _stranger_chats(e) ELSE '{}' END;
    IF e.kept > 0 THEN
        PERFORM _renew_subject(e);
    ELSIF _takes_all(e) AND e.subject IS NOT NULL THEN
        PERFORM _remove_subject(e);
        DELETE FROM tallies WHERE space IN (SELECT unnest(former_spaces) EXCEPT SELECT unnest(_indexed_spaces(e.tenant)));
    END IF;
    UPDATE erasures SET (status, purged_at, reason, other_names, name_pattern, legal_basis, memories, derived, revisions, kept, stranger_chats, remaining) =
        ('purged', _now(), NULL, NULL, NULL, _citation(legal_basis), e.memories, e.derived, e.revisions, e.kept, e.stranger_chats,
         _traces(_as_purged(e)))
    WHERE tenant = e.tenant AND id = e.id RETURNING * INTO e;
    DELETE FROM erased WHERE erasure = e.id;
    PERFORM _attest_erasure(caller, 'purge', e);
    PERFORM _finish_purge(caller, id) FROM erasures WHERE tenant = e.tenant AND status = 'purging' AND subject IS NULL AND id <> e.id;
    RETURN e;
END $$;

-- Erasures whose purge is due or was interrupted. One under a legal hold waits.
CREATE OR REPLACE FUNCTION _purges_due(tenant_id text) RETURNS SETOF uuid LANGUAGE sql STABLE SET search_path = reticent, pg_temp
BEGIN ATOMIC
    SELECT id FROM erasures e WHERE tenant = tenant_id AND (status = 'purging' OR status = 'executed' AND purge_at <= _now())
      AND _blocking_hold(e) IS NULL ORDER BY purge_at;
END;

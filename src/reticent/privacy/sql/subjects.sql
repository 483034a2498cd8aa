-- A subject is a user, an agent, a project or a chat. This file finds a subject's data, places legal holds on it, and exports it.
-- A hold may also be on a group, whose data is the memories that are shared with it.

-- Returns the subject's id, resolving a user's alias. A user or an agent need not exist yet.
CREATE OR REPLACE FUNCTION _resolve_subject(tenant_id text, subject_kind text, named text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
BEGIN
    IF subject_kind = 'project' AND NOT EXISTS (SELECT FROM projects WHERE tenant = tenant_id AND id = named)
       OR subject_kind = 'group' AND NOT EXISTS (SELECT FROM groups WHERE tenant = tenant_id AND id = named)
       OR subject_kind = 'chat' AND NOT EXISTS (SELECT FROM chats WHERE tenant = tenant_id AND id = named) THEN
        PERFORM _fail('NotFound', 'There is no %1$s %2$L. Check the id; it may have been erased.', subject_kind, named);
    END IF;
    RETURN CASE WHEN subject_kind = 'user' THEN _user_named(tenant_id, named) ELSE named END;
END $$;

CREATE OR REPLACE FUNCTION _belongs_to(m memories, subject_kind text, subject text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (subject = CASE subject_kind WHEN 'user' THEN m.user_id WHEN 'agent' THEN m.agent_id WHEN 'project' THEN m.project_id
                  ELSE m.chat_id END) IS TRUE;

CREATE OR REPLACE FUNCTION _versions_of(tenant_id text, subject_kind text, subject text) RETURNS SETOF memories LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM memories WHERE subject_kind = 'user' AND user_id = subject AND tenant = tenant_id
    UNION ALL
    SELECT * FROM memories m WHERE subject_kind NOT IN ('user', 'group') AND _belongs_to(m, subject_kind, subject) AND space = ANY (ARRAY(
        SELECT id FROM spaces WHERE tenant = tenant_id AND (subject_kind = 'chat' OR subject IN (agent_id, project_id))))
    UNION ALL
    SELECT * FROM memories WHERE subject_kind = 'group' AND space = ANY (ARRAY(
        SELECT id FROM spaces WHERE tenant = tenant_id AND admits @> ARRAY['group:' || subject]));
END;

-- Suspends the expiry of the subject's memories, or resumes it if the hold was released.
CREATE OR REPLACE FUNCTION _settle_hold(h holds) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _resettle(h.tenant, ARRAY(
        SELECT id FROM _versions_of(h.tenant, h.subject_kind, h.subject) m
        WHERE replaced_at IS NULL AND (_expiry_of(m)).at IS DISTINCT FROM lapses_at));
END $$;

-- Applies and logs a hold that has just been placed or released.
CREATE OR REPLACE FUNCTION _apply_hold(h holds, caller jsonb, action text) RETURNS holds LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _settle_hold(h);
    PERFORM _attest(caller, action, jsonb_build_object('subject', ARRAY[h.subject_kind, h.subject], 'reference', h.id));
    RETURN h;
END $$;

CREATE OR REPLACE FUNCTION _place_hold(caller jsonb, kind text, name text, why text) RETURNS holds
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    h holds;
BEGIN
    -- A purge that is under way finishes its batch first, and the next one sees the hold.
    PERFORM _lock_tenant(caller->>'tenant', alone => true);
    INSERT INTO holds (tenant, subject_kind, subject, reason)
    VALUES (caller->>'tenant', kind, _resolve_subject(caller->>'tenant', kind, name), why) RETURNING * INTO h;
    RETURN _apply_hold(h, caller, 'hold.place');
END $$;

CREATE OR REPLACE FUNCTION _release_hold(caller jsonb, hold_id uuid) RETURNS holds LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    h holds;
BEGIN
    PERFORM _lock_tenant(caller->>'tenant', alone => true);
    DELETE FROM holds WHERE tenant = caller->>'tenant' AND id = hold_id RETURNING * INTO h;
    IF NOT FOUND THEN
        PERFORM _fail('NotFound', 'There is no legal hold %L. List the holds to find its id.', hold_id::text);
    END IF;
    RETURN _apply_hold(h, caller, 'hold.release');
END $$;

-- The versions to export, with sources before what was derived from them. A `caller` that is bound to an agent or a project also
-- gets nothing that was derived from another agent's or project's memories.
CREATE OR REPLACE FUNCTION _exportable_entries(caller jsonb, subject_kind text, subject text) RETURNS bigint[]
LANGUAGE sql STABLE SET search_path = reticent, pg_temp
RETURN ARRAY(
    SELECT entry FROM _versions_of(caller->>'tenant', subject_kind, subject) m, _actor_of(caller - 'user') a
    WHERE erased_at IS NULL AND _is_within_bindings(m, a) AND NOT EXISTS (
        SELECT FROM spaces own JOIN spaces needed ON needed.id = ANY (own.requires)
        WHERE own.id = m.space AND (needed.agent_id <> a.only_agent OR needed.project_id <> a.only_project))
    ORDER BY entry);

-- A user always gets their own words. Text that others contributed follows the access rule: a colleague's revision, and anything
-- derived from such a revision or from someone else's memory.
CREATE OR REPLACE FUNCTION _is_withheld(m memories, open bigint[]) RETURNS boolean LANGUAGE sql STABLE
RETURN m.space <> ALL (open) AND EXISTS (
        SELECT FROM events WHERE entry = m.entry AND change IN ('modified', 'reverted') AND user_id IS DISTINCT FROM m.user_id)
    OR coalesce(NOT m.source_spaces <@ open, false)
    OR m.derived_from <> '{}' AND EXISTS (
        SELECT FROM memories s WHERE s.id = ANY (m.derived_from) AND s.tenant = m.tenant AND s.replaced_at IS NULL
          -- A source that was revised may have had fewer readers when it was used.
          AND (s.space <> ALL (open) OR greatest(s.hidden_from, m.hidden_from) <= _now() OR s.version > 1 AND m.space <> ALL (open))
          AND (s.user_id IS DISTINCT FROM m.user_id OR s.derived_from <> '{}' OR EXISTS (
              SELECT FROM memories v JOIN events e USING (entry)
              WHERE (v.id, v.tenant) = (s.id, s.tenant) AND v.recorded_at <= m.recorded_at
                AND e.change IN ('modified', 'reverted') AND e.user_id IS DISTINCT FROM m.user_id)));

-- Who was present for a period of a chat. A person's export names only people whom they know from that chat: the present
-- participants, and those who were there with them. Someone who was given the whole history may have joined after they left.
CREATE OR REPLACE FUNCTION _exported_readers(tenant_id text, chat text, period timestamptz, reader text) RETURNS jsonb LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT jsonb_build_object(
        'users', ARRAY(
            SELECT p.user_id FROM _presences(tenant_id, chat) p LEFT JOIN _presences(tenant_id, chat) own ON own.user_id = reader
            WHERE p.presence @> period AND (reader IS NULL OR p.user_id = reader OR p.is_present AND own.is_present
                OR own.presence @> period AND (own.is_present OR NOT lower_inf(p.presence)))
            ORDER BY p.user_id COLLATE "C"),
        'strangers', EXISTS (SELECT FROM chats c WHERE c.tenant = tenant_id AND c.id = chat AND c.stranger_presence @> _exported_readers.period));
END;

-- `_source_audiences`, with its periods and labels in the forms that a memory has. A client is not told who else was named.
CREATE OR REPLACE FUNCTION _exported_source_audiences(m memories, reader text) RETURNS jsonb LANGUAGE sql STABLE
RETURN to_jsonb(ARRAY(
    SELECT (one - '{period,admits}'::text[]) || CASE one->>'visibility'
        WHEN 'chat' THEN jsonb_build_object('readers', _exported_readers(m.tenant, one->>'chat', (one->>'period')::timestamptz, reader))
        WHEN 'shared' THEN jsonb_build_object('audience', jsonb_build_object(
            'users', ARRAY(
                SELECT substr(label, 6) FROM jsonb_array_elements_text(one->'admits') label
                WHERE starts_with(label, 'user:') AND (label = 'user:' || reader OR NOT EXISTS (
                    SELECT FROM users WHERE tenant = m.tenant AND id = reader AND role = 'client'))),
            'groups', ARRAY(SELECT substr(label, 7) FROM jsonb_array_elements_text(one->'admits') label WHERE starts_with(label, 'group:')),
            'staff', one->'admits' ? 'staff'))
        ELSE '{}' END
    FROM jsonb_array_elements(_source_audiences(m)) one));

-- These versions, as JSON. docs/running/privacy.md describes the fields.
CREATE OR REPLACE FUNCTION _exported_versions(tenant_id text, versions bigint[], reader text) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    open bigint[] := CASE WHEN reader IS NOT NULL THEN _spaces_readable_by(tenant_id, reader) END;
BEGIN
    RETURN QUERY
    SELECT to_jsonb(m) - '{entry,space,thread,fingerprint,line,replaced_at,lapses_at,erased_at,hidden_from,is_cold,source_spaces,period,tenant,user_id,agent_id,project_id,chat_id}'::text[]
        || jsonb_build_object(
            'user', m.user_id, 'agent', m.agent_id, 'project', m.project_id, 'chat', m.chat_id,
            -- An import takes this confidence as its start, so it must not hold ratings that cannot affect expiry.
            'usage', (SELECT to_jsonb(_apply_ratings(u, for_expiry => true)) - '{id,tenant}'::text[] FROM usage u WHERE u.id = m.id AND u.tenant = m.tenant AND m.replaced_at IS NULL),
            'links', ARRAY(
                SELECT jsonb_build_object('name', name, 'to', target, 'url', url, 'read_at', read_at, 'created_at', created_at)
                FROM links l WHERE source = m.id AND l.tenant = m.tenant AND l.branch IS NULL AND m.replaced_at IS NULL
                  AND (reader IS NULL OR m.space = ANY (open) OR m.visibility IN ('private', 'chat'))
                  AND (target IS NULL OR EXISTS (
                      SELECT FROM memories t WHERE t.id = target AND t.tenant = m.tenant AND t.replaced_at IS NULL AND t.erased_at IS NULL
                        AND (reader IS NULL OR t.user_id = reader OR t.space = ANY (open) AND t.hidden_from > _now())))
                ORDER BY created_at),
            'restricted_tags', _restricted_tags(m.space), 'source_audiences', _exported_source_audiences(m, reader),
            'readers', CASE WHEN m.visibility = 'chat' THEN _exported_readers(m.tenant, m.chat_id, m.period, reader) END,
            'events', ARRAY(
                SELECT jsonb_build_object('at', e.at, 'change', e.change, 'other', o.id, 'other_version', o.version,
                    -- Someone who may no longer read a memory is not told who else has worked on it.
                    'user', CASE WHEN reader IS NULL OR e.user_id = reader OR m.space = ANY (open) THEN e.user_id END, 'agent', e.agent_id)
                FROM events e LEFT JOIN memories o ON o.entry = e.other AND o.erased_at IS NULL
                WHERE e.entry = m.entry AND e.branch IS NOT DISTINCT FROM m.branch ORDER BY e.at, e.number),
            'withheld', false)
        || CASE WHEN reader IS NOT NULL AND _is_withheld(m, open) THEN
            '{"withheld": true, "text": null, "metadata": {}, "tags": [], "key": null, "rationale": null, "profile_spans": null, "options": null, "tool_calls": null, "links": [], "restricted_tags": [], "source_audiences": [], "audience": null, "readers": null, "events": []}'
            ELSE jsonb_strip_nulls(jsonb_build_object('before_removals', (
                SELECT jsonb_agg(original - '{ref,profile_spans}'::text[] ORDER BY number) FROM removed_values r WHERE r.entry = m.entry AND original <> '{}'))) END::jsonb
    FROM memories m WHERE m.entry = ANY (versions) AND m.tenant = tenant_id AND m.erased_at IS NULL ORDER BY m.entry;
END $$;

-- A page of the subject's own calls, oldest first. For a user it also has other people's reads of their memories, with the same
-- fields as `readers` shows.
CREATE OR REPLACE FUNCTION _exported_access(caller jsonb, subject_kind text, name text, after_time timestamptz, after_number bigint, most integer)
RETURNS TABLE (at timestamptz, number bigint, record jsonb)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    a _actor := _actor_of(caller - 'user');
    known text[] := _pseudonyms_of(a.tenant, subject_kind, name);
BEGIN
    RETURN QUERY
    SELECT l.at, l.number, jsonb_build_object(
        'at', l.at, 'operation', l.operation, 'outcome', l.outcome, 'agent', l.agent, 'project', CASE WHEN is_own THEN l.project END,
        'user', CASE WHEN subject_kind <> 'user' THEN l.user_pseudonym
                     ELSE (SELECT id FROM pseudonyms WHERE tenant = a.tenant AND pseudonym = l.user_pseudonym) END,
        'reader', CASE WHEN subject_kind = 'user' THEN to_jsonb(_reader_of(l, name)) - 'reader' END,
        'memory_ids', CASE WHEN is_own THEN l.memory_ids ELSE ARRAY(
            SELECT read FROM unnest(l.memory_ids) read WHERE EXISTS (SELECT FROM memories WHERE id = read AND tenant = a.tenant AND user_id = name)) END)
        || CASE WHEN is_own AND l.operation = 'rate' AND l.scores <> '{}' THEN jsonb_build_object('stars', l.scores[1]) ELSE '{}' END
    FROM access_log l, LATERAL (SELECT CASE subject_kind WHEN 'user' THEN l.user_pseudonym = ANY (known)
        WHEN 'chat' THEN l.chat_pseudonym = ANY (known) WHEN 'agent' THEN l.agent = name ELSE l.project = name END) own (is_own)
    WHERE l.tenant = a.tenant AND (l.at, l.number) > (after_time, after_number) AND (is_own OR subject_kind = 'user' AND l.owners && known)
      AND (l.agent <> a.only_agent OR l.project <> a.only_project) IS NOT TRUE
    ORDER BY l.at, l.number LIMIT most;
END $$;

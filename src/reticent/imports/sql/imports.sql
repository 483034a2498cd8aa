-- Whole imports: matching a file with what is stored, and narrowing, forgetting and restoring all of it.

CREATE OR REPLACE FUNCTION _visibility_rank(visibility text) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN array_position('{private,chat,team,public}'::text[], visibility);

-- Whether everyone whom the audience names today is among those for whom this version was stored.
CREATE OR REPLACE FUNCTION _covers_audience(m memories, audience jsonb) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    labels text[] := coalesce(_admits(m), CASE m.visibility WHEN 'team' THEN '{staff}' ELSE '{}' END::text[]);
BEGIN
    RETURN m.visibility = 'public' OR ('staff' = ANY (labels) OR NOT (audience->'staff')::boolean)
        -- A group may gain members, so only staff or the same group can cover it.
        AND ('staff' = ANY (labels) OR ARRAY(SELECT 'group:' || jsonb_array_elements_text(audience->'groups')) <@ labels)
        AND NOT EXISTS (
            SELECT FROM users u WHERE tenant = m.tenant AND id IS DISTINCT FROM m.user_id AND id IN (
                SELECT jsonb_array_elements_text(audience->'users')
                UNION SELECT user_id FROM group_members WHERE tenant = m.tenant AND audience->'groups' ? group_id)
              AND NOT labels && (ARRAY['user:' || id, CASE WHEN role <> 'client' THEN 'staff' END]
                  || ARRAY(SELECT 'group:' || group_id FROM group_members WHERE tenant = m.tenant AND user_id = u.id))
              AND NOT EXISTS (
                  SELECT FROM participants p JOIN chats c ON (c.tenant, c.id) = (p.tenant, p.chat_id)
                  WHERE m.visibility = 'chat' AND (p.tenant, p.chat_id, p.user_id) = (m.tenant, m.chat_id, u.id)
                    AND (c.history = 'shared' OR p.presence @> coalesce(m.period, c.period))));
END $$;

-- Whether this visibility and audience would narrow the version. Of two audiences, neither may be the narrower one.
CREATE OR REPLACE FUNCTION _would_narrow(m memories, visibility text, audience jsonb) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE
        WHEN visibility = 'shared' THEN audience IS NOT NULL AND audience IS DISTINCT FROM m.audience AND m.visibility <> 'private'
            AND _covers_audience(m, audience)
        WHEN m.visibility = 'shared' THEN visibility = 'private'
        ELSE _visibility_rank(visibility) < _visibility_rank(m.visibility) END IS TRUE;
END $$;

-- Whether each of the two has readers that the other lacks.
CREATE OR REPLACE FUNCTION _has_other_readers(one memories, other memories) RETURNS boolean LANGUAGE sql STABLE
RETURN (one.visibility, one.audience) IS DISTINCT FROM (other.visibility, other.audience)
    AND NOT (_would_narrow(one, other.visibility, other.audience) OR _would_narrow(other, one.visibility, one.audience));

-- The version with this visibility and audience if they narrow it, and with these tags added.
CREATE OR REPLACE FUNCTION _narrowed(m memories, visibility text, tags text[], owner text, audience jsonb DEFAULT NULL) RETURNS memories
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF _would_narrow(m, visibility, audience) THEN
        m.user_id := coalesce(m.user_id, CASE WHEN visibility IN ('private', 'shared') AND visibility <> m.visibility THEN owner END);
        m.visibility := visibility;
        m.audience := CASE WHEN visibility = 'shared' THEN audience END;
        -- Narrowing to the chat must not open it to those who have joined since.
        m.period := CASE WHEN visibility = 'chat' THEN _period_at(m.tenant, m.chat_id, m.recorded_at) END;
    END IF;
    m.tags := m.tags || ARRAY(SELECT tag FROM unnest(tags) tag WHERE tag <> ALL (m.tags));
    RETURN m;
END $$;

-- Why the scope may not change `m` into `narrow`; null if it may. A service may, since it can act as the owner.
CREATE OR REPLACE FUNCTION _narrowing_refusal(m memories, narrow memories) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    a _actor := _current_actor();
    refusal text;
BEGIN
    IF narrow.visibility = 'chat' AND narrow.chat_id IS NULL THEN
        RETURN 'These memories are in no chat, so they cannot be chat memories. Choose another visibility.';
    ELSIF narrow.visibility = 'private' AND narrow.user_id IS NULL THEN
        RETURN 'Some of these memories have no owner, so they cannot be private. Name a user in the scope, or add a restricted tag.';
    ELSIF _admits(narrow) = '{}' THEN
        RETURN 'Some of these memories have no owner, and the audience names no one. Name a user, a group or staff.';
    ELSIF a.user_id IS NULL THEN
        RETURN NULL;
    ELSIF m.user_id IS DISTINCT FROM a.user_id
          AND (NOT _may_change(m, a, _readable()) OR narrow.visibility IN ('private', 'chat', 'shared') AND narrow.user_id <> a.user_id) THEN
        RETURN 'Some of these memories are another user''s, and only that user or a service may narrow them this far.';
    END IF;
    narrow.space := (_placement(narrow)).space;
    PERFORM set_config('reticent.held', ARRAY[m.id]::text, true);
    refusal := _write_refusal(narrow);
    PERFORM set_config('reticent.held', '', true);
    RETURN refusal;
END $$;

-- Narrowing corrects every version in place, so that neither `revert` nor `restore` reopens it. Call `_refresh_after_move` after.
-- `_undo_narrowing` undoes all that was narrowed in one `step`.
CREATE OR REPLACE FUNCTION _narrow(narrow memories, step uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO narrowings (entry, step, outcome, period, tag_count, had_owner, tenant, visibility, audience)
    SELECT entry, step, _narrowing_outcome(_narrowed(m, narrow.visibility, narrow.tags, NULL, narrow.audience)),
           period, cardinality(tags), user_id IS NOT NULL, tenant, visibility, audience
    FROM memories m WHERE id = narrow.id AND tenant = narrow.tenant
    ON CONFLICT ON CONSTRAINT narrowings_pkey DO UPDATE SET outcome = excluded.outcome;
    UPDATE memories m SET (visibility, audience, period, tags, user_id) = (
        SELECT n.visibility, n.audience, n.period, n.tags, narrow.user_id FROM _narrowed(m, narrow.visibility, narrow.tags, NULL, narrow.audience) n)
    WHERE id = narrow.id AND tenant = narrow.tenant;
    -- Its replay marks depend on its owner and its audience.
    PERFORM _set_replay_marks(narrow.tenant, narrow.id) WHERE narrow.forgotten_at IS NOT NULL;
END $$;

-- The latest versions of the memories with a record's identity, whatever their audience and owner.
CREATE OR REPLACE FUNCTION _copies_of(m memories, is_dated boolean) RETURNS SETOF memories LANGUAGE plpgsql AS $$
DECLARE
    ids uuid[];
    probe memories := m;
    fingerprints bigint[];
BEGIN
    IF m.kind = 'message' THEN
        ids := ARRAY(SELECT id FROM memories WHERE ref = m.ref AND starts_with(ref, 'import:') AND tenant = m.tenant);
    ELSIF m.source = 'mem0' AND m.metadata ? 'mem0_id' THEN
        ids := ARRAY(
            SELECT id FROM memories WHERE metadata ? 'mem0_id' AND metadata->>'mem0_id' = m.metadata->>'mem0_id' AND tenant = m.tenant);
    ELSE
        FOR owner IN 1..2 LOOP
            FOREACH probe.visibility IN ARRAY '{private,chat,shared,team,public}'::text[] LOOP
                fingerprints := fingerprints || _fingerprint(probe);
            END LOOP;
            probe.user_id := NULL;
        END LOOP;
        ids := ARRAY(
            SELECT id FROM memories WHERE fingerprint = ANY (fingerprints) AND tenant = m.tenant
              AND (kind, text, type, key, metadata) IS NOT DISTINCT FROM (m.kind, m.text, m.type, m.key, m.metadata)
              AND (valid_from = m.valid_from OR NOT is_dated));
    END IF;
    IF ids <> '{}' THEN
        RETURN QUERY
        SELECT * FROM memories WHERE id = ANY (ids) AND tenant = m.tenant AND replaced_at IS NULL AND erased_at IS NULL
          AND branch IS NOT DISTINCT FROM m.branch ORDER BY arrived_at;
    END IF;
END $$;

-- Whether the stored copy `c` came from an earlier import of the record `m`, and not from someone else's own.
CREATE OR REPLACE FUNCTION _is_same_import(c memories, m memories, a _actor) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (c.agent_id, c.project_id, c.chat_id) IS NOT DISTINCT FROM (m.agent_id, m.project_id, m.chat_id) AND (
        c.user_id IS NOT DISTINCT FROM m.user_id
        OR c.chat_id IS NOT NULL AND c.kind = 'message' AND c.space = ANY (_readable())
        -- A chat or a mem0 memory that went to the team because it had no owner now goes to the owner who is named.
        OR c.user_id IS NULL AND c.visibility <> 'shared' AND (c.kind = 'message' OR c.source = 'mem0')
           AND m.visibility IN ('private', 'shared') AND _would_narrow(c, m.visibility, m.audience)
           AND (a.user_id IS NULL OR _may_change(c, a, _readable()))) IS TRUE;
END $$;

-- Finds the stored copies of these drafts, and with `storing` narrows them to the drafts' audience. A draft may name its `agent`.
-- The columns are the fields of StoredCopy in imports/reimport.py.
CREATE OR REPLACE FUNCTION _match_import(scope jsonb, drafts jsonb, storing boolean)
RETURNS TABLE (place integer, memory_id uuid, outcome text, its_session text, its_visibility text, its_audience jsonb, its_tags text[],
               is_forgotten boolean, is_equal boolean, had_text boolean, updated_at text, revised_at timestamptz)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
    item jsonb;
    d _draft;
    m memories;
    c memories;
    narrow memories;
    changed uuid[] := '{}';
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    -- A service that names each record's owner needs no user of its own.
    PERFORM _enter(scope - 'require_user');
    a := _current_actor();
    place := -1;
    FOR item IN SELECT jsonb_array_elements(drafts) LOOP
        place := place + 1;
        d := jsonb_populate_record(NULL::_draft, item);
        m := _build_memory(d, a);
        m.user_id := coalesce(a.user_id, m.user_id);
        m.agent_id := coalesce(a.agent_id, item->>'agent');
        FOR c IN SELECT * FROM _copies_of(m, d.valid_from IS NOT NULL) LOOP
            IF NOT _is_same_import(c, m, a) THEN
                outcome := CASE
                    -- Someone else imported this message before a newcomer joined. A second copy would open it to them.
                    WHEN c.kind = 'message' AND (c.visibility, m.visibility) = ('chat', 'chat') AND c.period < _current_period(a.tenant, a.chat_id)
                        AND (c.agent_id, c.chat_id) IS NOT DISTINCT FROM (m.agent_id, m.chat_id) THEN 'withheld'
                    WHEN c.kind = 'message' AND c.visibility IN ('team', 'public') AND c.space = ANY (_readable()) AND c.hidden_from > _now()
                        AND (c.visibility, c.agent_id, c.project_id, _restricted_among(a.tenant, c.tags))
                            IS NOT DISTINCT FROM (m.visibility, m.agent_id, m.project_id, _restricted_among(a.tenant, m.tags)) THEN 'colleagues'
                    WHEN c.visibility IN ('team', 'public') AND c.space = ANY (_readable()) AND c.hidden_from > _now()
                        AND (_would_narrow(c, m.visibility, m.audience) OR m.project_id IS NOT NULL AND c.project_id IS NULL) THEN 'elsewhere' END;
                CONTINUE WHEN outcome IS NULL;
            ELSE
                -- Two audiences can each have their own note, but a message's ref belongs to one memory.
                outcome := CASE WHEN d.visibility IS NULL OR NOT _has_other_readers(c, m) THEN NULL
                    WHEN c.kind = 'note' AND (c.visibility, m.visibility) = ('shared', 'shared') THEN 'elsewhere' ELSE 'other_audience' END;
            END IF;
            IF outcome IS NOT NULL THEN
                RETURN QUERY SELECT place, c.id, outcome, c.session, NULL, NULL::jsonb, NULL::text[], c.forgotten_at IS NOT NULL, false, false, NULL, NULL::timestamptz;
                CONTINUE;
            END IF;
            -- A default does not undo the visibility that someone gave this one memory.
            narrow := _narrowed(c, CASE WHEN d.visibility IS NOT NULL OR c.version = 1 OR c.user_id IS NULL AND m.user_id IS NOT NULL
                OR (c.visibility, coalesce(c.audience, '{}')) = (SELECT visibility, coalesce(audience, '{}') FROM memories WHERE id = c.id AND tenant = c.tenant AND version = 1)
                THEN m.visibility END, m.tags, m.user_id, m.audience);
            IF narrow IS NOT DISTINCT FROM c THEN
                outcome := CASE WHEN d.visibility IS NOT NULL AND _would_narrow(m, c.visibility, c.audience) THEN 'narrower' END;
            ELSIF _narrowing_refusal(c, narrow) IS NOT NULL THEN
                outcome := 'refused';
            ELSE
                outcome := 'narrowed';
                IF storing THEN
                    PERFORM _create_missing_actors(a.tenant, ARRAY[narrow.user_id], NULL) WHERE c.user_id IS NULL;
                    PERFORM _narrow(narrow, (scope->>'step')::uuid);
                    changed := changed || c.id;
                END IF;
            END IF;
            RETURN QUERY SELECT place, c.id, outcome, c.session, narrow.visibility, narrow.audience, narrow.tags, c.forgotten_at IS NOT NULL,
                c.text = m.text AND c.hidden_from > _now() AND (d.valid_from IS NOT NULL OR coalesce(c.valid_until > _now(), true))
                    AND (d.valid_until IS NULL OR c.stated_until = d.valid_until) IS TRUE AND (d.expires_at IS NULL OR c.expires_at = d.expires_at) IS TRUE,
                c.text = m.text OR c.version > 1 AND EXISTS (SELECT FROM memories WHERE id = c.id AND tenant = c.tenant AND text = m.text),
                c.metadata->>'updated_at', CASE WHEN c.version > 1 THEN c.valid_from END;
        END LOOP;
    END LOOP;
    PERFORM _refresh_after_move(a.tenant, changed) WHERE changed <> '{}';
END $$;
CALL _plan_by_index('_match_import');

-- Applies a later export's `changes`, if any, and ends the `outdated` copies. Returns the entry of the latest version.
CREATE OR REPLACE FUNCTION _revise_imported(scope jsonb, memory_id uuid, changes jsonb, expiry timestamptz, outdated uuid[]) RETURNS bigint
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
    latest memories;
BEGIN
    IF changes <> '{}' THEN
        PERFORM _revise(scope, memory_id, changes);
    END IF;
    f := _enter_to_change(scope);
    SELECT * INTO latest FROM memories WHERE id = memory_id AND tenant = (_current_actor()).tenant AND replaced_at IS NULL;
    IF changes <> '{}' AND latest.expires_at IS DISTINCT FROM expiry THEN
        UPDATE memories SET expires_at = expiry WHERE entry = latest.entry;
        PERFORM _resettle(latest.tenant, ARRAY[memory_id]);
    END IF;
    PERFORM _end(old, latest, f, _now()) FROM memories old
    WHERE id = ANY (outdated) AND tenant = latest.tenant AND _may_change(old, _current_actor(), _readable());
    RETURN latest.entry;
END $$;

-- Those of these messages that the scope has imported for the same users, forgotten ones too.
CREATE OR REPLACE FUNCTION _imported_messages(scope jsonb, refs text[], owners text[]) RETURNS TABLE (ref text, session text, edited_at text)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
BEGIN
    PERFORM _enter(scope);
    a := _current_actor();
    RETURN QUERY
    SELECT m.ref, m.session, m.metadata->>'edited_at' FROM unnest(refs, owners) wanted (ref, owner), LATERAL (
        SELECT * FROM memories m
        WHERE m.ref = wanted.ref AND starts_with(m.ref, 'import:') AND m.tenant = a.tenant AND replaced_at IS NULL AND erased_at IS NULL
          AND (m.agent_id, m.project_id, m.chat_id) IS NOT DISTINCT FROM (a.agent_id, a.project_id, a.chat_id)
          AND (m.branch IS NULL OR m.branch = a.branch)
          AND (m.user_id IS NOT DISTINCT FROM coalesce(a.user_id, _user_named(a.tenant, owner))
               OR m.chat_id IS NOT NULL AND m.space = ANY (_readable()))
        LIMIT 1) m;
END $$;
CALL _plan_by_index('_imported_messages');

-- The speakers of a stored WhatsApp chat, and how many of its messages there are from this one on.
CREATE OR REPLACE FUNCTION _imported_chat(scope jsonb, first_id uuid, name text, OUT speakers text[], OUT remaining bigint)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _actor_of(scope);
BEGIN
    SELECT coalesce(array_agg(DISTINCT m.speaker), '{}'), count(*) FILTER (WHERE (m.valid_from, m.arrived_at) >= (first.valid_from, first.arrived_at))
    INTO speakers, remaining
    FROM memories first JOIN memories m USING (tenant, version)
    WHERE first.id = first_id AND tenant = a.tenant AND version = 1 AND starts_with(m.ref, 'import:') AND m.erased_at IS NULL
      AND starts_with(m.session, name) AND length(m.session) = length(name || ' 2000-01-01 00:00')
      AND (m.agent_id, m.project_id, m.chat_id, m.branch) IS NOT DISTINCT FROM (first.agent_id, first.project_id, first.chat_id, first.branch)
      AND (m.user_id IS NOT DISTINCT FROM first.user_id OR a.user_id IS NULL OR m.chat_id IS NOT NULL);
END $$;

CREATE OR REPLACE FUNCTION _add_to_import(scope jsonb, import uuid, file_format text, ids uuid[]) RETURNS void
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _actor_of(scope);
BEGIN
    INSERT INTO import_members (import_id, entry, tenant, format, by_service)
    SELECT import, min(entry), a.tenant, file_format, a.user_id IS NULL FROM memories
    WHERE id = ANY (ids) AND tenant = a.tenant AND erased_at IS NULL GROUP BY id
    ON CONFLICT DO NOTHING;
END $$;

-- The imported memories that the scope may forget. A service also reaches those that a service imported for users.
CREATE OR REPLACE FUNCTION _forgettable_members(import uuid) RETURNS TABLE (member import_members, latest memories) LANGUAGE plpgsql STABLE AS $$
DECLARE
    a _actor := _current_actor();
    readable bigint[] := _readable();
BEGIN
    RETURN QUERY
    SELECT i, m FROM import_members i JOIN memories first USING (entry) JOIN memories m ON (m.id, m.tenant) = (first.id, first.tenant)
    WHERE i.tenant = a.tenant AND i.import_id BETWEEN coalesce(import, '00000000-0000-0000-0000-000000000000')
                                                  AND coalesce(import, 'ffffffff-ffff-ffff-ffff-ffffffffffff')
      AND m.replaced_at IS NULL AND m.erased_at IS NULL AND m.branch IS NOT DISTINCT FROM a.branch
      AND (_may_forget(m, a, readable)
           OR i.by_service AND a.user_id IS NULL AND _is_within_bindings(m, a) AND (a.chat_id IS NULL OR m.chat_id = a.chat_id));
END $$;

-- The columns are the fields of Import in imports/models.py.
CREATE OR REPLACE FUNCTION _imports(scope jsonb)
RETURNS TABLE (id text, format text, imported_at timestamptz, memories bigint, forgotten bigint, visibilities text[],
               first_at timestamptz, last_at timestamptz)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _enter(scope || '{"for_owner": true, "projects": "*"}');
    RETURN QUERY
    SELECT (member).import_id::text, min((member).format), min((member).imported_at), count(*) FILTER (WHERE (latest).hidden_from > _now()),
           count((latest).forgotten_at), array_agg(DISTINCT (latest).visibility), min((latest).valid_from), max((latest).valid_from)
    FROM _forgettable_members(NULL) GROUP BY 1 ORDER BY 3 DESC, 1;
END $$;

-- Enters the scope, and locks the memories of an import that it reaches.
CREATE OR REPLACE FUNCTION _lock_import(scope jsonb, import uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _enter_to_change(scope || '{"for_owner": true}');
    PERFORM FROM memories WHERE tenant = (_current_actor()).tenant AND id IN (SELECT (latest).id FROM _forgettable_members(import))
    ORDER BY id, version FOR UPDATE;
    IF NOT FOUND THEN
        PERFORM _fail('NotFound', 'There is no import %L that this scope may change. List the imports to find its id.', import::text);
    END IF;
END $$;

-- Narrows all of an import or none of it, and returns the ids of the memories that changed.
CREATE OR REPLACE FUNCTION _narrow_import(scope jsonb, import uuid, new_visibility text, new_audience jsonb, added text[]) RETURNS uuid[]
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    m memories;
    narrow memories;
    wanted memories;
    refusal text;
    step uuid := gen_random_uuid();
    is_widening boolean := new_visibility IS NOT NULL;
    changed uuid[] := '{}';
BEGIN
    PERFORM _lock_import(scope, import);
    FOR m IN SELECT (latest).* FROM _forgettable_members(import) LOOP
        wanted := m;
        IF new_visibility IS NOT NULL THEN
            wanted.visibility := new_visibility;
            wanted.audience := _checked_audience(new_audience, m.audience);
        END IF;
        IF _has_other_readers(m, wanted) THEN
            PERFORM _fail('InvalidInput', 'This would give some of the import''s memories readers that they do not have now. Name only present readers. To share a memory more widely, revise it.');
        END IF;
        narrow := _narrowed(m, new_visibility, added, (_current_actor()).user_id, wanted.audience);
        is_widening := is_widening AND (narrow.visibility, narrow.audience) IS DISTINCT FROM (wanted.visibility, wanted.audience);
        CONTINUE WHEN narrow IS NOT DISTINCT FROM m;
        refusal := _narrowing_refusal(m, narrow);
        IF refusal IS NOT NULL THEN
            PERFORM _fail('Forbidden', '%s', refusal);
        END IF;
        PERFORM _narrow(narrow, step);
        changed := changed || m.id;
    END LOOP;
    IF is_widening THEN
        PERFORM _fail('InvalidInput', 'This import already has fewer readers than %L would give it. To share a memory more widely, revise it.', new_visibility);
    END IF;
    PERFORM _refresh_after_move(scope->>'tenant', changed[at:at + 499]) FROM generate_series(1, cardinality(changed), 500) at;
    RETURN changed;
END $$;

-- Forgets an import, or undoes that. A memory that was forgotten separately stays forgotten. Returns the ids.
CREATE OR REPLACE FUNCTION _set_import_forgotten(scope jsonb, import uuid, forgetting boolean) RETURNS uuid[]
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    tenant_id text := scope->>'tenant';
    forgotten_time timestamptz := CASE WHEN forgetting THEN _now() END;
    ids uuid[];
BEGIN
    PERFORM _lock_import(scope, import);
    WITH changed AS (
        UPDATE import_members i SET forgotten_at = forgotten_time FROM _forgettable_members(import) reached
        WHERE (i.import_id, i.entry) = (import, (member).entry) AND CASE WHEN forgetting THEN (latest).forgotten_at IS NULL
            ELSE (latest).forgotten_at = (member).forgotten_at AND (_purge_time(latest) <= _now()) IS NOT TRUE END
        RETURNING (latest).id)
    SELECT coalesce(array_agg(DISTINCT id), '{}') INTO ids FROM changed;
    UPDATE memories SET forgotten_at = forgotten_time WHERE id IN (SELECT unnest(ids)) AND tenant = tenant_id AND replaced_at IS NULL;
    PERFORM _resettle(tenant_id, ids[at:at + 499]) FROM generate_series(1, cardinality(ids), 500) at;
    PERFORM _record_event(CASE WHEN forgetting THEN 'forgotten' ELSE 'restored' END, m, NULL, greatest(_now(), m.recorded_at))
    FROM memories m WHERE id IN (SELECT unnest(ids)) AND tenant = tenant_id AND replaced_at IS NULL;
    PERFORM _check_quota(tenant_id, agent_id) FROM (
        SELECT DISTINCT agent_id FROM memories WHERE NOT forgetting AND id IN (SELECT unnest(ids)) AND tenant = tenant_id ORDER BY 1) agents;
    RETURN ids;
END $$;

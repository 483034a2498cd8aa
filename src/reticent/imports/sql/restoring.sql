-- Importing an export, with its ids and times. The file is untrusted, so each version is written with its owner's rights.

-- Enters an exported version's scope as its owner, if the importing scope `a` may.
CREATE OR REPLACE FUNCTION _enter_as_owner(scope jsonb, a _actor, version jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    part text := CASE WHEN a.user_id IS NOT NULL AND a.user_id IS DISTINCT FROM _user_named(a.tenant, version->>'user') THEN 'user'
        WHEN a.agent_id <> coalesce(version->>'agent', '') THEN 'agent'
        WHEN a.project_id <> coalesce(version->>'project', '') THEN 'project'
        WHEN a.chat_id <> coalesce(version->>'chat', '') THEN 'chat' END;
    in_private bigint[];
BEGIN
    IF part IS NOT NULL THEN
        PERFORM _fail('Forbidden', 'The export holds memories that are not of this scope''s %1$s. Use a scope and a credential that name no %1$s%2$s.',
            part, CASE WHEN part = 'user' THEN ', or map their owner to this user' ELSE '' END);
    END IF;
    scope := scope || jsonb_build_object(
        'user', version->'user', 'agent', version->'agent', 'project', version->'project', 'chat', version->'chat',
        'projects', '*', 'chats', '*', 'for_import', true);
    -- An import shows the room nothing, so an owner also reaches what they wrote in a chat for fewer readers than it has.
    IF version->>'user' IS NOT NULL AND version->>'chat' IS NOT NULL AND a.only_project IS NULL THEN
        in_private := _enter((scope - '{chat,project}'::text[]) || '{"for_owner": true}');
    END IF;
    PERFORM set_config('reticent.readable', (_enter(scope) || in_private)::text, true);
END $$;

-- Whether a stored version is the acting owner's own.
CREATE OR REPLACE FUNCTION _belongs_to_actor(m memories) RETURNS boolean LANGUAGE sql STABLE
RETURN (m.user_id IS NOT DISTINCT FROM (_current_actor()).user_id AND m.erased_at IS NULL AND m.branch IS NULL
        AND _may_forget(m, _current_actor(), _readable())) IS TRUE;

-- Whether the acting owner may refer to a memory. `is_imported` says that it came in the same file, so it may be a forgotten one.
CREATE OR REPLACE FUNCTION _may_refer_to(memory_id uuid, is_imported boolean) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM memories m WHERE id = memory_id AND tenant = (_current_actor()).tenant AND replaced_at IS NULL AND erased_at IS NULL
          AND (space = ANY (_readable()) AND (hidden_from > _now() OR is_imported) OR user_id IS NOT NULL AND _belongs_to_actor(m)));
END $$;

-- An exported version as a row, if its owner may write it. It is placed without its sources, which only narrow it.
CREATE OR REPLACE FUNCTION _imported_row(scope jsonb, a _actor, version jsonb, all_versions jsonb) RETURNS memories LANGUAGE plpgsql AS $$
DECLARE
    m memories := jsonb_populate_record(NULL::memories, version - 'endings');
    sources uuid[] := m.derived_from;
    ties uuid[] := m.tied_to;
    stored memories;
    tag text;
BEGIN
    PERFORM _enter_as_owner(scope, a, version);
    m.tenant := a.tenant;
    m.user_id := (_current_actor()).user_id;
    m.agent_id := version->>'agent';
    m.project_id := version->>'project';
    m.chat_id := version->>'chat';
    m.is_cold := false;
    m.pinned := coalesce(m.pinned, false);
    m.valid_until := m.stated_until;
    SELECT * INTO stored FROM memories s WHERE s.id = m.id AND s.tenant = m.tenant AND s.version <= m.version AND _belongs_to_actor(s)
    ORDER BY s.version DESC LIMIT 1;
    IF m.visibility = 'chat' THEN
        m.period := _imported_period(m, version->'readers', stored,
            (SELECT one->'readers' FROM jsonb_array_elements(all_versions) one WHERE (one->'version')::integer = stored.version));
    ELSIF m.visibility = 'shared' THEN
        -- A stored version keeps its audience, from which someone may have been erased since the export.
        m.audience := CASE WHEN stored.version = m.version AND stored.audience <@ _normal_audience(m.tenant, m.audience) THEN stored.audience
            ELSE _checked_audience(m.audience, stored.audience) END;
    END IF;
    m.fingerprint := _fingerprint(m);
    m.line := _line(m);
    m.thread := CASE WHEN m.kind IN ('message', 'summary') THEN _thread(m.tenant, m.chat_id, m.user_id, m.session) END;
    IF greatest(m.recorded_at, m.restored_at, m.forgotten_at) > _now() + interval '5 minutes' THEN
        PERFORM _fail('InvalidInput', 'The export says that the memory %s was recorded or changed in the future. Check the clocks of both servers.', m.id::text);
    END IF;
    m.derived_from := '{}';
    m.tied_to := NULL;
    m := _assign_space(m);
    m.derived_from := sources;
    m.tied_to := ties;
    m.source_spaces := CASE WHEN stored.version = m.version THEN stored.source_spaces
        ELSE _spaces_for(m, _imported_source_audiences(m, version->'source_audiences')) END;
    SELECT named INTO tag FROM jsonb_array_elements_text(version->'restricted_tags') named
    WHERE m.visibility <> 'private' AND _tag_key(named) <> ALL (_restricted_tags(m.space)) LIMIT 1;
    IF FOUND THEN
        PERFORM _fail('NotFound', 'There is no restricted tag %L here, so more people could read what has it. Restrict the tag first.', tag);
    END IF;
    RETURN m;
END $$;

-- Whether a version's owner is outside its project. Only a service is told that the project does not exist.
CREATE OR REPLACE FUNCTION _has_left_project(a _actor, version jsonb) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN version ? 'project' AND NOT version ? 'chat'
       AND (a.user_id IS NOT NULL OR EXISTS (SELECT FROM projects WHERE tenant = a.tenant AND id = version->>'project'))
       AND NOT EXISTS (
           SELECT FROM members WHERE tenant = a.tenant AND project_id = version->>'project' AND user_id = _user_named(a.tenant, version->>'user'));
END $$;

-- An exported version as its owner's private memory, outside its chat and project, which the metadata records.
-- Its names get a prefix, so that it neither joins nor replaces what the owner has there.
CREATE OR REPLACE FUNCTION _kept_private(version jsonb) RETURNS jsonb LANGUAGE sql STABLE
RETURN (version - '{chat,project,audience,readers}'::text[]) || jsonb_build_object('visibility', 'private') || (
    SELECT jsonb_object_agg(name, value) FROM (
        SELECT name, to_jsonb(coalesce(version->>'chat', version->>'project', version->>'visibility') || '/' || (version->>name))
        FROM unnest('{session,key,document}'::text[]) name WHERE version ? name
        UNION ALL
        SELECT 'metadata', coalesce(version->'metadata', '{}') || jsonb_build_object('imported_from', jsonb_strip_nulls(
            jsonb_build_object('chat', version->'chat', 'project', version->'project', 'visibility', version->'visibility')))
    ) changed (name, value));

-- Moves a memory that was kept private to where the export has it, once its owner may write there.
CREATE OR REPLACE FUNCTION _move_back(given memories[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE memories m SET (visibility, audience, period, project_id, chat_id, session, key, document, metadata) =
        (g.visibility, g.audience, g.period, g.project_id, g.chat_id, g.session, g.key, g.document, m.metadata - 'imported_from')
    FROM unnest(given) g WHERE (m.id, m.tenant, m.version) = (g.id, g.tenant, g.version);
END $$;

-- The endings of an exported version that the stored one lacks.
CREATE OR REPLACE FUNCTION _new_endings(m memories, version jsonb) RETURNS _ending[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN ARRAY(
        -- A successor that the owner may not read is replaced by an id that names nothing.
        SELECT (e.known_at, e.ends_at, CASE WHEN _may_refer_to(e.successor, true) OR NOT EXISTS (
            SELECT FROM memories WHERE id = e.successor AND tenant = m.tenant) THEN e.successor ELSE gen_random_uuid() END, NULL)::_ending
        FROM jsonb_populate_recordset(NULL::_ending, version->'endings') e
        WHERE NOT EXISTS (SELECT FROM unnest(m.endings) had WHERE (had.known_at, had.ends_at) = (e.known_at, e.ends_at)));
END $$;

-- Why a memory's exported versions cannot join `stored`, its latest one here; null if they can.
CREATE OR REPLACE FUNCTION _version_conflict(stored memories, given memories[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    latest memories := given[cardinality(given)];
BEGIN
    RETURN CASE
        WHEN stored.id IS NULL THEN CASE WHEN latest.ref IS NOT NULL AND (_find_duplicate(latest, NULL)).id IS NOT NULL THEN 'taken' END
        WHEN NOT _belongs_to_actor(stored) THEN 'taken'
        WHEN EXISTS (SELECT FROM unnest(given) g JOIN memories m USING (id, tenant, version) WHERE m.recorded_at <> g.recorded_at) THEN 'diverged'
        WHEN latest.version <= stored.version THEN NULL
        WHEN stored.hidden_from <= _now() OR NOT _may_change(stored, _current_actor(), _readable())
          OR NOT EXISTS (SELECT FROM unnest(given) WHERE version = stored.version)
          OR (latest.kind, latest.project_id, latest.chat_id, latest.session, latest.ref, latest.document)
             IS DISTINCT FROM (stored.kind, stored.project_id, stored.chat_id, stored.session, stored.ref, stored.document)
          OR stored.user_id IS NULL AND NOT latest.derived_from @> stored.derived_from
          OR ARRAY(SELECT unnest(derived_from || tied_to) FROM unnest(given)) && _with_descendants(stored.tenant, ARRAY[stored.id]) THEN 'diverged' END;
END $$;

CREATE OR REPLACE FUNCTION _store_imported(m memories, version jsonb, first_chunk uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF m.kind = 'chunk' THEN
        m.thread := hashtextextended(CASE WHEN EXISTS (SELECT FROM memories c WHERE id = first_chunk AND tenant = m.tenant AND NOT _belongs_to_actor(c))
            THEN m.id ELSE first_chunk END::text, 0);
    END IF;
    SELECT * INTO m.space, m.hidden_from, m.lapses_at FROM _placement(m);
    INSERT INTO memories VALUES (m.*);
    IF version->'endings' <> '[]' THEN
        PERFORM _set_endings(m, _new_endings(m, version));
    END IF;
END $$;

-- Takes the file's usage, unless the memory has been used as often here.
CREATE OR REPLACE FUNCTION _import_usage(m memories, given jsonb, is_new boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    u usage := CASE WHEN given <> 'null' THEN jsonb_populate_record(NULL::usage, given || jsonb_build_object('id', m.id, 'tenant', m.tenant)) END;
BEGIN
    IF u.id IS NOT NULL THEN
        INSERT INTO usage AS old VALUES (u.*) ON CONFLICT (id, tenant) DO UPDATE
        SET (last_used_at, archived_at, confidence, uses, tier, is_valued) =
            (u.last_used_at, u.archived_at, u.confidence, u.uses, greatest(u.tier, old.tier), u.is_valued OR old.is_valued)
        WHERE old.uses < u.uses;
    END IF;
    IF FOUND OR is_new THEN
        DELETE FROM ratings WHERE id = m.id AND tenant = m.tenant;  -- The file's confidence includes its own.
        DELETE FROM imported_usage WHERE entry = ANY (ARRAY(SELECT entry FROM memories WHERE id = m.id AND tenant = m.tenant));
        INSERT INTO imported_usage SELECT entry, tenant, _now(), u FROM memories WHERE id = m.id AND tenant = m.tenant AND replaced_at IS NULL;
    END IF;
END $$;

-- One memory, with all its versions. `imported` are the memories of this file that came before it.
CREATE OR REPLACE FUNCTION _import_memory(scope jsonb, a _actor, item jsonb, imported uuid[], storing boolean,
    OUT refusal text, OUT added integer, OUT updated integer, OUT is_narrowed boolean, OUT is_kept_private boolean, OUT lacks_readers boolean)
LANGUAGE plpgsql AS $$
DECLARE
    versions jsonb := item->'versions';
    given memories[];
    latest memories;
    stored memories;
    narrow memories;
    is_displaced boolean := false;
    is_returning boolean;
    gains_readers boolean := false;
    m memories;
    endings _ending[];
    is_forgotten boolean;
    may_change boolean;
BEGIN
    added := 0;
    updated := 0;
    is_narrowed := false;
    BEGIN
        given := ARRAY(SELECT _imported_row(scope, a, value, versions) FROM jsonb_array_elements(versions));
    EXCEPTION WHEN SQLSTATE 'RT002' OR SQLSTATE 'RT003' THEN
        -- A file cannot prove that the owner once had access, so a memory that they cannot write now becomes private to them.
        IF versions->-1->>'user' IS NULL OR SQLSTATE = 'RT002' AND NOT _has_left_project(a, versions->-1) THEN
            RAISE;
        END IF;
        is_displaced := true;
        given := ARRAY(SELECT _imported_row(scope, a, _kept_private(value), versions) FROM jsonb_array_elements(versions));
    END;
    latest := given[cardinality(given)];
    PERFORM FROM memories WHERE id = latest.id AND tenant = a.tenant AND storing ORDER BY version FOR UPDATE;
    SELECT * INTO stored FROM memories WHERE id = latest.id AND tenant = a.tenant AND replaced_at IS NULL;
    refusal := _version_conflict(stored, given);
    is_kept_private := is_displaced AND (stored.id IS NULL OR stored.metadata ? 'imported_from');
    lacks_readers := _lacks_readers(latest, versions->-1->'readers');
    is_returning := (stored.metadata ? 'imported_from' AND NOT latest.metadata ? 'imported_from' AND stored.visibility = 'private'
        AND stored.version = latest.version AND stored.text = latest.text AND stored.tags <@ latest.tags) IS TRUE;
    IF refusal IS NULL AND EXISTS (
        SELECT FROM unnest(given) g, unnest(g.derived_from || g.tied_to) source_id
        WHERE g.version > coalesce(stored.version, 0) AND (storing OR source_id <> ALL (imported))
          AND NOT _may_refer_to(source_id, source_id = ANY (imported))) THEN
        refusal := 'missing_sources';
    END IF;
    IF refusal IS NOT NULL THEN
        RETURN;
    END IF;
    may_change := stored.id IS NULL OR _may_change(stored, _current_actor(), _readable());

    -- The latest goes first, since the earlier ones are placed by it.
    FOR at IN REVERSE cardinality(given)..1 LOOP
        IF given[at].version > coalesce(stored.version, 0) THEN
            added := added + (stored.id IS NULL)::integer;
            updated := updated + (stored.id IS NOT NULL)::integer;
            CONTINUE WHEN NOT storing;
            UPDATE memories SET replaced_at = _now() WHERE entry = stored.entry AND replaced_at IS NULL;
            m := given[at];
            m.replaced_at := given[at + 1].recorded_at;
            PERFORM _store_imported(m, versions->(at - 1), (item->>'first_chunk')::uuid);
        ELSE
            SELECT * INTO m FROM memories WHERE id = latest.id AND tenant = a.tenant AND version = given[at].version;
            CONTINUE WHEN NOT FOUND;
            IF m.visibility = 'chat' AND m.period <@ _imported_periods() AND m.chat_id = given[at].chat_id AND m.period <> given[at].period THEN
                gains_readers := true;
                UPDATE memories SET period = given[at].period WHERE entry = m.entry AND storing;
            END IF;
            endings := CASE WHEN may_change THEN _new_endings(m, versions->(at - 1)) ELSE '{}' END;
            is_forgotten := at = cardinality(given) AND m.replaced_at IS NULL AND m.forgotten_at IS NULL AND latest.forgotten_at IS NOT NULL
                AND NOT EXISTS (SELECT FROM events e WHERE entry = m.entry AND change = 'restored' AND e.at > latest.forgotten_at);
            CONTINUE WHEN endings = '{}' AND NOT is_forgotten;
            updated := updated + 1;
            CONTINUE WHEN NOT storing;
            PERFORM _set_endings(m, m.endings || endings);
            UPDATE memories SET forgotten_at = latest.forgotten_at WHERE entry = m.entry AND is_forgotten;
        END IF;
    END LOOP;
    updated := greatest(updated, gains_readers::integer);
    IF is_returning THEN
        updated := greatest(updated, 1);
        PERFORM _move_back(given) WHERE storing;
    ELSIF stored.version >= latest.version AND (may_change OR NOT is_displaced) THEN
        narrow := _narrowed(stored, NULL, ARRAY(SELECT jsonb_array_elements_text(item->'added_tags')), NULL);
        -- Narrowing makes no new version, so the file's may have fewer readers than the same one here.
        IF stored.version = latest.version AND may_change AND NOT is_displaced AND latest.chat_id IS NOT DISTINCT FROM stored.chat_id THEN
            narrow := _narrowed(narrow, latest.visibility, latest.tags, NULL, latest.audience);
        END IF;
        is_narrowed := (narrow.visibility, narrow.audience, narrow.tags) IS DISTINCT FROM (stored.visibility, stored.audience, stored.tags);
        updated := greatest(updated, is_narrowed::integer);
        PERFORM _narrow(narrow, (scope->>'step')::uuid) WHERE storing AND is_narrowed;
        UPDATE memories SET period = latest.period
        WHERE id = latest.id AND tenant = a.tenant AND storing AND visibility = 'chat' AND latest.visibility = 'chat' AND stored.visibility <> 'chat';
    END IF;
    IF NOT storing OR NOT may_change AND updated = 0 THEN
        RETURN;
    END IF;

    PERFORM _create_missing_actors(a.tenant, ARRAY[latest.user_id], agent_id) FROM unnest(given) WHERE added + updated > 0;
    PERFORM _import_usage(latest, versions->-1->'usage', stored.id IS NULL);
    IF updated > 0 OR versions->-1->'usage' <> 'null' THEN
        PERFORM _resettle(a.tenant, latest.id || _derived_from(a.tenant, ARRAY[latest.id]));
    END IF;
    -- A key that is in use here keeps one current value, as after any write.
    PERFORM _insert_in_timeline(own.entry, NULL, _now()) FROM unnest(given) g JOIN memories own USING (entry)
    WHERE g.key IS NOT NULL AND EXISTS (
        SELECT FROM _peers(own, NULL) p WHERE p.id <> own.id AND tstzrange(p.valid_from, p.valid_until) && tstzrange(own.valid_from, own.valid_until));
    PERFORM _refresh_after_move(a.tenant, ARRAY[latest.id]) WHERE is_returning OR is_narrowed;
END $$;

-- A batch of memories, sources first. Without `storing` it checks and counts, in a transaction that is to be rolled back.
CREATE OR REPLACE FUNCTION _import_memories(scope jsonb, items jsonb, imported uuid[], storing boolean)
RETURNS TABLE (refusal text, added integer, updated integer, is_narrowed boolean, is_kept_private boolean, lacks_readers boolean)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
    item jsonb;
    verdict text;
    changed uuid[] := '{}';
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    IF storing THEN
        -- Two imports of one file take turns, and so does each with the writers of its keys.
        PERFORM pg_advisory_xact_lock(hashtext('reticent.import'), hashtext(scope->>'tenant'));
        PERFORM _lock_keys(scope->>'tenant', ARRAY(SELECT jsonb_path_query(items, '$[*].versions[*].key') #>> '{}'));
    END IF;
    PERFORM _enter(scope);
    a := _current_actor();
    FOR item IN SELECT jsonb_array_elements(items) LOOP
        verdict := _export_skip_reason(scope, a, item);
        IF verdict IN ('forgotten', 'erased') THEN
            SELECT verdict, 0, 0, false, false, false INTO refusal, added, updated, is_narrowed, is_kept_private, lacks_readers;
        ELSE
            SELECT * INTO refusal, added, updated, is_narrowed, is_kept_private, lacks_readers FROM _import_memory(scope, a, item, imported, storing);
            added := CASE WHEN verdict = 'restored' THEN jsonb_array_length(item->'versions') - updated ELSE added END;
        END IF;
        imported := CASE WHEN refusal IS NULL THEN imported || (item->>'id')::uuid ELSE imported END;
        changed := CASE WHEN added + updated > 0 THEN changed || (item->>'id')::uuid ELSE changed END;
        RETURN NEXT;
    END LOOP;
    IF storing AND changed <> '{}' THEN
        PERFORM _reindex(a.tenant, changed, _now());
        PERFORM _tie_older_answers(a.tenant, ARRAY(
            SELECT jsonb_path_query(items, '$[*].versions[*] ? (@.role == "assistant" && !exists(@.source_audiences)).entry')::bigint));
        PERFORM _check_quota(a.tenant, agent_id) FROM (
            SELECT DISTINCT agent_id FROM memories WHERE id = ANY (changed) AND tenant = a.tenant ORDER BY 1) agents;
    END IF;
END $$;
CALL _plan_by_index('_import_memories');

-- Refuses before the first batch what `_check_quota` would refuse halfway.
CREATE OR REPLACE FUNCTION _check_import_quota(tenant_id text, agent text, new_count bigint) RETURNS void LANGUAGE sql SET search_path = reticent, pg_temp
BEGIN ATOMIC
    SELECT _fail('LimitExceeded', 'The agent %L would pass its quota of %s memories, so nothing was stored. Forget some, or raise the quota.', id, quota::text)
    FROM agents WHERE tenant = tenant_id AND id = agent AND quota IS NOT NULL AND quota < new_count + (
        SELECT count(*) FROM _versions_of(tenant_id, 'agent', agent)
        WHERE replaced_at IS NULL AND hidden_from > _now() AND (kind <> 'chunk' OR valid_until IS NULL));
END;

-- Adds events and links to imported versions, once all that they may name is there. Returns how many links were left out.
CREATE OR REPLACE FUNCTION _import_events_and_links(scope jsonb, items jsonb, imported uuid[]) RETURNS integer
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
    item jsonb;
    m memories;
    e events;
    l links;
    named uuid;
    left_out integer := 0;
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    PERFORM pg_advisory_xact_lock(hashtext('reticent.import'), hashtext(scope->>'tenant'));
    PERFORM _enter(scope);
    a := _current_actor();
    FOR item IN SELECT jsonb_array_elements(items) LOOP
        BEGIN
            PERFORM _enter_as_owner(scope, a, item);
        EXCEPTION WHEN SQLSTATE 'RT002' OR SQLSTATE 'RT003' THEN
            PERFORM _enter_as_owner(scope, a, item - '{chat,project}'::text[]);
        END;
        SELECT * INTO m FROM memories WHERE id = (item->>'id')::uuid AND tenant = a.tenant AND version = (item->'version')::integer FOR SHARE;
        CONTINUE WHEN NOT FOUND OR NOT _belongs_to_actor(m);
        named := coalesce(item->'event'->>'other', item->'link'->>'to');
        named := CASE WHEN _may_refer_to(named, named = ANY (imported)) THEN named END;
        IF item ? 'event' THEN
            e := jsonb_populate_record(NULL::events, (item->'event') - 'other');
            e.user_id := _user_named(a.tenant, item->'event'->>'user');
            e.agent_id := item->'event'->>'agent';
            -- A scope cannot attribute an event to someone whom it could not act as.
            INSERT INTO events (at, space, entry, other, memory_id, change, kind, user_id, agent_id)
            SELECT e.at, m.space, m.entry,
                   (SELECT entry FROM memories WHERE id = named AND tenant = a.tenant AND version = (item->'event'->>'other_version')::integer),
                   m.id, e.change, m.kind, CASE WHEN (e.user_id <> a.user_id) IS NOT TRUE THEN e.user_id END,
                   CASE WHEN (e.agent_id <> a.agent_id) IS NOT TRUE THEN e.agent_id END
            WHERE NOT EXISTS (SELECT FROM events WHERE entry = m.entry AND change = e.change AND (at = e.at OR change = 'created'));
        ELSE
            l := jsonb_populate_record(NULL::links, item->'link');
            IF named IS NULL AND l.url IS NULL THEN
                left_out := left_out + 1;
            ELSE
                INSERT INTO links VALUES (a.tenant, m.id, l.name, named, l.url, l.read_at, NULL, NULL, l.created_at) ON CONFLICT DO NOTHING;
            END IF;
        END IF;
    END LOOP;
    RETURN left_out;
END $$;
CALL _plan_by_index('_import_events_and_links');

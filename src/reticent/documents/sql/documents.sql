-- A document is the chunks that share a name, an agent, a project and a chat. A new version ends all the old chunks at once.

-- The current chunks of the document that `m` belongs to: the writer's own, and for a team or public one their colleagues' too.
-- A service owns the chunks that have no user, even with a restricted tag, because it can act as anyone with the clearance.
CREATE OR REPLACE FUNCTION _current_chunks(m memories, f _filter) RETURNS SETOF memories
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM memories c
    WHERE line = m.line AND document = m.document AND tenant = m.tenant AND hidden_from > _now()
      AND _view_includes(f, recorded_at, project_id, branch) AND (endings IS NULL OR (_ending_in(c, f)).ends_at IS NULL)
      AND (user_id IS NOT DISTINCT FROM m.user_id
           OR _may_change(c, _current_actor(), _readable()) AND ARRAY[c.visibility, m.visibility] <@ '{team,public}')
    ORDER BY arrived_at;
END $$;

CREATE OR REPLACE FUNCTION _end_chunks(old_entries bigint[], first memories, f _filter) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    earlier uuid[];
BEGIN
    PERFORM _end(c, first, f, first.recorded_at) FROM memories c WHERE entry = ANY (old_entries);
    IF f.branch IS NULL AND EXISTS (SELECT FROM memories WHERE entry = ANY (old_entries) AND space <> first.space) THEN
        -- As with a note, earlier versions are readable only where the current one is. For a team document, that includes
        -- the versions that colleagues wrote.
        WITH dependent AS (
            UPDATE memories SET derived_from = derived_from || first.id
            WHERE line = first.line AND document = first.document AND tenant = first.tenant
              AND space <> first.space AND branch IS NULL AND valid_until IS NOT NULL
              AND ((coalesce(user_id, ''), visibility) IN (SELECT coalesce(user_id, ''), visibility FROM memories WHERE entry = ANY (old_entries))
                   OR first.visibility IN ('team', 'public') AND visibility IN ('team', 'public')
                      AND space IN (SELECT space FROM memories WHERE entry = ANY (old_entries)))
            RETURNING id)
        SELECT coalesce(array_agg(id), '{}') INTO earlier FROM dependent;
        PERFORM _resettle(first.tenant, earlier);
    END IF;
END $$;

-- Fails unless the writer means to replace the version `old` with `m`. A name alone never moves a document to other readers.
CREATE OR REPLACE FUNCTION _check_replacement(old memories, m memories, is_explicit boolean, may_replace boolean) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF old.user_id IS DISTINCT FROM m.user_id AND NOT may_replace THEN
        PERFORM _fail('Conflict', 'Someone else has a team or public document called %L here. Choose another name, or ask to replace theirs.', m.document);
    ELSIF old.visibility IN ('private', 'shared') AND m.visibility <> 'private' AND NOT is_explicit THEN
        PERFORM _fail('Conflict', 'The document %L is %s, and this version would be for the whole %s. Give its visibility or its audience.',
            m.document, CASE old.visibility WHEN 'shared' THEN 'for a named audience' ELSE 'private' END, m.visibility);
    ELSIF NOT (may_replace OR _admits(m) <@ _admits(old) OR _admits(m) @> _admits(old)) THEN
        PERFORM _fail('Conflict', 'You have a document called %L here for another audience. Choose another name, or ask to replace it.', m.document);
    END IF;
END $$;

-- `chunks` are drafts of kind 'chunk' with one `document`. If nothing has changed, this returns the old ones.
-- A colleague's document, or one for another audience, is replaced only if the scope has `replace`.
CREATE OR REPLACE FUNCTION _write_document(scope jsonb, chunks jsonb) RETURNS SETOF _memory_result
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    given _draft[] := ARRAY(SELECT d FROM jsonb_populate_recordset(NULL::_draft, chunks) d);
    verdicts text[];
    items _draft[];
    a _actor;
    f _filter;
    first memories;
    m memories;
    old memories[];
    is_explicit boolean := num_nonnulls((given[1]).visibility, (given[1]).audience) > 0;
    d _draft;
    results bigint[] := '{}';
    added uuid[] := '{}';
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    PERFORM _require_redacted(scope, chunks);
    PERFORM _lock_keys(scope->>'tenant', ARRAY[(given[1]).document]);
    PERFORM _enter(scope);
    a := _current_actor();
    f := _parse_filter('{}');
    verdicts := _skip_reasons(scope, chunks);
    items := ARRAY(SELECT given[place] FROM generate_subscripts(given, 1) place WHERE verdicts[place] IS NULL ORDER BY place);
    IF items = '{}' THEN
        RETURN QUERY SELECT * FROM _write_results('{}', given, verdicts, f);
        RETURN;
    END IF;
    PERFORM _create_missing_actors(a.tenant, ARRAY[a.user_id], a.agent_id);
    first := _build_memory(items[1], a);
    old := ARRAY(SELECT c FROM _current_chunks(first, f) c);
    IF scope->>'bring_back' IS NULL AND EXISTS (SELECT FROM unnest(old) WHERE strpos(text, _placeholder()) > 0) THEN
        items := _chunks_as_rewritten(items, old);
        first := _build_memory(items[1], a);
    END IF;
    -- Like a revision, a new version does not open the document to those who have joined its chat since.
    IF first.visibility = 'chat' THEN
        SELECT CASE WHEN visibility = 'chat' THEN period WHEN NOT is_explicit THEN _period_at(tenant, chat_id, recorded_at) END
        INTO first.period FROM unnest(old) LIMIT 1;
    END IF;
    first := _assign_space(first);
    IF ARRAY(SELECT jsonb_build_array(text, metadata, visibility, audience, tags, type, source) FROM unnest(old)) = ARRAY(
        SELECT jsonb_build_array(text, coalesce(metadata, '{}'), first.visibility, first.audience, first.tags, type, source) FROM unnest(items)) THEN
        RETURN QUERY SELECT * FROM _write_results(ARRAY(SELECT entry FROM unnest(old)), given, verdicts, f);
        RETURN;
    END IF;

    FOR m IN SELECT DISTINCT ON (user_id, space) * FROM unnest(old) LOOP
        PERFORM _check_replacement(m, first, is_explicit, (scope->'replace') IS NOT DISTINCT FROM 'true');
        PERFORM _log_widening(scope, m, first) WHERE _is_wider(first, m);
    END LOOP;

    first.recorded_at := greatest(_now(), (SELECT max(recorded_at) FROM unnest(old)) + interval '1 microsecond');
    first.valid_from := coalesce((items[1]).valid_from, first.recorded_at);
    first.thread := hashtextextended(first.id::text, 0);
    FOREACH d IN ARRAY items LOOP
        m := first;
        IF results <> '{}' THEN
            m.entry := nextval('entry_numbers');
            m.id := gen_random_uuid();
            m.arrived_at := first.arrived_at + cardinality(results) * interval '1 microsecond';
            m.text := d.text;
            m.metadata := coalesce(d.metadata, '{}');
        END IF;
        -- The first chunk's event stands for the document.
        PERFORM _store(m, false, CASE WHEN results <> '{}' THEN NULL WHEN old = '{}' THEN 'created' ELSE 'modified' END, (old[1]).entry, f);
        results := results || m.entry;
        added := added || m.id;
    END LOOP;
    PERFORM _reindex(a.tenant, added, _now() + interval '1 minute');
    PERFORM _end_chunks(ARRAY(SELECT entry FROM unnest(old)), first, f);
    PERFORM _reuse_vectors(array_agg(fresh), array_agg(reused)) FROM (
        SELECT unnest(array_agg(entry) FILTER (WHERE is_new)) AS fresh, min(entry) FILTER (WHERE NOT is_new) AS reused
        FROM (SELECT results[ordinality::integer], text, true FROM unnest(items) WITH ORDINALITY
              UNION ALL SELECT entry, text, false FROM unnest(old)) versions (entry, text, is_new)
        GROUP BY text) pairs;
    IF a.agent_id IS NOT NULL THEN
        PERFORM _check_quota(a.tenant, a.agent_id);
    END IF;
    RETURN QUERY SELECT * FROM _write_results(results, given, verdicts, f);
END $$;
CALL _set_scope_owner('_write_document');

-- The current documents with this prefix, in the scope's agent, project and chat: its user's own, and the team or public ones
-- that it may replace. The columns are the fields of StoredDocument in documents/storage.py.
CREATE OR REPLACE FUNCTION _replaceable_documents(scope jsonb, prefix text)
RETURNS TABLE (name text, is_own boolean, visibility text, audience jsonb, is_withheld boolean, missing_tags text[], placed_by text)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    a _actor := _current_actor();
    restricted_here text[] := ARRAY(SELECT _tag_key(id) FROM tags WHERE tenant = a.tenant AND restricted);
BEGIN
    RETURN QUERY
    SELECT c.document, c.own, c.visibility, c.audience, c.withheld,
           ARRAY(SELECT tag FROM unnest(restricted_here) tag WHERE tag <> ALL (_tag_keys(c.tags))), c.placed_by
    FROM (
        SELECT DISTINCT m.document, m.user_id IS NOT DISTINCT FROM a.user_id AS own, m.visibility, m.audience, m.tags, m.metadata->>'placed_by' AS placed_by,
               m.visibility = 'chat' AND m.space <> ALL (readable) AND m.period < _current_period(a.tenant, a.chat_id) AS withheld
        FROM memories m
        WHERE m.space = ANY (ARRAY(
                SELECT id FROM spaces WHERE tenant = a.tenant AND holder IN ('user:' || a.user_id, 'chat:' || a.chat_id, 'project:' || coalesce(a.project_id, ''))
                UNION ALL
                SELECT id FROM spaces WHERE tenant = a.tenant AND holder = 'shared' AND (a.user_id IS NULL OR admits @> ARRAY['user:' || a.user_id])))
          AND m.document IS NOT NULL AND starts_with(m.document, prefix) AND m.valid_until IS NULL AND m.hidden_from > _now()
          AND (m.agent_id, m.project_id, m.chat_id, m.branch) IS NOT DISTINCT FROM (a.agent_id, a.project_id, a.chat_id, a.branch)
          AND (m.user_id IS NOT DISTINCT FROM a.user_id OR m.visibility IN ('team', 'public') AND _may_change(m, a, readable))) c
    ORDER BY c.document, c.own DESC;
END $$;

-- An audience in its stored form. It fails if the scope may not name someone in it.
CREATE OR REPLACE FUNCTION _audience_for(scope jsonb, given jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _enter(scope);
    RETURN _checked_audience(given, NULL);
END $$;

-- The projects in which a folder's rules have put documents of the scope's own user.
CREATE OR REPLACE FUNCTION _projects_placed_by(scope jsonb, folder_id text) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
BEGIN
    PERFORM _enter(scope);
    a := _current_actor();
    RETURN QUERY
    SELECT DISTINCT project_id FROM memories m
    WHERE document IS NOT NULL AND metadata ? 'placed_by' AND metadata->>'placed_by' = folder_id AND _is_within_bindings(m, a)
      AND project_id IS NOT NULL AND valid_until IS NULL AND hidden_from > _now() AND a.chat_id IS NULL
      AND (user_id, agent_id, chat_id, branch) IS NOT DISTINCT FROM (a.user_id, a.agent_id, a.chat_id, a.branch)
    ORDER BY 1;
END $$;

-- Forgets every version of a document in the scope's agent, project and chat, or restores what was last forgotten.
CREATE OR REPLACE FUNCTION _set_document_forgotten(scope jsonb, name text, forgetting boolean) RETURNS uuid
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
    m memories;
    reached bigint[];
    ids uuid[];
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => false);
    PERFORM _lock_keys(scope->>'tenant', ARRAY[name]);
    PERFORM _enter(scope || '{"for_owner": true}');
    a := _current_actor();
    IF a.branch IS NOT NULL THEN
        PERFORM _fail('InvalidInput', 'A whole document is forgotten and restored outside a branch. Use a scope with none.');
    END IF;
    SELECT a.tenant, a.agent_id, a.project_id, a.chat_id, name INTO m.tenant, m.agent_id, m.project_id, m.chat_id, m.document;
    WITH namesakes AS (
        SELECT c, user_id IS NOT DISTINCT FROM a.user_id AS is_own, _may_forget(c, a, _readable()) AS is_allowed,
               valid_until IS NULL AND (forgotten_at IS NULL) = forgetting AS is_candidate
        FROM memories c
        WHERE line = _line(m) AND document = name AND tenant = a.tenant AND branch IS NULL AND replaced_at IS NULL AND erased_at IS NULL)
    SELECT coalesce(array_agg((c).entry), '{}') INTO reached FROM namesakes
    -- A user whose own document of this name is not the team's means that one, and not a colleague's.
    WHERE is_own OR is_allowed AND NOT (SELECT EXISTS (
            SELECT FROM namesakes WHERE is_own AND is_candidate AND (c).visibility IN ('private', 'chat', 'shared')))
        -- Someone else's document for a named audience is meant only if no other has the name.
        AND ((c).visibility <> 'shared' OR NOT (SELECT EXISTS (
            SELECT FROM namesakes WHERE is_candidate AND (is_own OR is_allowed AND (c).visibility <> 'shared'))));
    IF (SELECT count(DISTINCT coalesce(user_id, '')) FROM memories WHERE entry = ANY (reached) AND visibility = 'shared'
          AND valid_until IS NULL AND (forgotten_at IS NULL) = forgetting) > 1 THEN
        PERFORM _fail('Conflict', 'Several people have a document called %L for a named audience. Use a scope with the user of one, or name its chunks by id.', name);
    END IF;
    ids := ARRAY(
        SELECT id FROM memories c WHERE entry = ANY (reached) AND CASE WHEN forgetting THEN forgotten_at IS NULL
            ELSE forgotten_at = (SELECT max(forgotten_at) FROM memories WHERE entry = ANY (reached)) AND (_purge_time(c) <= _now()) IS NOT TRUE END
        ORDER BY recorded_at DESC, arrived_at FOR UPDATE);
    IF ids = '{}' THEN
        PERFORM _fail('NotFound', 'There is no document %L that this scope may %s. Use a scope with its user, agent, project and chat.',
            name, CASE WHEN forgetting THEN 'forget' ELSE 'restore' END);
    ELSIF NOT forgetting AND EXISTS (
        SELECT FROM memories WHERE entry = ANY (reached) AND forgotten_at IS NULL AND valid_until IS NULL AND recorded_at > (
            SELECT recorded_at FROM memories WHERE id = ids[1] AND replaced_at IS NULL AND tenant = a.tenant)) THEN
        PERFORM _fail('Conflict', 'The document %L was ingested again since. To go back, ingest the earlier file.', name);
    END IF;
    UPDATE memories SET forgotten_at = CASE WHEN forgetting THEN _now() END
    WHERE id IN (SELECT unnest(ids)) AND tenant = a.tenant AND replaced_at IS NULL;
    PERFORM _resettle(a.tenant, ids[at:at + 499]) FROM generate_series(1, cardinality(ids), 500) at;
    IF NOT forgetting AND a.agent_id IS NOT NULL THEN
        PERFORM _check_quota(a.tenant, a.agent_id);
    END IF;
    SELECT * INTO m FROM memories WHERE id = ids[1] AND tenant = a.tenant AND replaced_at IS NULL;
    PERFORM _record_event(CASE WHEN forgetting THEN 'forgotten' ELSE 'restored' END, m, NULL, greatest(_now(), m.recorded_at));
    RETURN m.id;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _current_chunks, _end_chunks, _check_replacement');

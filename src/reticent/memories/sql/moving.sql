-- Changes to many memories at once: merging users, moving between projects, and removing a scratch tenant.

-- The spaces that a person may read when alone, in any project and any area.
CREATE OR REPLACE FUNCTION _spaces_readable_by(tenant_id text, person text) RETURNS bigint[] LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT ARRAY(
        SELECT DISTINCT unnest(_enter(jsonb_build_object(
            'tenant', tenant_id, 'user', person, 'projects', '*', 'chats', '*', 'area', area, 'for_owner', true)))
        FROM (SELECT NULL UNION SELECT unnest(areas) FROM tags WHERE tenant = tenant_id
              UNION SELECT unnest(array_remove(array_remove(contexts, 'private'), 'group')) FROM users
              WHERE tenant = tenant_id AND id = person) places (area));
END;

-- The latest versions of the visible memories in these spaces.
CREATE OR REPLACE FUNCTION _entries_in(space_ids bigint[]) RETURNS SETOF bigint LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT entry FROM memories WHERE space = ANY (space_ids) AND replaced_at IS NULL AND hidden_from > _now();
END;

-- Recomputes threads, fingerprints, spaces and succession after these memories changed their owner or project.
CREATE OR REPLACE FUNCTION _refresh_after_move(tenant_id text, ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE session_ttls t SET thread = moved.later FROM (
        SELECT DISTINCT thread, _thread(tenant, chat_id, user_id, session) FROM memories
        WHERE id = ANY (ids) AND tenant = tenant_id AND session IS NOT NULL) moved (earlier, later)
    WHERE t.thread = moved.earlier AND NOT EXISTS (SELECT FROM session_ttls WHERE thread = moved.later);
    UPDATE memories m SET fingerprint = _fingerprint(m), thread = _thread(tenant, chat_id, user_id, session)
    WHERE id = ANY (ids) AND tenant = tenant_id AND session IS NOT NULL;
    UPDATE memories m SET fingerprint = _fingerprint(m), line = _line(m)
    WHERE id = ANY (ids) AND tenant = tenant_id AND session IS NULL;
    UPDATE memories m SET source_spaces = _spaces_for(m, _source_audiences(m))
    WHERE id = ANY (ids) AND tenant = tenant_id AND source_spaces <> '{}';
    PERFORM _resettle(tenant_id, ids);
    -- The new owner or project may already have notes with the same keys.
    PERFORM set_config('reticent.actor', '', true);
    PERFORM _insert_in_timeline(entry, NULL, _now()) FROM memories
    WHERE id = ANY (ids) AND tenant = tenant_id AND key IS NOT NULL AND branch IS NULL;
END $$;

-- The spaces of the audiences that name this user, or whose memories they own.
CREATE OR REPLACE FUNCTION _spaces_admitting(tenant_id text, person text) RETURNS bigint[] LANGUAGE sql STABLE STRICT
RETURN ARRAY(SELECT id FROM spaces WHERE tenant = tenant_id AND admits @> ARRAY['user:' || person]);

CREATE OR REPLACE FUNCTION _with_user_replaced(tenant_id text, audience jsonb, leaving text, staying text) RETURNS jsonb LANGUAGE sql STABLE
RETURN CASE WHEN audience->'users' ? leaving THEN _normal_audience(tenant_id, jsonb_set(audience, '{users}',
    ((audience->'users') - leaving) || to_jsonb(array_remove(ARRAY[staying], NULL)))) ELSE audience END;

-- Replaces a user in every audience, or removes them if `staying` is null. Their own memories must be gone or have their
-- new owner already. Returns the ids of the memories whose audience changed.
CREATE OR REPLACE FUNCTION _replace_in_audiences(tenant_id text, leaving text, staying text) RETURNS uuid[] LANGUAGE plpgsql AS $$
DECLARE
    outdated bigint[] := coalesce(_spaces_admitting(tenant_id, leaving), '{}');
    ids uuid[] := ARRAY(SELECT DISTINCT id FROM memories WHERE space = ANY (outdated));
    answers uuid[];
    s spaces;
    replacements jsonb := '{}';
BEGIN
    -- Otherwise restoring another erasure would bring the name back.
    UPDATE erased_revisions SET original = jsonb_set(original, '{audience}', _with_user_replaced(tenant_id, original->'audience', leaving, staying))
    WHERE original->'audience'->'users' ? leaving AND erasure IN (SELECT id FROM erasures WHERE tenant = tenant_id);
    UPDATE narrowings SET audience = _with_user_replaced(tenant_id, audience, leaving, staying)
    WHERE tenant = tenant_id AND audience IS NOT NULL AND audience->'users' ? leaving;
    IF outdated = '{}' THEN
        RETURN ids;
    END IF;
    UPDATE memories SET audience = _with_user_replaced(tenant_id, audience, leaving, staying) WHERE space = ANY (outdated);
    UPDATE memories m SET line = _line(m) WHERE space = ANY (outdated) AND line IS NOT NULL;
    FOR s IN SELECT * FROM spaces WHERE id = ANY (outdated) AND id IN (
        SELECT unnest(source_spaces) FROM memories WHERE tenant = tenant_id AND source_spaces <> '{}')
    LOOP
        s.admits := ARRAY(
            SELECT DISTINCT label COLLATE "C" FROM unnest(array_replace(s.admits, 'user:' || leaving, 'user:' || staying)) label
            WHERE label IS NOT NULL ORDER BY 1);
        replacements := replacements || jsonb_build_object(s.id, _space(s));
    END LOOP;
    WITH changed AS (
        UPDATE memories SET source_spaces = ARRAY(SELECT DISTINCT coalesce((replacements->>old::text)::bigint, old) FROM unnest(source_spaces) old)
        WHERE tenant = tenant_id AND source_spaces <> '{}' AND source_spaces && outdated RETURNING id)
    SELECT array_agg(DISTINCT id) || ids INTO answers FROM changed;
    PERFORM _resettle(tenant_id, answers[at:at + 499]) FROM generate_series(1, cardinality(answers), 500) at;
    DELETE FROM spaces WHERE id = ANY (outdated);
    RETURN ids;
END $$;

-- Gives `staying` the chats of `leaving`, and each period that either was present for.
CREATE OR REPLACE FUNCTION _merge_presence(tenant_id text, leaving text, staying text) RETURNS void LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO participants AS p SELECT tenant, chat_id, staying, presence FROM participants WHERE tenant = tenant_id AND user_id = leaving
    ON CONFLICT (tenant, chat_id, user_id) DO UPDATE SET presence = p.presence + excluded.presence;
    INSERT INTO former_participants AS f SELECT tenant, chat_id, staying, presence FROM former_participants WHERE tenant = tenant_id AND user_id = leaving
    ON CONFLICT (tenant, chat_id, user_id) DO UPDATE SET presence = f.presence + excluded.presence;
    UPDATE participants p SET presence = p.presence + f.presence FROM former_participants f
    WHERE (p.tenant, p.user_id) = (tenant_id, staying) AND (f.tenant, f.chat_id, f.user_id) = (p.tenant, p.chat_id, p.user_id);
    DELETE FROM former_participants f USING participants p
    WHERE (p.tenant, p.user_id) = (tenant_id, staying) AND (f.tenant, f.chat_id, f.user_id) = (p.tenant, p.chat_id, p.user_id);
END;

-- Merges `leaving` into `staying`, who keeps their role, clearances and contexts. `gains` counts, for each of the two,
-- the memories that they could not read before.
CREATE OR REPLACE FUNCTION _merge_users(tenant_id text, leaving text, staying text, OUT moved uuid[], OUT gains jsonb)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    of_leaving bigint[] := ARRAY(SELECT _entries_in(_spaces_readable_by(tenant_id, leaving)));
    of_staying bigint[] := ARRAY(SELECT _entries_in(_spaces_readable_by(tenant_id, staying)));
    ids uuid[];
    shared uuid[];
BEGIN
    PERFORM _fail('Conflict', 'The erasure %s of one of these users is still open, and after a merge it would erase the other too. Finish, reject or restore it first.', id::text)
    FROM erasures WHERE tenant = tenant_id AND subject_kind = 'user' AND subject IN (leaving, staying)
      AND status NOT IN ('rejected', 'restored', 'purged');
    WITH changed AS (UPDATE memories SET user_id = staying WHERE user_id = leaving AND tenant = tenant_id RETURNING id)
    SELECT coalesce(array_agg(DISTINCT id), '{}') INTO ids FROM changed;
    INSERT INTO members SELECT tenant, project_id, staying FROM members WHERE tenant = tenant_id AND user_id = leaving
    ON CONFLICT DO NOTHING;
    INSERT INTO group_members SELECT tenant, group_id, staying FROM group_members WHERE tenant = tenant_id AND user_id = leaving
    ON CONFLICT DO NOTHING;
    PERFORM _merge_presence(tenant_id, leaving, staying);
    INSERT INTO bot_sightings AS s SELECT tenant, chat_id, staying, turn, joined, is_placed FROM bot_sightings
    WHERE tenant = tenant_id AND user_id = leaving
    ON CONFLICT (tenant, chat_id, user_id) DO UPDATE
    SET turn = greatest(s.turn, excluded.turn), joined = greatest(s.joined, excluded.joined), is_placed = s.is_placed OR excluded.is_placed;
    UPDATE events SET user_id = staying WHERE (space, at, number) IN (SELECT space, at, number FROM _events_of(tenant_id) WHERE user_id = leaving);
    UPDATE branches SET user_id = staying WHERE tenant = tenant_id AND user_id = leaving;
    UPDATE revisers SET user_id = staying WHERE tenant = tenant_id AND user_id = leaving;
    UPDATE links SET user_id = staying WHERE tenant = tenant_id AND user_id = leaving;
    UPDATE followed_requests SET user_id = staying WHERE tenant = tenant_id AND user_id = leaving;
    UPDATE aliases SET user_id = staying WHERE tenant = tenant_id AND user_id = leaving;
    UPDATE holds SET subject = staying WHERE (tenant, subject_kind, subject) = (tenant_id, 'user', leaving);
    UPDATE erasures SET subject = staying WHERE (tenant, subject_kind, subject) = (tenant_id, 'user', leaving);
    DELETE FROM exports WHERE tenant = tenant_id AND subject_kind = 'user' AND subject IN (leaving, staying);
    UPDATE keys SET user_id = staying WHERE tenant = tenant_id AND user_id = leaving;
    UPDATE pseudonyms SET id = staying, is_current = false WHERE tenant = tenant_id AND kind = 'user' AND id = leaving;
    UPDATE users s SET goal = coalesce(s.goal, l.goal), timezone = coalesce(s.timezone, l.timezone)
    FROM users l WHERE (s.tenant, s.id, l.tenant, l.id) = (tenant_id, staying, tenant_id, leaving);
    PERFORM _merge_ratings(tenant_id, leaving, staying);
    DELETE FROM users WHERE tenant = tenant_id AND id = leaving;
    INSERT INTO aliases VALUES (tenant_id, leaving, staying);
    shared := _replace_in_audiences(tenant_id, leaving, staying);
    PERFORM _refresh_after_move(tenant_id, ids || shared);
    PERFORM _settle_hold(h) FROM holds h WHERE (tenant, subject_kind, subject) = (tenant_id, 'user', staying);
    DELETE FROM spaces WHERE tenant = tenant_id AND holder = 'user:' || leaving;

    moved := ids;
    SELECT jsonb_build_object(
        leaving, count(*) FILTER (WHERE entry NOT IN (SELECT unnest(of_leaving))),
        staying, count(*) FILTER (WHERE entry NOT IN (SELECT unnest(of_staying))))
    INTO gains FROM _entries_in(_spaces_readable_by(tenant_id, staying)) entry;
END $$;

-- Moves these memories (all, if `only_ids` is null) to another project. Their visibility stays. `gains` counts, for
-- each member of the destination, the memories that they could not read before.
CREATE OR REPLACE FUNCTION _move_memories(tenant_id text, origin text, destination text, only_ids uuid[], OUT moved uuid[], OUT gains jsonb)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    before jsonb := (
        SELECT jsonb_object_agg(user_id, _spaces_readable_by(tenant_id, user_id)::text) FROM members
        WHERE tenant = tenant_id AND project_id = destination);
    ids uuid[] := ARRAY(
        SELECT DISTINCT id FROM memories
        WHERE space IN (SELECT id FROM spaces WHERE tenant = tenant_id AND project_id = origin)
          AND (only_ids IS NULL OR id IN (SELECT unnest(only_ids))));
    affected uuid[] := _with_descendants(tenant_id, ids);
    old_entries bigint[];
    old_spaces bigint[];
BEGIN
    PERFORM _fail('NotFound', 'The project %L has no memory %L. Check the id.', origin, missing::text)
    FROM unnest(only_ids) missing WHERE missing NOT IN (SELECT unnest(ids));
    PERFORM _fail('Conflict', 'The project %L has the branch %L, which depends on its memories. Merge or drop that first.', origin, name)
    FROM branches WHERE tenant = tenant_id AND project_id = origin;
    PERFORM _fail('Conflict', 'The legal hold %s is on the project %L, and its memories would leave it. Release the hold first.', id::text, origin)
    FROM holds WHERE (tenant, subject_kind, subject) = (tenant_id, 'project', origin);
    SELECT array_agg(entry), array_agg(space) INTO old_entries, old_spaces FROM memories
    WHERE id IN (SELECT unnest(affected)) AND tenant = tenant_id AND replaced_at IS NULL AND hidden_from > _now();
    UPDATE memories SET project_id = destination WHERE id = ANY (ids) AND tenant = tenant_id AND project_id = origin;
    PERFORM _refresh_after_move(tenant_id, ids);

    moved := ids;
    WITH shifts AS MATERIALIZED (
        SELECT old.space AS old_space, m.space AS new_space, count(*) FROM unnest(old_entries, old_spaces) old (entry, space)
        JOIN memories m USING (entry) GROUP BY 1, 2
    ), people AS MATERIALIZED (
        SELECT key AS person, value::bigint[] AS earlier, _spaces_readable_by(tenant_id, key) AS later FROM jsonb_each_text(before)
    )
    SELECT coalesce(jsonb_object_agg(person, (
        SELECT coalesce(sum(count), 0) FROM shifts WHERE new_space = ANY (later) AND old_space <> ALL (earlier))), '{}')
    INTO gains FROM people;
END $$;

CREATE OR REPLACE FUNCTION _drop_tenant(tenant_id text) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    tenant_spaces bigint[];
    name text;
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => true);
    tenant_spaces := _indexed_spaces(tenant_id);
    PERFORM _drop_model(id) FROM models WHERE tenant = tenant_id;
    FOREACH name IN ARRAY '{postings,entries,tallies,events,memories}'::text[] LOOP
        EXECUTE format('DELETE FROM %I WHERE space = ANY ($1)', name) USING tenant_spaces;
    END LOOP;
    FOREACH name IN ARRAY '{spaces,templates,pins,prices,unextracted,usage,session_ttls,links,reviews,job_runs,tenant_settings,rate_windows,idempotency_keys,replay_marks,access_log,compliance_log,compliance_heads,pseudonyms,keys,tags,chats,groups,projects,agents,users}'::text[] LOOP
        EXECUTE format('DELETE FROM %I WHERE tenant = $1', name) USING tenant_id;
    END LOOP;
END $$;

-- Branches: alternative plans in a project. A branch's memories are in spaces of their own. If it supersedes or forgets
-- one of the project's memories, that memory gets an ending which only the branch sees.
--
-- Most of these functions run as the owner, after `_enter` has checked the scope.

CREATE OR REPLACE FUNCTION _enter_project(scope jsonb) RETURNS _actor LANGUAGE plpgsql AS $$
DECLARE
    a _actor;
BEGIN
    PERFORM _enter(scope);
    a := _current_actor();
    IF a.project_id IS NULL THEN
        PERFORM _fail('InvalidInput', 'A branch belongs to a project. Name the project in the scope.');
    ELSIF a.chat_id IS NOT NULL THEN
        -- A chat's participants need not be members of its project, so check the membership without the chat.
        PERFORM _enter(scope - 'chat' || jsonb_build_object('project', a.project_id));
        PERFORM _enter(scope);
    END IF;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION _create_branch(scope jsonb, branch_name text) RETURNS branches
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _enter_project(scope);
    created branches;
BEGIN
    IF a.branch IS NOT NULL THEN
        PERFORM _fail('InvalidInput', 'A branch forks from its project, not from another branch. Use a scope with none.');
    END IF;
    -- A write that is under way would otherwise turn up in the branch later.
    PERFORM _lock_tenant(a.tenant, alone => true);
    INSERT INTO branches VALUES (a.tenant, a.project_id, branch_name, a.user_id, _now())
    ON CONFLICT DO NOTHING RETURNING * INTO created;
    IF NOT FOUND THEN
        PERFORM _fail('Conflict', 'The project %L has a branch %L already. Choose another name.', a.project_id, branch_name);
    END IF;
    RETURN created;
END $$;

CREATE OR REPLACE FUNCTION _branches(scope jsonb) RETURNS SETOF branches LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _enter_project(scope);
    people text[] := ARRAY(
        SELECT user_id FROM participants WHERE tenant = a.tenant AND chat_id = a.chat_id UNION SELECT a.user_id WHERE a.user_id IS NOT NULL);
    strangers boolean := EXISTS (SELECT FROM chats c WHERE tenant = a.tenant AND id = a.chat_id AND c.strangers);
    -- Those present who are not the project's staff.
    outsiders text[] := ARRAY(
        SELECT id FROM users u WHERE tenant = a.tenant AND id = ANY (people) AND role <> 'admin' AND (role = 'client' OR NOT EXISTS (
            SELECT FROM members WHERE tenant = a.tenant AND project_id = a.project_id AND user_id = u.id)));
    b branches;
BEGIN
    -- A branch's name can be confidential. If the room has anyone besides staff and the branch's creator, it is
    -- listed only if the room may read something in it.
    FOR b IN SELECT * FROM branches WHERE tenant = a.tenant AND project_id = a.project_id ORDER BY forked_at LOOP
        IF NOT strangers AND outsiders <@ ARRAY[b.user_id] THEN
            RETURN NEXT b;
        ELSIF _has_branch_memory(_enter(scope || jsonb_build_object('branch', b.name, 'for_listing', true)), CASE WHEN a.is_alone THEN a.user_id END) THEN
            RETURN NEXT b;
        END IF;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION _project_rows(a _actor) RETURNS SETOF memories LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM memories WHERE space = ANY (ARRAY(SELECT id FROM spaces WHERE tenant = a.tenant AND project_id = a.project_id));
END;

-- The id of the memory that replaces this version in the branch. It follows the chain of successors to its end.
CREATE OR REPLACE FUNCTION _last_successor(m memories, f _filter) RETURNS uuid LANGUAGE plpgsql STABLE AS $$
DECLARE
    heir uuid := (SELECT successor FROM unnest(m.endings) e WHERE e.branch = f.branch ORDER BY ends_at LIMIT 1);
    passed uuid[] := '{}';
    ending _ending;
BEGIN
    WHILE heir <> ALL (passed) AND heir IS NOT NULL LOOP
        passed := passed || heir;
        ending := (SELECT _ending_in(own, f) FROM memories own WHERE (id = heir OR forked_from = heir) AND tenant = m.tenant AND branch = f.branch
                   ORDER BY valid_from DESC, recorded_at DESC LIMIT 1);
        heir := CASE WHEN ending.ends_at <= _now() THEN ending.successor ELSE heir END;
    END LOOP;
    RETURN heir;
END $$;

-- A memory that the branch added, changed or forgot. `own` is its version in the branch, `base` the version at the
-- fork, and `main` the project's present one. `conflict` means that both sides changed it.
CREATE TYPE _difference AS (memory_id uuid, own bigint, base bigint, main bigint, conflict boolean);

CREATE OR REPLACE FUNCTION _differences(f _filter) RETURNS SETOF _difference
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _current_actor();
    touched memories[] := ARRAY(
        SELECT m FROM _project_rows(a) m
        WHERE branch IS NULL AND hidden_from > _now() AND EXISTS (SELECT FROM unnest(endings) e WHERE e.branch = a.branch));
    unit record;
    own memories;
    base memories;
    main memories;
BEGIN
    FOR unit IN
        (SELECT DISTINCT ON (m.id) coalesce(forked_from, id) AS id, m AS own FROM _project_rows(a) m
         WHERE branch = a.branch AND hidden_from > _now() AND _is_known(m, f)
           AND ((_ending_in(m, f)).ends_at <= greatest(valid_from, _now())) IS NOT TRUE
         ORDER BY m.id, (stated_until <= _now()) IS TRUE, valid_from)
        UNION ALL
        SELECT DISTINCT ON (id) id, NULL FROM unnest(touched) m WHERE (_ending_in(m, f)).ends_at = '-infinity'
    LOOP
        own := unit.own;
        SELECT * INTO base FROM unnest(touched) m
        WHERE recorded_at <= a.forked_at
          AND (id = unit.id OR line = own.line AND key = own.key OR _last_successor(m, f) = unit.id)
        ORDER BY valid_from DESC, recorded_at DESC LIMIT 1;
        SELECT * INTO main FROM memories m
        WHERE entry = ANY (ARRAY(
                SELECT entry FROM memories WHERE id IN (base.id, (_ending_in(base, NULL)).successor)
                UNION SELECT entry FROM memories WHERE line = own.line AND key = own.key AND _restricted_tags(space) = _restricted_tags(own.space)))
          AND branch IS NULL AND tenant = a.tenant AND hidden_from > _now()
        -- A change since the fork counts even if it was backdated: it may have narrowed the memory.
        ORDER BY recorded_at > a.forked_at DESC, _is_in_force(m, NULL) DESC, recorded_at DESC LIMIT 1;
        RETURN NEXT (unit.id, own.entry, base.entry, main.entry, coalesce(main.recorded_at > a.forked_at, false)
            AND (main.text, main.metadata, main.status, main.visibility, main.audience, main.tags, main.pinned)
                IS DISTINCT FROM (own.text, own.metadata, own.status, own.visibility, own.audience, own.tags, own.pinned))::_difference;
    END LOOP;
END $$;

-- The differences that the room may read. A side that it may not read is left out.
CREATE OR REPLACE FUNCTION _compare_branch(scope jsonb) RETURNS TABLE (memory_id uuid, conflict boolean, side text, memory _memory_result)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
BEGIN
    PERFORM _enter(scope);
    f := _parse_filter('{}');
    RETURN QUERY
    SELECT d.memory_id, d.conflict AND EXISTS (SELECT FROM memories WHERE entry = d.main), sides.name,
           _to_result(stored.m, CASE WHEN sides.name = 'branch' THEN f END)
    FROM _differences(f) d, LATERAL (VALUES ('branch', d.own), ('base', d.base), ('main', d.main)) sides (name, entry),
    LATERAL (SELECT m FROM memories m WHERE m.entry = sides.entry OFFSET 0) stored
    WHERE EXISTS (SELECT FROM memories WHERE entry = coalesce(d.own, d.base))
    ORDER BY coalesce(d.own, d.base);
END $$;
CALL _set_scope_owner('_compare_branch');

-- Enters the scope, and fails unless it may merge or drop its branch.
CREATE OR REPLACE FUNCTION _enter_to_close(scope jsonb) RETURNS _actor LANGUAGE plpgsql AS $$
DECLARE
    a _actor;
BEGIN
    PERFORM _lock_tenant(scope->>'tenant', alone => true);
    a := _enter_project(scope);
    IF a.only_agent IS NOT NULL OR a.role = 'client' AND (
        NOT EXISTS (SELECT FROM branches WHERE (tenant, project_id, name, user_id) = (a.tenant, a.project_id, a.branch, a.user_id))
        OR EXISTS (SELECT FROM events WHERE branch = a.branch AND user_id IS DISTINCT FROM a.user_id
                   AND space = ANY (ARRAY(SELECT id FROM spaces WHERE tenant = a.tenant AND project_id = a.project_id)))) THEN
        PERFORM _fail('Forbidden', 'Only staff may merge or drop a branch, or a client who created it and is its only contributor. A credential that is bound to an agent cannot.');
    END IF;
    RETURN a;
END $$;

-- Deletes a branch: forgets the memories that are still in it, and removes its endings from the project's memories.
CREATE OR REPLACE FUNCTION _close_branch(a _actor) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    own uuid[] := ARRAY(SELECT DISTINCT id FROM _project_rows(a) WHERE branch = a.branch);
BEGIN
    -- Give them a random branch name, so that a new branch with this name starts empty.
    UPDATE memories SET forgotten_at = coalesce(forgotten_at, _now()), branch = gen_random_uuid() WHERE id = ANY (own) AND tenant = a.tenant;
    PERFORM _resettle(a.tenant, own);
    PERFORM _set_endings(m, ARRAY(SELECT e FROM unnest(endings) e WHERE e.branch IS DISTINCT FROM a.branch))
    FROM _project_rows(a) m WHERE branch IS NULL AND EXISTS (SELECT FROM unnest(endings) e WHERE e.branch = a.branch);
    DELETE FROM events WHERE branch = a.branch
      AND space = ANY (ARRAY(SELECT id FROM spaces WHERE tenant = a.tenant AND project_id = a.project_id));
    DELETE FROM links WHERE (tenant, project_id, branch) = (a.tenant, a.project_id, a.branch);
    DELETE FROM branches WHERE (tenant, project_id, name) = (a.tenant, a.project_id, a.branch);
END $$;

CREATE OR REPLACE FUNCTION _drop_branch(scope jsonb) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _close_branch(_enter_to_close(scope));
END $$;

-- Moves a memory from the branch into the project: its present version, and any that begin later. With `apart`, it
-- becomes a separate note and not a new version of the project's.
CREATE OR REPLACE FUNCTION _merge_memory(d _difference, apart boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    own memories := (SELECT m FROM memories m WHERE entry = d.own);
    target uuid := CASE WHEN apart THEN own.id ELSE coalesce(own.forked_from, own.id) END;
    landing memories[] := ARRAY(
        SELECT m FROM memories m
        WHERE id = own.id AND tenant = own.tenant AND (entry = own.entry OR valid_from > own.valid_from AND valid_until IS DISTINCT FROM valid_from)
        ORDER BY valid_from);
    -- The branch's latest version determines the audience.
    last memories := (SELECT m FROM memories m WHERE id = own.id AND tenant = own.tenant AND replaced_at IS NULL);
    m memories;
    latest memories;
    moment timestamptz;
BEGIN
    -- Its other versions in the branch are dropped, as in a squash merge.
    PERFORM _purge_versions(own.tenant, ARRAY(SELECT entry FROM memories WHERE id = own.id AND tenant = own.tenant EXCEPT SELECT entry FROM unnest(landing)));
    UPDATE memories SET version = -version, replaced_at = _now() WHERE id = own.id AND tenant = own.tenant;
    FOREACH m IN ARRAY landing LOOP
        SELECT * INTO latest FROM memories WHERE id = target AND tenant = own.tenant AND replaced_at IS NULL;
        UPDATE memories SET replaced_at = _now() WHERE entry = latest.entry;
        DELETE FROM events WHERE entry = m.entry;
        IF _is_wider(m, last) THEN
            m.visibility := last.visibility;
            m.audience := last.audience;
            m.period := last.period;
            m.tags := last.tags;
        END IF;
        IF apart THEN
            m.key := NULL;
            -- Derive the copy from the original, whose audience the project may have narrowed since the fork.
            m.derived_from := array_remove(m.derived_from || m.forked_from, NULL);
        END IF;
        m.id := target;
        m.forked_from := NULL;
        m.branch := NULL;
        m.line := _line(m);
        moment := _next_recorded_at(m, NULL);
        -- A date that its writer gave is kept. Otherwise it becomes true for the project now.
        IF m.kind = 'note' AND (m.valid_from = m.recorded_at OR d.conflict) AND (m.stated_until <= moment) IS NOT TRUE THEN
            m.valid_from := greatest(m.valid_from, moment);
        END IF;
        UPDATE memories SET (id, version, key, line, fingerprint, valid_from, valid_until, recorded_at, visibility, audience, period, tags, derived_from) =
                (m.id, coalesce(latest.version, 0) + 1, m.key, m.line, _fingerprint(m), m.valid_from, m.stated_until, moment,
                 m.visibility, m.audience, m.period, m.tags, m.derived_from),
            branch = NULL, forked_from = NULL, endings = NULL, replaced_at = NULL
        WHERE entry = m.entry;
        PERFORM _record_event(CASE WHEN latest.id IS NULL THEN 'created' ELSE 'modified' END, m, latest.entry, moment);
        PERFORM _insert_in_timeline(m.entry, NULL, moment);
    END LOOP;
    PERFORM _resettle(own.tenant, target || _derived_from(own.tenant, ARRAY[target]));
END $$;

-- Merges the scope's branch into its project. `keep` maps each conflict's id to the side that wins: 'branch' or 'main'.
-- While a conflict that the scope can read has no choice, it returns false and changes nothing. For a conflict that the
-- scope cannot read, both sides are kept and flagged for review.
CREATE OR REPLACE FUNCTION _merge_branch(scope jsonb, keep jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _enter_to_close(scope);
    f _filter := _parse_filter('{}');
    differences _difference[] := ARRAY(SELECT d FROM _differences(f) d ORDER BY own);
    seen uuid[] := ARRAY(SELECT DISTINCT memory_id FROM _compare_branch(scope) WHERE conflict);
    d _difference;
    -- Computed first, since merging drops the intermediate versions that link each memory to its successor.
    heirs jsonb := (SELECT jsonb_object_agg(entry, _last_successor(m, f)) FROM _project_rows(a) m WHERE branch IS NULL AND endings IS NOT NULL);
    base memories;
    own memories;
BEGIN
    PERFORM _fail('InvalidInput', 'keep names %L, which is in no conflict. Compare the branch again.', named)
    FROM jsonb_object_keys(keep) named WHERE named::uuid <> ALL (seen);
    IF EXISTS (SELECT FROM unnest(seen) id WHERE NOT keep ? id::text) THEN
        RETURN false;
    END IF;
    PERFORM _enter(scope - 'branch');
    FOREACH d IN ARRAY differences LOOP
        SELECT * INTO base FROM memories WHERE entry = d.base;
        IF keep->>d.memory_id::text = 'main' OR d.conflict AND d.own IS NULL AND d.memory_id <> ALL (seen) THEN
            CONTINUE;
        ELSIF d.own IS NULL THEN
            UPDATE memories SET forgotten_at = _now() WHERE id = d.memory_id AND tenant = a.tenant AND replaced_at IS NULL;
            PERFORM _resettle(a.tenant, ARRAY[d.memory_id]);
            PERFORM _record_event('forgotten', m, NULL, _now()) FROM memories m WHERE id = d.memory_id AND tenant = a.tenant AND replaced_at IS NULL;
        ELSIF d.conflict AND d.memory_id <> ALL (seen) THEN
            PERFORM _merge_memory(d, apart => true);
            PERFORM _open_review(a.tenant, 'contradiction', ARRAY[d.main, d.own]);
            PERFORM _enter(scope - 'branch');
        ELSE
            PERFORM _merge_memory(d, apart => false);
            SELECT * INTO own FROM memories WHERE entry = d.own;
            -- End the memories that it superseded in the branch, and whatever has replaced those in the project.
            PERFORM _end(m, own, NULL, own.recorded_at) FROM _project_rows(a) m
            WHERE base.id IS NOT NULL AND branch IS NULL AND id <> own.id AND (key = own.key) IS NOT TRUE
              AND (entry = d.main OR heirs->>entry::text = d.memory_id::text);
        END IF;
    END LOOP;
    INSERT INTO links SELECT tenant, source, name, target, url, read_at, NULL, NULL, created_at, user_id FROM links
    WHERE (tenant, project_id, branch) = (a.tenant, a.project_id, a.branch) ON CONFLICT DO NOTHING;
    PERFORM _close_branch(a);
    RETURN true;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _differences');

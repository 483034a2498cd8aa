-- The access rule, which is stated only here. Row-level security policies enforce it.
--
-- A space groups the memories that have the same audience. A scope's room is everyone who will see the result: its
-- user, or all participants of its chat. `_enter` computes the spaces that the whole room may read, and stores them in
-- a transaction-local setting for the policies.

CREATE TYPE _actor AS (
    tenant text, user_id text, agent_id text, project_id text, chat_id text,
    role text, clearances text[],
    only_agent text, only_project text,  -- what the credential is bound to
    branch text, forked_at timestamptz, is_alone boolean,
    timezone text  -- the chat's, or else the user's
);

-- The actor and the readable spaces that `_enter` stored. Before `_enter` both are null, so the policies admit no row.
CREATE OR REPLACE FUNCTION _current_actor() RETURNS _actor LANGUAGE sql STABLE
RETURN nullif(current_setting('reticent.actor', true), '')::_actor;

CREATE OR REPLACE FUNCTION _readable() RETURNS bigint[] LANGUAGE sql STABLE
RETURN nullif(current_setting('reticent.readable', true), '')::bigint[];

-- The memories that this call has been cleared to change, set by `_hold`. They may be outside the readable spaces:
-- users can forget their own memories after losing access to them.
CREATE OR REPLACE FUNCTION _changeable_ids() RETURNS uuid[] LANGUAGE sql STABLE
RETURN nullif(current_setting('reticent.held', true), '')::uuid[];

-- The actor of a scope. A credential's bindings fill in the user, agent and project, and the scope may name no others.
CREATE OR REPLACE FUNCTION _actor_of(scope jsonb) RETURNS _actor LANGUAGE plpgsql STABLE AS $$
DECLARE
    bound jsonb := scope->'bound';
    a _actor := (scope->>'tenant', _user_named(scope->>'tenant', scope->>'user'), scope->>'agent', scope->>'project',
                 scope->>'chat', 'employee', '{}', bound->>'agent', bound->>'project', scope->>'branch', NULL, NULL, NULL)::_actor;
    only_user text;
BEGIN
    IF coalesce(bound, '{}') = '{}' THEN
        RETURN a;
    END IF;
    only_user := _user_named(a.tenant, bound->>'user');
    IF a.user_id <> only_user OR a.agent_id <> a.only_agent OR a.project_id <> a.only_project
       OR a.only_project IS NOT NULL AND jsonb_typeof(scope->'projects') = 'array'
          AND NOT scope->'projects' <@ jsonb_build_array(a.only_project) THEN
        PERFORM _fail('Forbidden', 'This credential is bound to the %1$s %2$L, and may name no other. Leave the %1$s out.', part, bound->>part)
        FROM (SELECT CASE WHEN a.user_id <> only_user THEN 'user' WHEN a.agent_id <> a.only_agent THEN 'agent' ELSE 'project' END) wrong (part);
    END IF;
    a.user_id := coalesce(only_user, a.user_id);
    a.agent_id := coalesce(a.only_agent, a.agent_id);
    a.project_id := coalesce(a.only_project, a.project_id);
    RETURN a;
END $$;

-- Whether these spaces hold a memory of a branch. The person's own forgotten memories count, so that they can still
-- reach the branch to restore them.
CREATE OR REPLACE FUNCTION _has_branch_memory(readable bigint[], person text) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM memories WHERE space = ANY (ARRAY(SELECT id FROM spaces WHERE id = ANY (readable) AND branch IS NOT NULL))
      AND (hidden_from > _now() OR user_id = person));

-- Those of the projects that each of the people is a member of. Admins are members of all.
CREATE OR REPLACE FUNCTION _common_projects(tenant_id text, among text[], people text[]) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT named FROM unnest(among) named WHERE NOT EXISTS (
        SELECT FROM unnest(people) person
        WHERE NOT EXISTS (SELECT FROM members WHERE tenant = tenant_id AND project_id = named AND user_id = person)
          AND NOT EXISTS (SELECT FROM users WHERE tenant = tenant_id AND id = person AND role = 'admin')));
END $$;

-- A chat, the periods of it that the room may read, and its project if the chat was asked for and the room is in that.
CREATE TYPE _open_chat AS (id text, periods tstzmultirange, project_id text);

-- The restricted tags that may not be shown in this area.
CREATE OR REPLACE FUNCTION _tags_outside(tenant_id text, area text) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT _tag_key(id) FROM tags WHERE tenant = tenant_id AND areas IS NOT NULL AND NOT areas @> ARRAY[area]);
END $$;

-- Whether a space that is held for the room also suits its projects, clearances, area, agent and branch.
CREATE OR REPLACE FUNCTION _suits_room(s spaces, a _actor, open_projects text[], chat_project text, cleared text[], tags_outside text[])
RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (s.project_id IS NULL OR s.project_id = ANY (open_projects) OR s.chat_id = a.chat_id OR s.project_id = chat_project)
    -- A chat that moved to another project still holds memories of the old one. Bound credentials skip those.
    AND (s.project_id <> a.only_project) IS NOT TRUE
    AND (s.visibility = 'private' OR s.restricted_tags <@ cleared)
    AND (s.restricted_tags = '{}' OR NOT s.restricted_tags && tags_outside)
    AND (s.agent_id IS NULL OR a.agent_id IS NULL OR s.agent_id = a.agent_id)
    AND (s.branch IS NULL OR (s.branch, s.project_id) = (a.branch, a.project_id));

-- The chats, other than the scope's own, that all of the people are in: every one for a user who is alone, and else
-- those that the scope asks for.
CREATE OR REPLACE FUNCTION _common_chats(scope jsonb, a _actor, people text[]) RETURNS _open_chat[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (c.id, CASE WHEN c.history = 'shared' THEN '{(,)}' ELSE common.periods END,
                CASE WHEN is_asked_for AND c.project_id IS NOT NULL THEN (_common_projects(a.tenant, ARRAY[c.project_id], people))[1] END)::_open_chat
        FROM (SELECT chat_id, range_intersect_agg(presence) AS periods FROM participants
              WHERE tenant = a.tenant AND user_id = ANY (people) GROUP BY chat_id HAVING count(*) = cardinality(people)) common,
            LATERAL (SELECT id, history, project_id FROM chats WHERE tenant = a.tenant AND id = common.chat_id OFFSET 0) c,
            LATERAL (SELECT scope->'chats' ?| ARRAY[c.id, CASE WHEN scope->'chats' = '"*"' THEN '*' END]
                        AND (a.only_project IS NULL OR c.project_id = a.only_project)) asked (is_asked_for)
        WHERE c.id IS DISTINCT FROM a.chat_id AND (a.is_alone OR is_asked_for)
          -- A bot can miss the event of a user leaving, so it lists the chats that its platform has just confirmed.
          AND (NOT scope ? 'confirmed_chats' OR c.id IN (SELECT jsonb_array_elements_text(scope->'confirmed_chats'))));
END $$;

-- The shared spaces whose audience admits each of the people. Without people, the caller is a service and reads as staff.
CREATE OR REPLACE FUNCTION _common_audiences(tenant_id text, people text[], all_are_staff boolean) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_bitmapscan = on SET jit = off AS $$
BEGIN
    RETURN ARRAY(
        WITH readers AS MATERIALIZED (
            SELECT role <> 'client' AS is_staff, ('user:' || id) || ARRAY(
                SELECT 'group:' || group_id FROM group_members WHERE tenant = tenant_id AND user_id = u.id) AS labels
            FROM users u WHERE tenant = tenant_id AND id = ANY (people)
        )
        SELECT id FROM spaces WHERE all_are_staff AND tenant = tenant_id AND 'staff' = ANY (admits)
        UNION ALL
        -- Any other must name one particular reader, which the index can find: a client, if there is one.
        SELECT id FROM (
            SELECT id, tenant, admits FROM spaces
            WHERE admits IS NOT NULL AND (admits || ('tenant:' || tenant)) @> ARRAY['tenant:' || tenant_id]
              AND (admits || ('tenant:' || tenant)) && (SELECT labels FROM readers ORDER BY is_staff LIMIT 1) OFFSET 0) named
        WHERE tenant = tenant_id AND NOT (all_are_staff AND 'staff' = ANY (admits)) AND (cardinality(people) = 1 OR NOT EXISTS (
            SELECT FROM readers WHERE NOT (labels && admits OR is_staff AND 'staff' = ANY (admits)))));
END $$;

-- Returns the spaces that everyone in the scope's room may read, and stores them for the rest of the transaction. A
-- preview's `listeners` are treated as if they had just joined, but can only remove spaces from the result.
CREATE OR REPLACE FUNCTION _enter(scope jsonb) RETURNS bigint[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _actor_of(scope);
    area text := scope->>'area';
    -- Users may forget and export their own memories even outside their contexts, or with the agent's memory off.
    for_owner boolean := scope ? 'for_owner';
    allowed_contexts text[];
    chat chats;
    people text[] := '{}';  -- the known users in the room
    strangers boolean;
    listeners jsonb := scope->'listeners';
    without_listeners bigint[];
    unknown text;
    branch_creator text;
    -- Whether the user is in a chat, and the tenant has an audience. They spare most calls two functions.
    has_chats boolean;
    has_audiences boolean;
    -- Each of these is true of the room as a whole:
    alone boolean;
    is_outside_contexts boolean := false;
    staff boolean := true;
    cleared text[] := '{}';
    open_projects text[] := '{}';
    periods tstzmultirange;  -- those of the scope's chat
    open_chats _open_chat[];
    audiences bigint[];
    has_derived boolean;
    holders text[] := '{project:}';
    readable bigint[];
    stored text;
BEGIN
    IF a.user_id IS NOT NULL THEN
        people := ARRAY[a.user_id];
        SELECT role, clearances, contexts, timezone,
               EXISTS (SELECT FROM participants WHERE tenant = a.tenant AND user_id = a.user_id),
               EXISTS (SELECT FROM spaces WHERE tenant = a.tenant AND holder = 'shared')
        INTO a.role, a.clearances, allowed_contexts, a.timezone, has_chats, has_audiences
        FROM users WHERE tenant = a.tenant AND id = a.user_id;
        IF NOT FOUND THEN
            a.role := 'client';
            a.clearances := '{}';
        ELSIF a.clearances <> '{}' THEN
            a.clearances := _tag_keys(a.clearances);
        END IF;
        staff := a.role <> 'client';
        cleared := a.clearances;
    ELSIF a.chat_id IS NULL AND (scope->'require_user')::boolean THEN
        PERFORM _fail('Forbidden', 'This store requires a user or a chat in every scope (the setting require_user). Name one.');
    END IF;

    IF a.chat_id IS NOT NULL THEN
        SELECT * INTO chat FROM chats WHERE tenant = a.tenant AND id = a.chat_id;
        IF a.only_project IS NOT NULL AND chat.project_id IS DISTINCT FROM a.only_project THEN
            PERFORM _fail('Forbidden', 'This credential is bound to the project %L, which has no chat %L. Name one of its chats.',
                a.only_project, a.chat_id);
        ELSIF NOT FOUND THEN
            PERFORM _fail('NotFound', 'There is no chat %L. Create the chat first.', a.chat_id);
        END IF;
        SELECT coalesce(array_agg(user_id), '{}'), coalesce(range_intersect_agg(presence), '{(,)}') INTO people, periods
        FROM participants WHERE tenant = a.tenant AND chat_id = a.chat_id;
        IF a.user_id IS NOT NULL AND a.user_id <> ALL (people) THEN
            PERFORM _fail('Forbidden', 'The user %L is not in the chat %L. Add them to the chat first.', a.user_id, a.chat_id);
        ELSIF people = '{}' AND NOT chat.strangers THEN
            PERFORM _fail('Forbidden', 'The chat %L has no participants. Add a participant first.', a.chat_id);
        ELSIF a.project_id IS NOT NULL AND a.project_id IS DISTINCT FROM chat.project_id THEN
            PERFORM _fail('InvalidInput', 'The chat %L is not in the project %L. Leave the project out: the chat determines it.',
                a.chat_id, a.project_id);
        END IF;
        a.project_id := chat.project_id;
        a.timezone := coalesce(chat.timezone, a.timezone);
        strangers := chat.strangers;
    END IF;
    IF listeners IS NOT NULL THEN
        without_listeners := _enter(scope - 'listeners');
        SELECT periods * coalesce(range_intersect_agg(coalesce(presence, '{}')), '{(,)}') INTO periods
        FROM jsonb_array_elements_text(listeners->'users') person
        LEFT JOIN former_participants ON (tenant, chat_id, user_id) = (a.tenant, a.chat_id, person)
        WHERE person <> ALL (people);
        people := ARRAY(SELECT unnest(people) UNION SELECT jsonb_array_elements_text(listeners->'users'));
        -- A listener who is not a user of the tenant counts as a stranger.
        strangers := strangers OR (listeners->'strangers')::boolean OR EXISTS (
            SELECT FROM unnest(people) person WHERE NOT EXISTS (SELECT FROM users WHERE tenant = a.tenant AND id = person));
    END IF;
    IF strangers THEN
        staff := false;
        cleared := '{}';
        periods := periods * chat.stranger_presence;
    ELSIF a.chat_id IS NOT NULL OR listeners IS NOT NULL THEN
        SELECT bool_and(role <> 'client'), _tag_keys(max(clearances)) INTO staff, cleared
        FROM users WHERE tenant = a.tenant AND id = ANY (people);
        IF cleared <> '{}' THEN
            cleared := ARRAY(SELECT tag FROM unnest(cleared) tag WHERE NOT EXISTS (
                SELECT FROM users WHERE tenant = a.tenant AND id = ANY (people) AND tag <> ALL (_tag_keys(clearances))));
        END IF;
    END IF;
    alone := a.user_id IS NOT NULL AND cardinality(people) = 1 AND strangers IS NOT TRUE;
    a.is_alone := alone;
    IF allowed_contexts IS NOT NULL THEN
        SELECT context INTO unknown
        FROM unnest(ARRAY[area, CASE WHEN NOT alone THEN 'group' WHEN a.chat_id IS NOT NULL OR area IS NULL THEN 'private' END]) context
        WHERE context IS NOT NULL AND context <> ALL (allowed_contexts) LIMIT 1;
        IF FOUND AND NOT for_owner THEN
            PERFORM _fail('Forbidden', 'The user %L is limited to some contexts, and %L is not one of them. Add it to the user''s contexts.',
                a.user_id, unknown);
        END IF;
        is_outside_contexts := FOUND;
    END IF;

    IF a.project_id IS NOT NULL OR scope->'projects' <> 'null' THEN
        IF jsonb_typeof(scope->'projects') = 'array' THEN
            open_projects := ARRAY(SELECT jsonb_array_elements_text(scope->'projects'));
        END IF;
        open_projects := array_remove(open_projects || a.project_id, NULL);
        -- Non-members get the same error as for an unknown project, so that they cannot probe for names.
        -- A chat's participants may name the chat's project.
        SELECT named INTO unknown FROM unnest(open_projects) named
        WHERE CASE WHEN a.user_id IS NULL OR a.role = 'admin' OR named = chat.project_id
            THEN NOT EXISTS (SELECT FROM projects WHERE tenant = a.tenant AND id = named)
            ELSE NOT EXISTS (SELECT FROM members WHERE tenant = a.tenant AND project_id = named AND user_id = a.user_id) END LIMIT 1;
        IF FOUND THEN
            PERFORM _fail('NotFound', 'There is no project %L, or the user is not a member of it. Create the project, or add the user to it.', unknown);
        END IF;
        IF scope->>'projects' = '*' AND a.only_project IS NULL THEN
            open_projects := ARRAY(SELECT id FROM projects WHERE tenant = a.tenant);
        END IF;
        IF strangers THEN
            open_projects := '{}';
        ELSIF open_projects <> '{}' THEN
            open_projects := _common_projects(a.tenant, open_projects, people);
            holders := holders || ARRAY(SELECT 'project:' || unnest(open_projects));
        END IF;
    END IF;
    IF alone THEN
        holders := holders || ('user:' || a.user_id);
    END IF;

    IF jsonb_typeof(scope->'chats') = 'array' THEN
        PERFORM CASE WHEN a.user_id IS NULL AND a.chat_id IS NULL
            THEN _fail('InvalidInput', 'A service is in no chat, so it cannot search %L. Name that chat, or one of its participants, in the scope.', named)
            ELSE _fail('NotFound', 'There is no chat %L, or the user is not in it. Create the chat, or add the user to it.', named) END
        FROM jsonb_array_elements_text(scope->'chats') named
        WHERE NOT EXISTS (
            SELECT FROM chats c WHERE tenant = a.tenant AND id = named AND (a.only_project IS NULL OR project_id = a.only_project) AND CASE
                WHEN a.user_id IS NULL THEN a.chat_id IS NOT NULL
                ELSE EXISTS (SELECT FROM participants WHERE (tenant, chat_id, user_id) = (a.tenant, c.id, a.user_id)) END);
    END IF;
    -- A stranger is in no other chat and in no audience.
    IF strangers IS NOT TRUE AND (has_chats OR has_audiences) IS NOT FALSE THEN
        IF has_chats IS NOT FALSE AND (alone OR scope ? 'chats') AND scope->'confirmed_chats' IS DISTINCT FROM '[]' AND people <> '{}' THEN
            open_chats := _common_chats(scope, a, people);
        END IF;
        IF has_audiences IS NULL THEN
            has_audiences := EXISTS (SELECT FROM spaces WHERE tenant = a.tenant AND holder = 'shared');
        END IF;
        IF has_audiences THEN
            audiences := _common_audiences(a.tenant, people, staff);
        END IF;
    END IF;
    IF a.chat_id IS NOT NULL THEN
        -- An import shows the room nothing, and restores what was said before its newcomers joined.
        IF scope ? 'for_import' THEN
            periods := coalesce((SELECT presence FROM participants WHERE (tenant, chat_id, user_id) = (a.tenant, a.chat_id, a.user_id)), '{(,)}');
        END IF;
        open_chats := open_chats || (a.chat_id, CASE WHEN chat.history = 'shared' THEN '{(,)}' ELSE periods END, NULL)::_open_chat;
    END IF;

    IF a.branch IS NOT NULL THEN
        SELECT forked_at, user_id INTO a.forked_at, branch_creator FROM branches WHERE tenant = a.tenant AND project_id = a.project_id AND name = a.branch;
        IF a.project_id IS NULL THEN
            PERFORM _fail('InvalidInput', 'A branch belongs to a project. Name the project in the scope.');
        END IF;
    END IF;
    IF a.agent_id IS NOT NULL THEN
        PERFORM _fail('MemoryOff', 'The agent %L has its memory off, so nothing is stored or recalled. Switch the agent''s memory on first.', id)
        FROM agents WHERE tenant = a.tenant AND id = a.agent_id AND NOT memory AND NOT for_owner AND NOT scope ? 'for_profile';
    END IF;

    -- Starting a query costs more than running it here, so what few scopes need has queries of its own.
    SELECT array_agg(id), bool_or(requires <> '{}') INTO readable, has_derived FROM spaces s
    WHERE tenant = a.tenant AND holder = ANY (holders) AND (visibility <> 'team' OR staff)
      AND _suits_room(s, a, open_projects, NULL, cleared, (SELECT _tags_outside(a.tenant, area)));
    IF open_chats IS NOT NULL OR audiences IS NOT NULL THEN
        SELECT readable || array_agg((s).id), has_derived OR bool_or((s).requires <> '{}') INTO readable, has_derived FROM (
            SELECT s, c.project_id AS chat_project FROM unnest(open_chats) c, LATERAL (
                SELECT s FROM spaces s WHERE tenant = a.tenant AND holder = 'chat:' || c.id AND period <@ c.periods OFFSET 0) held
            UNION ALL
            SELECT s, NULL FROM spaces s WHERE audiences IS NOT NULL AND id = ANY (audiences)
        ) candidates WHERE _suits_room(s, a, open_projects, chat_project, cleared, (SELECT _tags_outside(a.tenant, area)));
    END IF;
    IF readable IS NULL OR is_outside_contexts THEN
        readable := '{}';
    ELSIF has_derived THEN
        -- A derived memory's space also requires the spaces of its sources.
        readable := ARRAY(
            WITH admitted AS (SELECT id, requires FROM spaces WHERE id = ANY (readable))
            SELECT id FROM admitted WHERE requires = '{}' OR requires <@ ARRAY(SELECT id FROM admitted WHERE requires = '{}'));
    END IF;
    IF listeners IS NOT NULL THEN
        readable := ARRAY(SELECT unnest(readable) INTERSECT SELECT unnest(without_listeners) ORDER BY 1);
    END IF;
    -- To a client, a branch exists only if they created it or may read something in it.
    IF a.branch IS NOT NULL THEN
        IF a.forked_at IS NULL OR a.role = 'client' AND a.user_id IS DISTINCT FROM branch_creator AND NOT scope ? 'for_listing'
           AND NOT _has_branch_memory(readable, a.user_id) THEN
            PERFORM _fail('NotFound', 'The project %L has no branch %L. Create the branch first.', a.project_id, a.branch);
        END IF;
    END IF;
    -- Cold entries (see `_move_to_cold_index`) are indexed under the space's negated id. Only past and branch views search them.
    IF scope ? 'in_the_past' OR a.branch IS NOT NULL THEN
        readable := readable || ARRAY(SELECT -unnest(readable));
    END IF;

    -- An assignment needs no query, as PERFORM would.
    stored := set_config('reticent.actor', a::text, true);
    stored := set_config('reticent.readable', readable::text, true);
    stored := set_config('reticent.held', '', true);
    RETURN readable;
END $$;

-- The reason why the scope may not write this version, or null if it may. A new version of a held memory may keep that
-- memory's owner, agent, project and chat, even if the scope has others.
CREATE OR REPLACE FUNCTION _write_refusal(m memories) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _current_actor();
    is_change boolean := coalesce(ARRAY[m.id, m.forked_from] && _changeable_ids(), false);
    s spaces;
BEGIN
    SELECT * INTO s FROM spaces WHERE id = m.space AND tenant = a.tenant;
    RETURN CASE
        WHEN NOT FOUND OR m.tenant <> a.tenant OR s.branch IS DISTINCT FROM a.branch
          OR s.visibility = 'private' AND s.user_id IS DISTINCT FROM m.user_id
          OR NOT is_change AND ((s.agent_id, s.project_id) IS DISTINCT FROM (a.agent_id, a.project_id)
                                OR s.visibility = 'chat' AND s.chat_id IS DISTINCT FROM a.chat_id)
            THEN 'The memory belongs to another user, agent, project, chat or branch than the scope. Use a scope that matches it.'
        WHEN m.user_id IS DISTINCT FROM a.user_id AND (a.user_id IS NOT NULL OR m.kind <> 'message') AND NOT is_change
            THEN format('Only a service may write a message for %L. Use a scope with that user, or with none.', m.user_id)
        WHEN m.user_id IS DISTINCT FROM a.user_id AND m.kind <> 'message' AND s.visibility IN ('private', 'chat')
            THEN 'Only its own user may narrow a shared memory to private or chat visibility. Ask them, or forget the memory.'
        WHEN a.role = 'client' AND s.visibility IN ('team', 'public')
            THEN format('The user %L is a client, and clients cannot write team or public memories. Leave out the visibility, give an audience, or make them an employee.', a.user_id)
        WHEN a.user_id IS NOT NULL AND s.visibility <> 'private' AND NOT s.restricted_tags <@ a.clearances
            THEN format('The user %L needs a clearance for each restricted tag on a memory that others read (%s). Grant the clearance, or keep the memory private.',
                a.user_id, array_to_string(s.restricted_tags, ', '))
    END;
END $$;

-- Whether the credential's bindings allow this memory. They apply even to the user's own memories.
CREATE OR REPLACE FUNCTION _is_within_bindings(m memories, a _actor) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN m.tenant = a.tenant AND (m.agent_id <> a.only_agent OR m.project_id <> a.only_project) IS NOT TRUE;

CREATE OR REPLACE FUNCTION _may_change(m memories, a _actor, readable bigint[]) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN m.space = ANY (readable) AND (
    m.user_id IS NOT DISTINCT FROM a.user_id
    OR (m.visibility IN ('team', 'public') OR m.visibility = 'shared' AND m.user_id IS NULL) AND a.role <> 'client');

CREATE OR REPLACE FUNCTION _may_forget(m memories, a _actor, readable bigint[]) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN _is_within_bindings(m, a) AND (
    m.user_id = a.user_id OR _may_change(m, a, readable)
    OR m.space = ANY (readable) AND m.visibility IN ('chat', 'shared') AND a.role = 'admin'
    -- A service can take back what a service wrote for an audience, although it may not read that.
    OR m.visibility = 'shared' AND num_nonnulls(m.user_id, a.user_id, a.chat_id) = 0);

-- Locks a memory's versions. If the scope may change it (with `to_change`) or may forget and restore it (without),
-- marks it as held for the policies and returns true. Owners may forget and restore even after leaving a chat or
-- project.
CREATE OR REPLACE FUNCTION _hold(memory_id uuid, to_change boolean) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM FROM memories WHERE id = memory_id AND tenant = (_current_actor()).tenant ORDER BY version FOR UPDATE;
    PERFORM set_config('reticent.held', '', true);
    PERFORM set_config('reticent.held', ARRAY[memory_id]::text, true) FROM memories m
    WHERE id = memory_id AND replaced_at IS NULL AND erased_at IS NULL AND CASE WHEN to_change
        THEN _may_change(m, _current_actor(), _readable()) AND hidden_from > _now() ELSE _may_forget(m, _current_actor(), _readable()) END;
    RETURN FOUND;
END $$;

CREATE POLICY reading ON memories FOR SELECT USING (
    space = ANY ((SELECT _readable())::bigint[]) AND hidden_from > _now()
    OR replaced_at IS NULL AND id = ANY ((SELECT _changeable_ids())::uuid[]) AND tenant = (SELECT (_current_actor()).tenant));

CREATE POLICY writing ON memories FOR INSERT WITH CHECK (_write_refusal(memories) IS NULL);

CREATE POLICY forgetting ON memories FOR UPDATE USING (_may_forget(memories, (SELECT _current_actor()), (SELECT _readable())));

CALL _grant_to_scope('SELECT, INSERT, UPDATE (forgotten_at, restored_at, expires_at) ON memories');
CALL _grant_to_scope('EXECUTE ON FUNCTION _current_actor, _readable, _changeable_ids, _enter, _write_refusal, _is_within_bindings, '
    '_may_change, _may_forget, _hold');

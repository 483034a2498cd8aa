-- Previews of who could read what after a change, and of what it would hide. They run in a transaction that is rolled back.

-- A user who is limited to some contexts reads nothing alone, but hears it in those. A preview counts them as a reader.
CREATE OR REPLACE FUNCTION _lift_contexts(tenant_id text, people text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE users SET contexts = NULL WHERE tenant = tenant_id AND id = ANY (people) AND contexts IS NOT NULL;
END $$;

-- The space of a new memory, or of a revised one, with this visibility, audience and tags. It fails as the write would.
CREATE OR REPLACE FUNCTION _draft_space(scope jsonb, memory_id uuid, draft jsonb) RETURNS spaces LANGUAGE plpgsql AS $$
DECLARE
    a _actor;
    m memories;
BEGIN
    PERFORM _enter(scope);
    a := _current_actor();
    IF memory_id IS NULL THEN
        SELECT a.tenant, a.user_id, a.agent_id, a.project_id, a.chat_id, 'note'
        INTO m.tenant, m.user_id, m.agent_id, m.project_id, m.chat_id, m.kind;
    ELSIF _hold(memory_id, to_change => true) THEN
        SELECT * INTO m FROM memories WHERE id = memory_id AND tenant = a.tenant AND replaced_at IS NULL;
    ELSE
        PERFORM _no_such_memory(memory_id::text);
    END IF;
    IF draft ?| '{visibility,audience}' THEN
        m.period := CASE WHEN m.visibility = 'chat' THEN m.period END;
        m.source_spaces := CASE WHEN m.role = 'assistant' THEN m.source_spaces END;
        m.visibility := coalesce(draft->>'visibility', 'shared');
        m.audience := CASE WHEN m.visibility = 'shared' THEN _checked_audience(draft->'audience', m.audience) END;
    END IF;
    m.visibility := coalesce(m.visibility, CASE WHEN a.chat_id IS NOT NULL THEN 'chat' WHEN a.user_id IS NOT NULL THEN 'private' ELSE 'team' END);
    m.tags := ARRAY(SELECT jsonb_array_elements_text(draft->'tags'));
    m := _assign_space(m);
    RETURN (SELECT s FROM spaces s WHERE id = m.space);
END $$;

-- Who could read any of these spaces. Asking the rule takes time for each person, so only the first `most` of those whom
-- the spaces' own fields could admit are checked, and the others are counted.
CREATE OR REPLACE FUNCTION _space_readers(tenant_id text, space_ids bigint[], most integer, OUT readers jsonb, OUT unchecked integer)
LANGUAGE plpgsql AS $$
DECLARE
    people text[] := ARRAY(
        SELECT u.id FROM users u WHERE u.tenant = tenant_id AND EXISTS (
            SELECT FROM spaces s WHERE s.id = ANY (space_ids) AND CASE s.visibility
                WHEN 'private' THEN u.id = s.user_id
                WHEN 'chat' THEN u.id IN (SELECT user_id FROM participants WHERE tenant = tenant_id AND chat_id = s.chat_id)
                WHEN 'team' THEN u.role <> 'client'
                WHEN 'shared' THEN 'user:' || u.id = ANY (s.admits) OR u.role <> 'client' AND 'staff' = ANY (s.admits)
                    OR EXISTS (SELECT FROM group_members WHERE tenant = tenant_id AND user_id = u.id AND 'group:' || group_id = ANY (s.admits))
                ELSE true END
              AND (s.project_id IS NULL OR s.visibility = 'chat' OR u.role = 'admin'
                   OR EXISTS (SELECT FROM members WHERE tenant = tenant_id AND project_id = s.project_id AND user_id = u.id)))
        ORDER BY u.role = 'client', u.id COLLATE "C");
BEGIN
    unchecked := greatest(cardinality(people) - most, 0);
    PERFORM _lift_contexts(tenant_id, people[:most]);
    SELECT coalesce(jsonb_object_agg(id, role), '{}') INTO readers
    FROM (SELECT id, role FROM users WHERE tenant = tenant_id AND id = ANY (people[:most]) OFFSET 0) checked
    WHERE space_ids && _spaces_readable_by(tenant_id, id);
END $$;

CREATE OR REPLACE FUNCTION _draft_readers(scope jsonb, memory_id uuid, draft jsonb, most integer,
    OUT visibility text, OUT project text, OUT restricted_tags text[], OUT readers jsonb, OUT unchecked integer, OUT own_role text)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    s spaces := _draft_space(scope, memory_id, draft);
BEGIN
    SELECT s.visibility, s.project_id, s.restricted_tags, (_current_actor()).role INTO visibility, project, restricted_tags, own_role;
    SELECT * INTO readers, unchecked FROM _space_readers(s.tenant, ARRAY[s.id], most);
END $$;

-- Who could read any of these memories. The visibility, project and tags are those of the most widely readable one.
CREATE OR REPLACE FUNCTION _readers_of_any(scope jsonb, ids uuid[], most integer,
    OUT visibility text, OUT project text, OUT restricted_tags text[], OUT readers jsonb, OUT unchecked integer, OUT own_role text)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    tenant_id text := scope->>'tenant';
    space_ids bigint[] := ARRAY(SELECT DISTINCT space FROM memories WHERE id IN (SELECT unnest(ids)) AND tenant = tenant_id AND replaced_at IS NULL);
BEGIN
    PERFORM _enter(scope || '{"for_owner": true}');
    own_role := (_current_actor()).role;
    SELECT s.visibility, s.project_id, s.restricted_tags INTO visibility, project, restricted_tags FROM spaces s WHERE s.id = ANY (space_ids)
    ORDER BY array_position('{public,team,shared,chat,private}', s.visibility), cardinality(s.restricted_tags), s.project_id NULLS FIRST LIMIT 1;
    SELECT * INTO readers, unchecked FROM _space_readers(tenant_id, space_ids, most);
END $$;

-- Narrows an import, and returns how many memories changed, and all of its memories that the scope reached before.
CREATE OR REPLACE FUNCTION _try_narrowing(scope jsonb, import uuid, new_visibility text, new_audience jsonb, added text[],
    OUT changed integer, OUT ids uuid[])
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _lock_import(scope, import);
    ids := ARRAY(SELECT (latest).id FROM _forgettable_members(import));
    changed := cardinality(_narrow_import(scope, import, new_visibility, new_audience, added));
END $$;

-- Those that are hidden, of these memories and all that came from them.
CREATE OR REPLACE FUNCTION _hidden_with(tenant_id text, ids uuid[]) RETURNS uuid[] LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
BEGIN
    RETURN ARRAY(
        SELECT id FROM memories WHERE tenant = tenant_id AND replaced_at IS NULL AND hidden_from <= _now() AND forked_from IS NULL
          AND id IN (SELECT unnest(_with_descendants(tenant_id, ids[at:at + 499])) FROM generate_series(1, cardinality(ids), 500) at));
END $$;

-- How many memories each of the people may read.
CREATE OR REPLACE FUNCTION _readable_counts(tenant_id text, people text[]) RETURNS TABLE (person text, total bigint)
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _lift_contexts(tenant_id, people);
    RETURN QUERY
    WITH readable AS MATERIALIZED (SELECT name, unnest(_spaces_readable_by(tenant_id, name)) AS space FROM unnest(people) name),
    sizes AS MATERIALIZED (
        SELECT space, count(*) AS size FROM memories
        WHERE space = ANY (ARRAY(SELECT DISTINCT space FROM readable)) AND replaced_at IS NULL AND hidden_from > _now()
          AND (valid_until IS NULL OR valid_until > _now()) GROUP BY space)
    SELECT name, sum(size)::bigint FROM readable JOIN sizes USING (space) GROUP BY name;
END $$;

-- The tags to offer in a form, restricted ones first: the scope's clearances, and the tags of the latest memories that it reads.
CREATE OR REPLACE FUNCTION _tags_on_offer(scope jsonb, with_declared boolean, most integer) RETURNS TABLE (tag text, is_restricted boolean)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope || '{"for_owner": true}');
    a _actor := _current_actor();
BEGIN
    RETURN QUERY
    SELECT min(name), _restricted_among(a.tenant, ARRAY[min(name)]) <> '{}' FROM (
        SELECT unnest(latest.tags) FROM unnest(readable) space_id, LATERAL (
            SELECT tags, replaced_at, hidden_from FROM memories WHERE space = space_id AND kind <> 'message'
            ORDER BY arrived_at DESC, id DESC LIMIT 200) latest
        WHERE replaced_at IS NULL AND hidden_from > _now()
        UNION ALL
        SELECT id FROM tags WHERE tenant = a.tenant AND restricted AND (with_declared OR _tag_key(id) = ANY (a.clearances))
    ) used (name) GROUP BY _tag_key(name) ORDER BY 2 DESC, count(*) DESC, 1 LIMIT most;
END $$;
CALL _plan_by_index('_tags_on_offer');

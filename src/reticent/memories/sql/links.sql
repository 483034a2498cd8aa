-- Named links from a memory to another, or to a URL. A link is visible only to scopes that may read both its ends.

CREATE OR REPLACE FUNCTION _is_readable(memory_id uuid) RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
BEGIN
    RETURN EXISTS (SELECT FROM _versions(memory_id, _parse_filter('{}')));
END $$;

CREATE POLICY reading ON links FOR SELECT USING (
    tenant = (SELECT (_current_actor()).tenant)
    AND (branch IS NULL OR (branch, project_id) = (SELECT (_current_actor()).branch, (_current_actor()).project_id))
    -- A branch sees the project's links that existed at the fork.
    AND (branch IS NOT NULL OR (created_at > (SELECT (_current_actor()).forked_at)) IS NOT TRUE
         OR NOT EXISTS (SELECT FROM memories WHERE id = links.source AND project_id = (_current_actor()).project_id))
    AND _is_readable(source) AND (target IS NULL OR _is_readable(target)));
CREATE POLICY writing ON links FOR INSERT WITH CHECK (tenant = (SELECT (_current_actor()).tenant) AND _changeable_ids() IS NOT NULL);
CREATE POLICY removing ON links FOR DELETE USING (
    tenant = (SELECT (_current_actor()).tenant) AND _changeable_ids() IS NOT NULL AND branch IS NOT DISTINCT FROM (SELECT (_current_actor()).branch));

-- Adds or removes a link. Both need the right to change the source memory.
CREATE OR REPLACE FUNCTION _set_link(scope jsonb, source_id uuid, link_name text, target_id uuid, link_url text,
                          url_read_at timestamptz, linking boolean)
RETURNS SETOF links LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    -- The order matters: enter the scope, then authorize the change. The write policies need both.
    f _filter := _enter_to_change(scope);
    latest memories := _authorize_change(source_id, f);
BEGIN
    IF target_id IS NOT NULL AND NOT _is_readable(target_id) THEN
        PERFORM _no_such_memory(target_id::text);
    END IF;
    DELETE FROM links WHERE source = source_id AND name = link_name AND (target = target_id OR url = link_url);
    IF linking THEN
        RETURN QUERY INSERT INTO links
        VALUES (latest.tenant, source_id, link_name, target_id, link_url,
                coalesce(url_read_at, CASE WHEN link_url IS NOT NULL THEN _now() END),
                CASE WHEN f.branch IS NOT NULL THEN f.project_id END, f.branch, _now(), (_current_actor()).user_id)
        RETURNING *;
    ELSIF NOT FOUND THEN  -- The DELETE removed nothing.
        PERFORM _fail('NotFound', 'The memory has no such link%s. List its links to check the name and the target.', CASE WHEN f.branch IS NULL THEN '' ELSE ' of this branch' END);
    END IF;
END $$;
CALL _set_scope_owner('_set_link');

CREATE OR REPLACE FUNCTION _links(scope jsonb, memory_id uuid) RETURNS SETOF links
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _enter(scope);
    IF NOT _is_readable(memory_id) THEN
        PERFORM _no_such_memory(memory_id::text);
    END IF;
    RETURN QUERY
    SELECT * FROM links WHERE source = memory_id UNION SELECT * FROM links WHERE target = memory_id ORDER BY created_at;
END $$;
CALL _set_scope_owner('_links');

-- The memories that link to this one, directly or transitively, by links of this name, nearest first.
-- The search does not pass through unreadable memories, because the policy hides their links.
CREATE OR REPLACE FUNCTION _dependents(scope jsonb, memory_id uuid, link_name text) RETURNS SETOF _memory_result
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    f _filter;
    level uuid[] := ARRAY[memory_id];
    reached uuid[] := level;
BEGIN
    PERFORM _enter(scope);
    f := _parse_filter('{}');
    IF NOT _is_readable(memory_id) THEN
        PERFORM _no_such_memory(memory_id::text);
    END IF;
    WHILE level <> '{}' LOOP
        level := ARRAY(SELECT source FROM links WHERE target = ANY (level) AND name = link_name EXCEPT SELECT unnest(reached));
        reached := reached || level;
        RETURN QUERY SELECT shown.* FROM unnest(level) dependent, _to_result(_version_of(dependent, f), f) shown ORDER BY shown.arrived_at;
    END LOOP;
END $$;
CALL _set_scope_owner('_dependents');

CALL _grant_to_scope('SELECT, INSERT, DELETE ON links');
CALL _grant_to_scope('EXECUTE ON FUNCTION _is_readable');

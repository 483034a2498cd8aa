-- Named audiences: their stored form, and whom a writer may name. For who reads them, see access.sql.

-- The labels of a shared memory's readers, its owner included. Null for any other memory.
CREATE OR REPLACE FUNCTION _admits(m memories) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF m.audience IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY(
        SELECT label FROM (
            SELECT 'user:' || m.user_id
            UNION SELECT 'user:' || jsonb_array_elements_text(m.audience->'users')
            UNION SELECT 'group:' || jsonb_array_elements_text(m.audience->'groups')
            UNION SELECT 'staff' WHERE (m.audience->'staff')::boolean) labels (label)
        WHERE label IS NOT NULL ORDER BY label COLLATE "C");
END $$;

-- An audience in its stored form: with all three keys, aliases resolved, and names sorted.
CREATE OR REPLACE FUNCTION _normal_audience(tenant_id text, given jsonb) RETURNS jsonb LANGUAGE sql STABLE STRICT
RETURN jsonb_build_object(
    'users', ARRAY(SELECT DISTINCT _user_named(tenant_id, name) COLLATE "C" FROM jsonb_array_elements_text(given->'users') name ORDER BY 1),
    'groups', ARRAY(SELECT DISTINCT name COLLATE "C" FROM jsonb_array_elements_text(given->'groups') name ORDER BY 1),
    'staff', coalesce((given->'staff')::boolean, false));

-- Returns the audience in its stored form, or fails if the actor may not name someone in it. Names that were in the
-- audience `before` need no permission.
CREATE OR REPLACE FUNCTION _checked_audience(given jsonb, before jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _current_actor();
    audience jsonb := _normal_audience(a.tenant, given);
BEGIN
    IF a.role = 'client' THEN
        -- One error for both cases, which repeats the name as given, so that it reveals no user and no alias.
        PERFORM _fail('Forbidden', 'A client can name only people with whom they share a chat, and %L is not one of them. Name staff or a group instead.', name)
        FROM jsonb_array_elements_text(given->'users') name, _user_named(a.tenant, name) person
        WHERE person <> a.user_id AND NOT EXISTS (
            SELECT FROM participants own JOIN participants other USING (tenant, chat_id)
            WHERE tenant = a.tenant AND own.user_id = a.user_id AND other.user_id = person) AND (before->'users' ? name) IS NOT TRUE;
    ELSE
        PERFORM _fail('NotFound', 'The audience names the user %L, who does not exist. Check the spelling, or create the user first.', person)
        FROM jsonb_array_elements_text(audience->'users') person WHERE NOT EXISTS (SELECT FROM users WHERE tenant = a.tenant AND id = person);
    END IF;
    PERFORM _fail('NotFound', 'The audience names the group %L, which does not exist. Check the spelling, or create the group first.', named)
    FROM jsonb_array_elements_text(audience->'groups') named WHERE NOT EXISTS (SELECT FROM groups WHERE tenant = a.tenant AND id = named);
    RETURN audience;
END $$;

-- Fails unless the memory has what its visibility needs.
CREATE OR REPLACE FUNCTION _check_audience_fits(m memories) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF m.audience IS NULL THEN
        PERFORM _fail('InvalidInput', 'The visibility shared needs an audience, such as {"users": ["raj"], "groups": ["hr"], "staff": true}.');
    ELSIF m.visibility <> 'shared' THEN
        PERFORM _fail('InvalidInput', 'A memory with an audience has the visibility shared, not %s. Leave out one of the two.', m.visibility);
    ELSIF _admits(m) = '{}' THEN
        PERFORM _fail('InvalidInput', 'The audience names no one, and the memory has no user, so no one could read it. Name a user, a group or staff.');
    END IF;
END $$;

-- The audience as the actor may see it. A client who only receives a memory does not learn who else was named.
CREATE OR REPLACE FUNCTION _shown_audience(m memories) RETURNS jsonb LANGUAGE sql STABLE
RETURN (
    SELECT CASE WHEN a.role <> 'client' OR a.user_id = m.user_id THEN m.audience
        ELSE m.audience || jsonb_build_object('users', ARRAY(SELECT a.user_id WHERE m.audience->'users' ? a.user_id)) END
    FROM _current_actor() a);

CALL _grant_to_scope('EXECUTE ON FUNCTION _admits, _checked_audience, _check_audience_fits, _shown_audience');
CALL _grant_to_debug('EXECUTE ON FUNCTION _admits, _shown_audience');

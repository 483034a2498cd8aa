-- Listing and forgetting whole documents, and finding the messages that an import has already brought.
SET LOCAL search_path = reticent, pg_temp;

CREATE INDEX memories_documents ON memories (space, document) WHERE document IS NOT NULL;
CREATE INDEX memories_imported ON memories (ref) WHERE starts_with(ref, 'import:');

-- The columns are the fields of Document in model/documents.py.
CREATE FUNCTION _documents(scope jsonb, filters jsonb)
RETURNS TABLE (name text, title text, chunks bigint, visibility text, tags text[], user_id text, agent_id text, project_id text,
               chat_id text, valid_from timestamptz)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parsed_filter(filters);
BEGIN
    RETURN QUERY
    SELECT m.document, min(m.metadata->>'title'), count(*), min(m.visibility), min(m.tags), m.user_id, m.agent_id, m.project_id,
           m.chat_id, m.valid_from
    FROM memories m WHERE m.space = ANY (readable) AND m.document IS NOT NULL AND _matches(m, f)
    GROUP BY m.document, m.user_id, m.agent_id, m.project_id, m.chat_id, m.valid_from ORDER BY m.document COLLATE "C", m.valid_from;
END $$;

-- The names under this prefix whose present version the scope's own user wrote, in the scope's own place.
CREATE FUNCTION _own_documents(scope jsonb, prefix text) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
BEGIN
    PERFORM _enter(scope);
    a := _acting();
    RETURN QUERY
    SELECT DISTINCT document FROM memories
    WHERE space = ANY (ARRAY(
            SELECT id FROM spaces WHERE tenant = a.tenant AND holder IN ('user:' || a.user_id, 'chat:' || a.chat_id, 'project:' || coalesce(a.project_id, ''))))
      AND document IS NOT NULL AND starts_with(document, prefix) AND valid_until IS NULL AND hidden_from > _now()
      AND (user_id, agent_id, project_id, chat_id, branch) IS NOT DISTINCT FROM (a.user_id, a.agent_id, a.project_id, a.chat_id, a.branch);
END $$;

-- Forgets every version of a document in the scope's own place, or restores what was last forgotten.
CREATE FUNCTION _set_document_forgotten(scope jsonb, name text, forgetting boolean) RETURNS uuid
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
    a := _acting();
    IF a.branch IS NOT NULL THEN
        PERFORM _fail('InvalidInput', 'A whole document is forgotten and restored outside a branch. Use a scope with none.');
    END IF;
    SELECT a.tenant, a.agent_id, a.project_id, a.chat_id, name INTO m.tenant, m.agent_id, m.project_id, m.chat_id, m.document;
    WITH namesakes AS (
        SELECT c, user_id IS NOT DISTINCT FROM a.user_id AS is_own FROM memories c
        WHERE line = _line(m) AND document = name AND tenant = a.tenant AND branch IS NULL AND replaced_at IS NULL AND erased_at IS NULL)
    SELECT coalesce(array_agg((c).entry), '{}') INTO reached FROM namesakes
    -- Whoever has one of their own that is not shared means that one.
    WHERE is_own OR _may_forget(c, a, _readable()) AND NOT (SELECT EXISTS (
        SELECT FROM namesakes WHERE is_own AND (c).visibility IN ('private', 'chat') AND (c).valid_until IS NULL
          AND ((c).forgotten_at IS NULL) = forgetting));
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
    PERFORM _tell(CASE WHEN forgetting THEN 'forgotten' ELSE 'restored' END, m, NULL, greatest(_now(), m.recorded_at));
    RETURN m.id;
END $$;

-- Those of these messages that the scope has imported for the same users, forgotten ones too.
CREATE FUNCTION _imported(scope jsonb, refs text[], owners text[]) RETURNS TABLE (ref text, session text, edited_at text)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor;
BEGIN
    PERFORM _enter(scope);
    a := _acting();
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

CALL _run_as_scope('_documents');
CALL _plan_by_index('_imported');
CALL _seal();

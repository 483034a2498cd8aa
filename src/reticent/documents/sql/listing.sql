-- Listing whole documents.

-- The columns are the fields of Document in documents/models.py.
CREATE OR REPLACE FUNCTION _documents(scope jsonb, filters jsonb)
RETURNS TABLE (name text, title text, chunks bigint, visibility text, tags text[], user_id text, agent_id text, project_id text,
               chat_id text, valid_from timestamptz, audience jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parse_filter(filters);
BEGIN
    RETURN QUERY
    SELECT m.document, min(m.metadata->>'title'), count(*), min(m.visibility), min(m.tags), m.user_id, m.agent_id, m.project_id,
           m.chat_id, m.valid_from, (array_agg(_shown_audience(m)) FILTER (WHERE m.audience IS NOT NULL))[1]
    FROM memories m WHERE m.space = ANY (readable) AND m.document IS NOT NULL AND _matches(m, f)
    GROUP BY m.document, m.user_id, m.agent_id, m.project_id, m.chat_id, m.valid_from ORDER BY m.document COLLATE "C", m.valid_from;
END $$;
CALL _set_scope_owner('_documents');

-- The documents with the next few names. The index is stepped through by name, so no other document's chunks are read.
CREATE OR REPLACE FUNCTION _document_page(scope jsonb, after_name text, most integer)
RETURNS TABLE (first_chunk uuid, is_own boolean, may_forget boolean, name text, title text, chunks bigint, visibility text,
               tags text[], user_id text, agent_id text, project_id text, chat_id text, valid_from timestamptz, audience jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
DECLARE
    readable bigint[] := _enter(scope);
    f _filter := _parse_filter('{}');
    a _actor := _current_actor();
BEGIN
    FOR step IN 1..most LOOP
        SELECT min(next.document) INTO after_name FROM unnest(readable) space_id, LATERAL (
            SELECT m.document FROM memories m WHERE m.space = space_id AND m.document > after_name AND _matches(m, f)
            ORDER BY m.document LIMIT 1) next;
        EXIT WHEN after_name IS NULL;
        RETURN QUERY
        SELECT (array_agg(m.id ORDER BY m.arrived_at))[1], m.user_id IS NOT DISTINCT FROM a.user_id, bool_and(_may_forget(m, a, readable)) IS TRUE,
               m.document, min(m.metadata->>'title'), count(*), min(m.visibility), min(m.tags), m.user_id, m.agent_id, m.project_id,
               m.chat_id, m.valid_from, (array_agg(_shown_audience(m)) FILTER (WHERE m.audience IS NOT NULL))[1]
        FROM memories m WHERE m.space = ANY (readable) AND m.document = after_name AND _matches(m, f)
        GROUP BY m.document, m.user_id, m.agent_id, m.project_id, m.chat_id, m.valid_from ORDER BY m.valid_from;
    END LOOP;
END $$;
CALL _set_scope_owner('_document_page');

-- What a user forgot by description and can still restore, the latest first. The descriptions are not stored.
CREATE OR REPLACE FUNCTION _undoable_forgettings(scope jsonb, most integer) RETURNS TABLE (forgetting text, made_at timestamptz)
LANGUAGE plpgsql STABLE SET search_path = reticent, pg_temp AS $$
DECLARE
    a _actor := _actor_of(scope);
BEGIN
    RETURN QUERY
    SELECT id::text, at FROM forgettings f
    WHERE tenant = a.tenant AND user_pseudonym = ANY (_pseudonyms_of(a.tenant, 'user', a.user_id)) AND NOT _is_forgetting_due(f)
      AND (a.only_agent IS NULL OR agent_pseudonym = ANY (_pseudonyms_of(a.tenant, 'agent', a.only_agent)))
      AND (a.only_project IS NULL OR project_pseudonym = ANY (_pseudonyms_of(a.tenant, 'project', a.only_project)))
    ORDER BY at DESC LIMIT most;
END $$;

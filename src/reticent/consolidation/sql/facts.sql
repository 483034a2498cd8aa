-- The queue of messages for fact extraction.

-- Only users' messages are queued, because an assistant repeats its instructions and what it recalled.
CREATE OR REPLACE FUNCTION _queue_extraction(tenant_id text, ids uuid[]) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = reticent, pg_temp
BEGIN ATOMIC
    INSERT INTO unextracted (entry, tenant, due_at)
    SELECT entry, tenant, _now() FROM memories
    WHERE id = ANY (ids) AND tenant = tenant_id AND replaced_at IS NULL AND role = 'user' AND derived_from = '{}'
    ON CONFLICT DO NOTHING;
END;

-- Leases the next batch for five minutes. A batch is one user's messages in one session and space.
CREATE OR REPLACE FUNCTION _take_unextracted(tenant_id text, max_messages integer, max_characters integer) RETURNS SETOF memories
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    first memories;
    has_failed boolean;
    taken bigint[];
BEGIN
    DELETE FROM unextracted u USING memories m
    WHERE u.tenant = tenant_id AND u.due_at <= _now() AND m.entry = u.entry
      AND (m.replaced_at IS NOT NULL OR m.hidden_from <= _now()
           OR EXISTS (SELECT FROM agents WHERE tenant = tenant_id AND id = m.agent_id AND NOT memory));
    SELECT m.* INTO first FROM unextracted u JOIN memories m USING (entry)
    WHERE u.tenant = tenant_id AND u.due_at <= _now() ORDER BY u.due_at, entry LIMIT 1 FOR UPDATE OF u SKIP LOCKED;
    has_failed := (SELECT failures > 2 FROM unextracted WHERE entry = first.entry);
    taken := ARRAY(
        SELECT entry FROM (
            SELECT entry, sum(length(text)) OVER (ORDER BY entry) AS characters FROM (
                SELECT entry, m.text FROM unextracted u JOIN memories m USING (entry)
                WHERE u.tenant = tenant_id AND u.due_at <= _now() AND entry >= first.entry
                  AND (m.thread, m.space, m.user_id) IS NOT DISTINCT FROM (first.thread, first.space, first.user_id)
                -- After several failures messages are taken one at a time, so that one text cannot hold up the rest.
                ORDER BY entry LIMIT CASE WHEN has_failed THEN 1 ELSE max_messages END FOR UPDATE OF u SKIP LOCKED) next
        ) sized WHERE entry = first.entry OR characters <= max_characters);
    UPDATE unextracted SET due_at = _now() + interval '5 minutes' WHERE entry = ANY (taken);
    RETURN QUERY SELECT * FROM memories WHERE entry = ANY (taken) ORDER BY valid_from, arrived_at;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _queue_extraction');

-- The queue of messages for fact extraction, and the storing of their facts.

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

-- Stores facts with the owner and the readers of the messages that they are derived from. No scope could write them:
-- since a message was stored, its chat may have gained a newcomer or lost its author.
CREATE OR REPLACE FUNCTION _add_facts(tenant_id text, drafts jsonb) RETURNS SETOF _memory_result
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    items _draft[] := ARRAY(SELECT d FROM jsonb_populate_recordset(NULL::_draft, drafts) d);
    sources uuid[] := ARRAY(SELECT DISTINCT unnest(derived_from) FROM unnest(items));
    said memories;
    scope jsonb;
    a _actor;
    f _filter;
    skip_reasons text[];
    m memories;
    results bigint[] := '{}';
    added uuid[] := '{}';
BEGIN
    PERFORM _lock_tenant(tenant_id, alone => false);
    PERFORM _lock_keys(tenant_id, ARRAY(SELECT key FROM unnest(items)));
    PERFORM FROM memories WHERE id = ANY (sources) AND tenant = tenant_id FOR SHARE;
    PERFORM _no_such_memory(source_id::text) FROM unnest(sources) source_id WHERE NOT EXISTS (
        SELECT FROM memories WHERE id = source_id AND tenant = tenant_id AND replaced_at IS NULL AND hidden_from > _now());
    SELECT * INTO said FROM memories WHERE id = sources[1] AND tenant = tenant_id AND replaced_at IS NULL;
    scope := jsonb_build_object('tenant', tenant_id, 'agent', said.agent_id, 'project', said.project_id, 'branch', said.branch);
    PERFORM _require_redacted(scope, drafts);
    PERFORM _enter(scope);
    a := _current_actor();
    a.user_id := said.user_id;
    a.chat_id := said.chat_id;
    PERFORM set_config('reticent.actor', a::text, true);
    f := _parse_filter('{}');
    skip_reasons := _skip_reasons(scope, drafts);
    FOR place IN 1..cardinality(items) LOOP
        CONTINUE WHEN skip_reasons[place] IS NOT NULL;
        m := _with_readers_of(_build_memory(items[place], a), said);
        m.fingerprint := _fingerprint(m);
        m.line := _line(m);
        SELECT * INTO m.space, m.hidden_from, m.lapses_at FROM _placement(m);
        -- A batch is extracted again if its worker dies, and a message if it is edited.
        CONTINUE WHEN EXISTS (
            SELECT FROM memories o WHERE o.fingerprint = m.fingerprint AND o.hidden_from > _now()
              AND (o.space, o.text, o.key, o.valid_from, o.derived_from) = (m.space, m.text, m.key, m.valid_from, m.derived_from)
              AND o.valid_until IS DISTINCT FROM o.valid_from);
        PERFORM _store(m, false, 'created', NULL, f);
        results := results || m.entry;
        added := added || m.id;
    END LOOP;
    PERFORM _reindex(tenant_id, added, _now());
    PERFORM _check_quota(tenant_id, a.agent_id) WHERE a.agent_id IS NOT NULL AND added <> '{}';
    RETURN QUERY SELECT * FROM _read_written(results, f);
END $$;
CALL _plan_by_index('_add_facts');

CALL _grant_to_scope('EXECUTE ON FUNCTION _queue_extraction');

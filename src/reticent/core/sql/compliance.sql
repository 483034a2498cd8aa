-- The compliance log: append-only, and chained by hashes. It holds pseudonyms, ids, fixed words and numbers, and no text.

CREATE TRIGGER no_change BEFORE UPDATE OR DELETE ON compliance_log FOR EACH ROW EXECUTE FUNCTION _refuse_change();
CREATE TRIGGER no_truncation BEFORE TRUNCATE ON compliance_log EXECUTE FUNCTION _refuse_change();

-- `caller` has the tenant, the credential and its user. Each event is a pair of an action and its facts, which are the
-- other columns, but name the subject and the object as [kind, id]. privacy/chain.py checks the hash with code of its own.
-- The head is updated once, because each update within a transaction makes the next one slower.
CREATE OR REPLACE FUNCTION _attest_all(caller jsonb, events jsonb) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    tenant_id text := caller->>'tenant';
    action text;
    facts jsonb;
    head compliance_heads;
    entry compliance_log;
BEGIN
    FOR action, facts IN SELECT event->>0, event->1 FROM jsonb_array_elements(events) event LOOP
        entry.actor := _pseudonym(tenant_id, 'user', caller->>'user');
        entry.subject := coalesce(facts->>'pseudonym', _pseudonym(tenant_id, facts->'subject'->>0, facts->'subject'->>1));
        entry.object := _pseudonym(tenant_id, facts->'object'->>0, facts->'object'->>1);
        IF head.tenant IS NULL THEN
            INSERT INTO compliance_heads AS h (tenant) VALUES (tenant_id)
            ON CONFLICT (tenant) DO UPDATE SET number = h.number RETURNING * INTO head;
        END IF;
        entry := (tenant_id, head.number + 1, _now(), action, caller->>'credential', entry.actor, entry.subject, entry.object,
                  (facts->>'reference')::uuid, facts->>'framework', coalesce(facts->'details', '{}')::json,
                  string_to_array(facts->>'memory_ids', ',')::uuid[], NULL::bytea);
        SELECT sha256(head.hash || convert_to(string_agg(coalesce(octet_length(field) || ':' || field, '-'), '' ORDER BY place), 'UTF8'))
        INTO entry.hash FROM unnest(ARRAY[
            tenant_id, entry.number::text, (extract(epoch FROM entry.at) * 1000000)::bigint::text, action, entry.credential, entry.actor,
            entry.subject, entry.object, entry.reference::text, entry.framework, entry.details::text,
            array_to_string(entry.memory_ids, ',')]) WITH ORDINALITY fields (field, place);
        INSERT INTO compliance_log VALUES (entry.*);
        head.number := entry.number;
        head.hash := entry.hash;
        head.erasures := head.erasures + (action IN ('erasure.execute', 'erasure.restore', 'erasure.purge'))::integer;
    END LOOP;
    UPDATE compliance_heads SET (number, hash, erasures) = (head.number, head.hash, head.erasures) WHERE tenant = head.tenant;
END $$;

CREATE OR REPLACE FUNCTION _attest(caller jsonb, action text, facts jsonb) RETURNS void LANGUAGE sql
RETURN _attest_all(caller, jsonb_build_array(jsonb_build_array(action, facts)));

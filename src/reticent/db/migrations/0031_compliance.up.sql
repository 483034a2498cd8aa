-- The compliance log: append-only, and chained by hashes. It holds pseudonyms, ids, fixed words and numbers, and no text.
SET LOCAL search_path = reticent, pg_temp;

CREATE TABLE compliance_log (
    tenant text NOT NULL,
    number bigint NOT NULL,  -- from 1 in each tenant, without a gap
    at timestamptz NOT NULL,
    action text NOT NULL,
    credential text NOT NULL,
    actor text,  -- the pseudonym of the credential's user
    subject text,  -- a pseudonym, as is `object`
    object text,
    reference uuid,  -- of an erasure, a hold, an export or a key
    framework text,
    details json NOT NULL,  -- not jsonb, since the hash is of its text
    memory_ids uuid[],  -- what an erasure took, so that a restore can take it again
    hash bytea NOT NULL,
    PRIMARY KEY (tenant, number)
);
CREATE TRIGGER no_change BEFORE UPDATE OR DELETE ON compliance_log FOR EACH ROW EXECUTE FUNCTION _refuse_change();
CREATE TRIGGER no_truncation BEFORE TRUNCATE ON compliance_log EXECUTE FUNCTION _refuse_change();

-- Where each chain ends. Writers take turns on its row.
CREATE TABLE compliance_heads (
    tenant text PRIMARY KEY,
    number bigint NOT NULL DEFAULT 0,
    hash bytea NOT NULL DEFAULT '',
    erasures bigint NOT NULL DEFAULT 0  -- a process that sees this change drops its caches
);

-- `caller` has the tenant, the credential and its user. `facts` has the other columns, but names the subject and the
-- object as [kind, id]. privacy/chain.py checks the hash with code of its own.
CREATE FUNCTION _attest(caller jsonb, action text, facts jsonb) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    tenant_id text := caller->>'tenant';
    head compliance_heads;
    entry compliance_log;
BEGIN
    entry.actor := _pseudonym(tenant_id, 'user', caller->>'user');
    entry.subject := coalesce(facts->>'pseudonym', _pseudonym(tenant_id, facts->'subject'->>0, facts->'subject'->>1));
    entry.object := _pseudonym(tenant_id, facts->'object'->>0, facts->'object'->>1);
    INSERT INTO compliance_heads AS h (tenant) VALUES (tenant_id)
    ON CONFLICT (tenant) DO UPDATE SET number = h.number RETURNING * INTO head;
    entry := (tenant_id, head.number + 1, _now(), action, caller->>'credential', entry.actor, entry.subject, entry.object,
              (facts->>'reference')::uuid, facts->>'framework', coalesce(facts->'details', '{}')::json,
              string_to_array(facts->>'memory_ids', ',')::uuid[], NULL::bytea);
    SELECT sha256(head.hash || convert_to(string_agg(coalesce(octet_length(field) || ':' || field, '-'), '' ORDER BY place), 'UTF8'))
    INTO entry.hash FROM unnest(ARRAY[
        tenant_id, entry.number::text, (extract(epoch FROM entry.at) * 1000000)::bigint::text, action, entry.credential, entry.actor,
        entry.subject, entry.object, entry.reference::text, entry.framework, entry.details::text,
        array_to_string(entry.memory_ids, ',')]) WITH ORDINALITY fields (field, place);
    INSERT INTO compliance_log VALUES (entry.*);
    UPDATE compliance_heads SET number = entry.number, hash = entry.hash,
        erasures = erasures + (action IN ('erasure.execute', 'erasure.purge'))::integer
    WHERE tenant = tenant_id;
END $$;

CALL _seal();

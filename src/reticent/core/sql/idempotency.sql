-- Idempotency records. Erasure does not delete them, because a retried write would then restore erased data.

CREATE OR REPLACE FUNCTION _oldest_mark() RETURNS timestamptz LANGUAGE sql STABLE RETURN _now() - interval '24 hours';

-- Returns the key's record, and creates it for this attempt if there is none. It waits for an uncommitted one.
CREATE OR REPLACE FUNCTION _mark_key(tenant_id text, key_digest bytea, request_digest bytea, attempt_id uuid)
RETURNS SETOF idempotency_keys LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    INSERT INTO idempotency_keys AS k VALUES (tenant_id, key_digest, request_digest, attempt_id, _now())
    ON CONFLICT (tenant, digest) DO UPDATE SET (request, attempt, marked_at, results) = (request_digest, attempt_id, _now(), '[]')
    WHERE k.marked_at <= _oldest_mark();
    RETURN QUERY SELECT * FROM idempotency_keys WHERE tenant = tenant_id AND digest = key_digest;
END $$;
CALL _plan_by_index('_mark_key');

CREATE OR REPLACE FUNCTION _may_read_all(scope jsonb, entries bigint[]) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    PERFORM _enter(scope);
    RETURN (SELECT count(*) FROM memories WHERE entry = ANY (entries)) = cardinality(entries);
END $$;
CALL _set_scope_owner('_may_read_all');

-- Returns the versions that a call wrote, if its scope may read every one of them now.
CREATE OR REPLACE FUNCTION _written_before(scope jsonb, wanted bigint[]) RETURNS SETOF _memory_result
LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
DECLARE
    -- A service acts as the user of a message that it writes.
    is_service boolean := coalesce(scope->>'user', scope->'bound'->>'user', scope->>'chat') IS NULL;
    person text;
    theirs bigint[];
BEGIN
    scope := scope || '{"projects": "*", "chats": "*"}';
    FOR person, theirs IN
        SELECT CASE WHEN is_service AND m.visibility IN ('private', 'shared') THEN m.user_id END, array_agg(DISTINCT w.entry)
        FROM unnest(wanted) w (entry) LEFT JOIN memories m ON m.entry = w.entry AND m.tenant = scope->>'tenant' GROUP BY 1
    LOOP
        IF NOT _may_read_all(scope || jsonb_strip_nulls(jsonb_build_object('user', person)), theirs) THEN
            PERFORM _fail('NotFound', 'What was written is gone, or closed to this scope.');
        END IF;
    END LOOP;
    PERFORM _enter(scope);
    RETURN QUERY SELECT * FROM _read_written(wanted, _parse_filter('{}'));
END $$;
CALL _plan_by_index('_written_before');

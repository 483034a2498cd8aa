-- attest --
SELECT reticent._attest(%(by)s, %(action)s, %(facts)s)

-- attest_all --
SELECT reticent._attest_all(%(by)s, %(events)s)

-- log --
SELECT reticent._log(%(scope)s, %(facts)s), (SELECT erasures FROM reticent.compliance_heads WHERE tenant = %(tenant)s),
       reticent._now(), set_config('synchronous_commit', 'off', true)

-- erasure_counts --
SELECT tenant, erasures FROM reticent.compliance_heads WHERE tenant = ANY (%(tenants)s::text[])

-- count_call --
SELECT reticent._count_call(
    %(tenant)s,
    %(kind)s || ':' || coalesce(reticent._pseudonym(%(tenant)s, 'user', reticent._user_named(%(tenant)s, %(user)s)), %(key)s),
    %(most)s, %(seconds)s)

-- prices --
SELECT model, input, output FROM reticent.prices WHERE tenant = %(tenant)s

-- find_idempotency_key --
SELECT attempt, request, results FROM reticent.idempotency_keys
WHERE tenant = %(tenant)s AND digest = %(digest)s AND marked_at > reticent._oldest_mark()

-- claim_idempotency_key --
SELECT attempt, request, results FROM reticent._mark_key(%(tenant)s, %(digest)s, %(request)s, %(attempt)s)

-- save_idempotent_result --
UPDATE reticent.idempotency_keys SET results = results || jsonb_build_array(%(result)s)
WHERE tenant = %(tenant)s AND digest = %(digest)s

-- release_idempotency_key --
DELETE FROM reticent.idempotency_keys WHERE tenant = %(tenant)s AND digest = %(digest)s AND attempt = %(attempt)s

-- erased_since_idempotency_key --
SELECT true FROM reticent.idempotency_keys k JOIN reticent.erasures e USING (tenant)
WHERE tenant = %(tenant)s AND digest = %(digest)s AND greatest(executed_at, purged_at) >= marked_at LIMIT 1

-- drop_expired_idempotency_keys --
WITH dropped AS (
    DELETE FROM reticent.idempotency_keys WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM reticent.idempotency_keys WHERE marked_at <= reticent._oldest_mark() LIMIT %(most)s FOR UPDATE SKIP LOCKED))
    RETURNING 1)
SELECT count(*) FROM dropped

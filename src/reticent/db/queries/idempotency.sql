-- find_mark --
SELECT attempt, request, results FROM reticent.idempotency_keys
WHERE tenant = %(tenant)s AND digest = %(digest)s AND marked_at > reticent._oldest_mark()

-- mark_key --
SELECT attempt, request, results FROM reticent._mark_key(%(tenant)s, %(digest)s, %(request)s, %(attempt)s)

-- keep_result --
UPDATE reticent.idempotency_keys SET results = results || jsonb_build_array(%(kept)s)
WHERE tenant = %(tenant)s AND digest = %(digest)s

-- erased_since_mark --
SELECT true FROM reticent.idempotency_keys k JOIN reticent.erasures e USING (tenant)
WHERE tenant = %(tenant)s AND digest = %(digest)s AND greatest(executed_at, purged_at) >= marked_at LIMIT 1

-- wrote_new_document --
SELECT NOT EXISTS (
    SELECT FROM reticent.idempotency_keys k
    JOIN reticent.events e ON e.entry = (k.results->0->0->0->>0)::bigint AND e.change = 'modified'
    WHERE k.tenant = %(tenant)s AND digest = %(digest)s)

-- drop_old_marks --
WITH dropped AS (
    DELETE FROM reticent.idempotency_keys WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM reticent.idempotency_keys WHERE marked_at <= reticent._oldest_mark() LIMIT %(most)s FOR UPDATE SKIP LOCKED))
    RETURNING 1)
SELECT count(*) FROM dropped

-- written_again --
SELECT entry, false, {memory} FROM reticent._written_before(%(scope)s, %(kept)s)

-- changed_again --
SELECT entry, {memory} FROM reticent._written_before(%(scope)s, %(kept)s)

-- crew_written_again --
SELECT (%(kept)s->0->1)::boolean, false, entry, {memory} FROM reticent._written_before(%(scope)s, %(kept)s)

-- rated_again --
SELECT false, NULL::text, {memory} FROM reticent._get(%(scope)s || '{"projects": "*"}', '{}', %(id)s)

-- document_again --
SELECT ARRAY(SELECT jsonb_array_elements_text(%(kept)s->0->0)::bigint), %(kept)s->0->>1, (%(kept)s->0->2)::boolean

-- cleared_again --
SELECT %(kept)s->0->0, %(kept)s->0->1, %(kept)s->0->2

-- value_again --
SELECT item->0 FROM jsonb_array_elements(%(kept)s) item

-- link_again --
SELECT {link} FROM reticent._links(%(scope)s || '{"projects": "*"}', %(id)s)
WHERE (source, name, target, url) IS NOT DISTINCT FROM (%(id)s::uuid, %(name)s::text, %(to)s::uuid, %(url)s::text)

-- branch_again --
SELECT {branch} FROM reticent._branches(%(scope)s) WHERE name = %(name)s

-- erasure_again --
SELECT {erasure} FROM reticent.erasures WHERE tenant = %(by)s->>'tenant' AND id = (%(kept)s->0->>0)::uuid

-- hold_again --
SELECT {hold} FROM reticent.holds WHERE tenant = %(by)s->>'tenant' AND id = (%(kept)s->0->>0)::uuid

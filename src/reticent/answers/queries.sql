-- prompt_settings --
SELECT * FROM reticent._prompt_settings(%(scope)s, %(template)s)

-- recent --
SELECT place, {memory}
FROM (SELECT place, (memory).* FROM reticent._recent(%(scope)s, %(session)s, %(limit)s, %(with_sessions)s)) found
UNION ALL
SELECT -1, {memory} FROM reticent._messages(%(scope)s, %(session)s, %(messages)s) WHERE %(session)s::text IS NOT NULL

-- surroundings --
SELECT anchor, side, stored_at, {memory} FROM (
    SELECT anchor, side, stored_at, (memory).*
    FROM reticent._surroundings(%(scope)s, %(filters)s, %(ids)s::uuid[], %(sides)s::integer[], %(to_order)s::uuid[])) found

-- withholds_messages --
SELECT reticent._withholds_messages(%(scope)s, %(session)s)

-- save_response --
WITH ended AS (
    DELETE FROM reticent.responses WHERE tenant = %(tenant)s AND digest IN (
        SELECT digest FROM reticent.responses WHERE tenant = %(tenant)s AND at <= reticent._now() - %(days)s * interval '24 hours'
        FOR UPDATE SKIP LOCKED))
INSERT INTO reticent.responses VALUES (%(tenant)s, %(digest)s, %(outline)s, reticent._now())

-- response_outline --
SELECT outline FROM reticent.responses
WHERE tenant = %(tenant)s AND digest = %(digest)s AND at > reticent._now() - %(days)s * interval '24 hours'

-- response_messages --
SELECT {memory} FROM reticent._messages_among(%(scope)s, %(session)s, %(ids)s::uuid[])

-- messages_by_ref --
SELECT * FROM reticent._messages_by_ref(%(scope)s, %(session)s, %(refs)s::text[])

-- lock_templates --
SELECT pg_advisory_xact_lock(hashtext('reticent.templates'), hashtext(%(tenant)s))

-- templates --
SELECT name, version, text, created_at FROM reticent.templates WHERE tenant = %(tenant)s ORDER BY name COLLATE "C", version

-- pins --
SELECT name, version FROM reticent.pins WHERE tenant = %(tenant)s

-- add_template --
INSERT INTO reticent.templates (tenant, name, version, text) VALUES (%(tenant)s, %(name)s, %(version)s, %(text)s)

-- pin --
INSERT INTO reticent.pins VALUES (%(tenant)s, %(name)s, %(version)s) ON CONFLICT (tenant, name) DO UPDATE SET version = excluded.version

-- unpin --
DELETE FROM reticent.pins WHERE tenant = %(tenant)s AND name = %(name)s

-- put_price --
INSERT INTO reticent.prices VALUES (%(tenant)s, %(model)s, %(input)s, %(output)s)
ON CONFLICT (tenant, model) DO UPDATE SET input = excluded.input, output = excluded.output

-- remove_price --
DELETE FROM reticent.prices WHERE tenant = %(tenant)s AND model = %(model)s RETURNING model

-- costs --
WITH spent AS (
    SELECT CASE %(by)s::text WHEN 'agent' THEN agent WHEN 'project' THEN project WHEN 'workflow' THEN workflow
               WHEN 'feature' THEN feature WHEN 'model' THEN s.model WHEN 'day' THEN to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD')
               WHEN 'user' THEN coalesce(
                   (SELECT id FROM reticent.pseudonyms p WHERE p.tenant = l.tenant AND pseudonym = user_pseudonym), user_pseudonym)
           END AS name, s.*
    FROM reticent.access_log l, jsonb_to_recordset(spending) s (
        kind text, model text, input_tokens bigint, output_tokens bigint, memory_tokens bigint, cost float8)
    WHERE tenant = %(tenant)s AND spending IS NOT NULL
      AND at >= coalesce(%(since)s::timestamptz, '-infinity') AND at < coalesce(%(until)s::timestamptz, 'infinity')
      AND (%(agent)s::text IS NULL OR agent = %(agent)s) AND (%(project)s::text IS NULL OR project = %(project)s)
)
SELECT name, kind, count(*), sum(input_tokens)::bigint, sum(output_tokens)::bigint, sum(cost), count(*) FILTER (WHERE cost IS NULL),
       CASE WHEN kind = 'model' THEN least(sum(memory_tokens)::float8 / nullif(sum(input_tokens), 0), 1) END
FROM spent GROUP BY name, kind ORDER BY name COLLATE "C", kind

-- is_erased_since --
SELECT EXISTS (
    SELECT FROM (VALUES ('user', %(user)s::text), ('chat', %(chat)s::text)) subjects (kind, name),
        reticent._erasures_of(%(tenant)s, kind, ARRAY[name])
    WHERE name IS NOT NULL AND greatest(hidden_at, tombstoned_at, anonymous_purge_at) >= %(at)s)

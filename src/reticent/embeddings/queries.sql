-- recorded_models --
SELECT active, name, chosen_by, revision FROM reticent.models WHERE tenant = %(tenant)s

-- tenants_waiting --
SELECT tenant FROM reticent.models m
WHERE (name IS NULL OR name = %(model)s OR active AND name = %(other)s) AND reticent._has_pending_embeddings(m.id)

-- count_unembedded --
SELECT count(*) FROM reticent.unembedded WHERE model = (reticent._model(%(tenant)s, %(model)s)).id

-- take_unembedded --
SELECT * FROM reticent._take_unembedded(%(tenant)s, %(model)s, %(limit)s)

-- release_unembedded --
UPDATE reticent.unembedded SET due_at = reticent._now()
WHERE model = (reticent._model(%(tenant)s, %(model)s)).id AND due_at > reticent._now()
  AND (%(entries)b::bigint[] IS NULL OR entry = ANY (%(entries)b::bigint[]))

-- store_vectors --
SELECT reticent._store_vectors(%(tenant)s, %(model)s, %(revision)s, %(size)s, %(entries)b, %(values)b)

-- begin_reembed --
SELECT reticent._begin_reembed(%(tenant)s, %(model)s, %(size)s)

-- finish_reembed --
SELECT reticent._finish_reembed(%(tenant)s, %(model)s)

-- set_scale --
INSERT INTO reticent.models AS m (tenant, active, name, unrelated, related)
VALUES (%(tenant)s, true, %(model)s, %(unrelated)s, %(related)s)
ON CONFLICT (tenant, active) DO UPDATE SET name = excluded.name, unrelated = excluded.unrelated, related = excluded.related
WHERE coalesce(m.name, excluded.name) = excluded.name AND (%(replace)s OR m.related IS NULL)

-- keep_model --
SELECT reticent._keep_model(%(tenant)s, %(chosen_by)s)

-- release_model --
UPDATE reticent.models SET chosen_by = NULL WHERE tenant = %(tenant)s AND chosen_by = 'settings'

-- Fifty are a tenth of the queries that query_counts looks at.
-- note_foreign_query --
UPDATE reticent.models SET foreign_queries = (reticent._now() || foreign_queries)[:50]
WHERE tenant = %(tenant)s AND active AND chosen_by IS NULL

-- How many of the tenant's latest searches were in other languages, and how many those are in all.
-- query_counts --
SELECT (SELECT count(*) FROM reticent.models m, unnest(foreign_queries) asked
        WHERE m.tenant = %(tenant)s AND active AND (calls < 500 OR asked >= since)), searches
FROM (SELECT count(*) AS calls, min(at) AS since, count(*) FILTER (WHERE reticent._is_search(operation)) AS searches
      FROM (SELECT at, operation FROM reticent.access_log WHERE tenant = %(tenant)s ORDER BY at DESC LIMIT 500) latest) counted

-- An even sample of the tenant's texts. A document counts once, and so does a text that was stored many times.
-- sample_texts --
SELECT DISTINCT ON (CASE WHEN m.kind = 'chunk' THEN m.thread ELSE hashtextextended(m.text, 0) END) left(m.text, 1000)
FROM (SELECT entry FROM reticent.entries
      WHERE space = ANY ((SELECT reticent._indexed_spaces(%(tenant)s))::bigint[]) AND live_until > reticent._now()
      ORDER BY hashint8(entry) LIMIT %(limit)s) sample
JOIN reticent.memories m USING (entry)

-- count_to_move --
SELECT count(*) FROM reticent.entries WHERE space = ANY ((SELECT reticent._indexed_spaces(%(tenant)s))::bigint[])

-- begin_language_move --
SELECT reticent._begin_language_move(%(tenant)s, %(model)s, %(size)s, %(unrelated)s::real, %(related)s::real)

-- tenants_moving --
SELECT tenant FROM reticent.models WHERE chosen_by = 'language' AND NOT active

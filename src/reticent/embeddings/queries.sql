-- active_model --
SELECT name FROM reticent.models WHERE tenant = %(tenant)s AND active AND name IS NOT NULL

-- tenants_waiting --
SELECT tenant FROM reticent.models m
WHERE coalesce(name, %(model)s) = %(model)s AND reticent._has_pending_embeddings(m.id)

-- count_unembedded --
SELECT count(*) FROM reticent.unembedded WHERE model = (reticent._model(%(tenant)s, %(model)s)).id

-- take_unembedded --
SELECT * FROM reticent._take_unembedded(%(tenant)s, %(model)s, %(limit)s)

-- release_unembedded --
UPDATE reticent.unembedded SET due_at = reticent._now()
WHERE model = (reticent._model(%(tenant)s, %(model)s)).id AND due_at > reticent._now()
  AND (%(entries)b::bigint[] IS NULL OR entry = ANY (%(entries)b::bigint[]))

-- store_vectors --
SELECT reticent._store_vectors(%(tenant)s, %(model)s, %(size)s, %(entries)b, %(values)b)

-- begin_reembed --
SELECT reticent._begin_reembed(%(tenant)s, %(model)s, %(size)s)

-- finish_reembed --
SELECT reticent._finish_reembed(%(tenant)s, %(model)s)

-- set_scale --
INSERT INTO reticent.models AS m (tenant, active, name, unrelated, related)
VALUES (%(tenant)s, true, %(model)s, %(unrelated)s, %(related)s)
ON CONFLICT (tenant, active) DO UPDATE SET name = excluded.name, unrelated = excluded.unrelated, related = excluded.related
WHERE coalesce(m.name, excluded.name) = excluded.name AND (%(replace)s OR m.related IS NULL)

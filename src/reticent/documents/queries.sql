-- write_document --
SELECT coalesce(array_agg(entry), '{}'), (array_agg(id))[1], bool_or(recorded_at >= reticent._now()) IS TRUE
FROM reticent._write_document(%(scope)s, %(chunks)s::text::jsonb) WHERE version > 0

-- documents --
SELECT * FROM reticent._documents(%(scope)s, %(filters)s)

-- document_copies --
SELECT * FROM reticent._document_copies(%(scope)s, %(prefix)s)

-- marked_projects --
SELECT * FROM reticent._marked_projects(%(scope)s, %(mark)s)

-- set_document_forgotten --
SELECT reticent._set_document_forgotten(%(scope)s, %(name)s, %(forgetting)s)

-- texts_awaiting_vectors --
SELECT entry, text, speaker FROM reticent.memories
WHERE entry = ANY (ARRAY(SELECT entry FROM reticent.unembedded WHERE entry = ANY (%(entries)s::bigint[]))) ORDER BY entry

-- imported --
SELECT * FROM reticent._imported(%(scope)s, %(refs)s, %(owners)s)

-- withdraw_document --
SELECT reticent._withdraw_document(%(scope)s, %(name)s)

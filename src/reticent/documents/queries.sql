-- write_document --
SELECT coalesce(array_agg(entry), '{}'), (array_agg(id))[1], bool_or(recorded_at >= reticent._now()) IS TRUE
FROM reticent._write_document(%(scope)s, %(chunks)s::text::jsonb) WHERE version > 0

-- documents --
SELECT * FROM reticent._documents(%(scope)s, %(filters)s)

-- replaceable_documents --
SELECT * FROM reticent._replaceable_documents(%(scope)s, %(prefix)s)

-- audience_for --
SELECT reticent._audience_for(%(scope)s, %(audience)s)

-- projects_placed_by --
SELECT * FROM reticent._projects_placed_by(%(scope)s, %(folder_id)s)

-- set_document_forgotten --
SELECT reticent._set_document_forgotten(%(scope)s, %(name)s, %(forgetting)s)

-- texts_awaiting_vectors --
SELECT entry, text, speaker FROM reticent.memories
WHERE entry = ANY (ARRAY(SELECT entry FROM reticent.unembedded WHERE entry = ANY (%(entries)s::bigint[]))) ORDER BY entry

-- Forgets a document without keeping its file from being ingested again.
-- withdraw_document --
SELECT reticent._withdraw_document(%(scope)s, %(name)s)

-- browse_documents --
SELECT * FROM reticent._document_page(%(scope)s, %(after)s, %(limit)s)

-- replaced_version --
SELECT * FROM reticent._replaced_version(%(scope)s, %(id)s)

-- revert_document --
SELECT reticent._revert_document(%(scope)s, %(id)s)::text[]

-- Indexes for browsing documents, imports and forgotten memories.

CREATE INDEX memories_documents ON memories (space, document) WHERE document IS NOT NULL;
CREATE INDEX memories_imported ON memories (ref) WHERE starts_with(ref, 'import:');
CREATE INDEX memories_forgotten ON memories (tenant, forgotten_at, id) WHERE forgotten_at IS NOT NULL;

SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _imported, _set_document_forgotten, _own_documents, _documents;
DROP INDEX memories_imported, memories_documents;

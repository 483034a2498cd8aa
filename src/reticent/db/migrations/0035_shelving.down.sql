SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _own_forgotten, _standing, _several, _thread_page, _own_newest, _newest, _document_page;
DROP FUNCTION _imported, _set_document_forgotten, _documents;
DROP INDEX memories_forgotten, memories_imported, memories_documents;

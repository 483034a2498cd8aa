SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _marked_projects, _document_copies, _write_document, _end_chunks, _current_chunks;
DROP INDEX memories_placed;

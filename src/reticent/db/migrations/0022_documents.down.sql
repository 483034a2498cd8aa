SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _write_document, _end_chunks, _current_chunks;

SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _crew_clear, _holds_up_the_eternal, _crew_write;

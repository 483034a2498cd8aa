SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _withheld;

SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _terms, _stems, _words, _unaccented;
DROP COLLATION _folding;

SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _text_traits, _days_meant, _speaker_terms, _terms, _stems, _stem, _words, _unaccented;
DROP COLLATION _folding;

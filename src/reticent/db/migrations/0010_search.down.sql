SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _fetch, _compare, _gather, _best_by_meaning, _best_by_words, _around, _packed, _allowed;

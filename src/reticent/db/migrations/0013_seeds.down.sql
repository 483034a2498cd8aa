SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _sketch, _seeds_by_meaning, _by_meaning, _vectors_since;
DROP TYPE _hints;
DROP FUNCTION _seeds_by_words, _by_words, _named_speakers, _term_counts, _all_passing, _first_passing;

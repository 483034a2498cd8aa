SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _restrict_tag, _with_descendants, _derived_from, _resettle, _lock_tenant, _reindex, _tally,
    _speaker_marks, _unpacked, _integer_at, _traits, _indexed_spaces, _indexed_thread, _mean, _numbers, _signs,
    _halfvec, _distance;
DROP TABLE unembedded, vectors, models, tallies, postings, entries;

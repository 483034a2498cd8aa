SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _purges_due, _finish_purge, _continue_purge, _begin_purge, _purge_erased, _remove_subject, _emptied_threads, _traces,
    _labelled_calls, _pseudonyms_going;

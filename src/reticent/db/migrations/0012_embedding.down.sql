SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _finish_reembed, _begin_reembed, _drop_model, _reuse_vectors, _store_vectors, _take_unembedded,
    _is_waiting, _active_model, _model;

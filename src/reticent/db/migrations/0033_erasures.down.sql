SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _restore_erasure, _summaries_to_rebuild, _unindex_erased, _execute_erasure, _hide_erased, _decide_erasure, _erasure_to,
    _request_erasure, _attest_erasure, _preview_erasure, _new_erasure, _hold_over, _counted, _mentions, _find_erased, _names_of, _takes_all;
DROP TABLE erased, erasures;

SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _debug_activity, _debug_log, _debug_log_totals, _debug_why, _is_search, _is_reading, _is_failure, _logged, _clauses;

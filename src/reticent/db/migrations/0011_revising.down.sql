SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _set_session_ttl, _set_forgotten, _set_forgotten_in_branch, _purge_time, _rate, _revert, _revise,
    _is_wider, _add_version, _enter_to_change;

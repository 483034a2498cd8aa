SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _set_forgotten, _write, _edited, _repeated, _composed, _is_private_session, _check_quota,
    _introduce, _no_such_memory;
DROP TYPE _draft;

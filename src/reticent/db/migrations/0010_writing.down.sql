SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _write, _written, _keep_alive, _edited, _next_version, _store, _placed, _held_for_change, _repeated,
    _composed, _is_private_session, _check_quota, _introduce;
DROP TYPE _draft;

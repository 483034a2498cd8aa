SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _log_call, _caller, _open_to_gateway, _grant_functions, _drop_login, _create_login;

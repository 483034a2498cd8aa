SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _take_embedding, _unit, _checked_draft, _check_limit, _check_metadata, _check_time, _check_choice,
    _require, _scope;

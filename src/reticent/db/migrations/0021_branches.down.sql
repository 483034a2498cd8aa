SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _merge_branch, _land, _drop_branch, _close_branch, _enter_to_close, _compare_branch, _differences,
    _heir;
DROP TYPE _difference;
DROP FUNCTION _project_rows, _branches, _create_branch, _enter_project;

SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _lock_keys, _replace, _supersede, _succeed, _moment_for, _peers, _restricted_tags, _end, _set_endings,
    _tell, _events_of;
DROP TABLE events;
DROP FUNCTION _project_of;

SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _page, _messages, _history, _get, _version_of, _versions, _no_such_memory, _show;
DROP TYPE _shown;
DROP FUNCTION _admits_messages, _matches, _meets, _is_in_force, _is_known, _ending_in, _knows, _parsed_filter;
DROP TYPE _filter, _condition;

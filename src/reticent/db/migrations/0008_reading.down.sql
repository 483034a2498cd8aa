SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _page, _messages, _get, _matches, _meets, _parsed_filter;
DROP TYPE _filter, _condition;

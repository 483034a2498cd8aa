SET LOCAL search_path = reticent, pg_temp;

DROP POLICY reading ON links;
DROP FUNCTION _dependents, _links, _set_link, _is_readable;
DROP TABLE links;

SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _room, _participants, _recent, _last_summary, _situation, _version_in_use;
DROP TABLE prices, pins, templates;

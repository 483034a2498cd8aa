SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _ranked, _weighed, _period_of;

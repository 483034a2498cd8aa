SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _written_before, _may_read_all, _mark_key, _oldest_mark;
DROP TABLE idempotency_keys;

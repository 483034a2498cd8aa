SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _count_call, _readings, _log, _add_log_partition, _pseudonyms_of, _pseudonym;
DROP TABLE rate_windows, access_log, pseudonyms;
DROP FUNCTION _refuse_change, _is_scratch;
DROP SEQUENCE access_numbers;

SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _count_call;
DROP TABLE rate_windows;
DROP FUNCTION _readings, _log, _add_log_partition, _unlabelled;
DROP TABLE access_log;
DROP SEQUENCE access_numbers;
DROP FUNCTION _refuse_but_unlabelling, _is_being_purged, _refuse_change, _is_scratch, _pseudonyms_of, _pseudonym, _tombstone;
DROP TABLE tombstones, pseudonyms;

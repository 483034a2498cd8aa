SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _repeat_log, _repeat_erasure, _repeat_execution, _repeat_purge;
DROP FUNCTION _give_pseudonym CASCADE;

SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _take_unextracted, _queue_extraction;
DROP TABLE unextracted;

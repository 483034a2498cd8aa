SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _placement, _space, _fingerprint, _thread;
DROP TABLE memories, spaces;

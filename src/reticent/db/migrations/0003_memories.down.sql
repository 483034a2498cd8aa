SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _placement, _space, _layer, _line, _fingerprint, _thread;
DROP TABLE memories;
DROP SEQUENCE entry_numbers;
DROP TYPE _ending;
DROP TABLE spaces;

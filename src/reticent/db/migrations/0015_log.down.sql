DROP TABLE rate_windows;
DROP TABLE access_log;
DROP SEQUENCE access_numbers;
DROP TABLE tombstones, pseudonyms;

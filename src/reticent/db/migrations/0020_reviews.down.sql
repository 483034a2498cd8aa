SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _judge, _reviews, _end_in_favour, _unmerge, _flag;
DROP TABLE reviews;

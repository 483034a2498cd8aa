SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _changes_between, _changes_before, _changes, _with_texts, _concerns;
DROP TYPE _told;

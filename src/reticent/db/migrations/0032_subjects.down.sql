SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _exported_access, _exported, _is_withheld, _exportable;
DROP TABLE exports;
DROP FUNCTION _release_hold, _place_hold, _apply_hold, _settle_hold, _versions_of, _is_of, _subject_named;

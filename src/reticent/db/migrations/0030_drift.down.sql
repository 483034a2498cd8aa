SET LOCAL search_path = reticent, pg_temp;

CALL _hide_from_debug('postings', 'tallies', 'events', 'links', 'reviews');
DO $$ BEGIN
    EXECUTE format('REVOKE ALL ON FUNCTION _unaccented, _words, _stem, _stems, _terms, _speaker_terms, _numbers, _integer_at, '
        '_unpacked, _speaker_marks, _boosted, _project_of, _is_readable, _versions FROM %I', _debug_role());
END $$;
DROP FUNCTION _leaking_tables, _repair_orphans, _repair_index, _repair_usage, _drift_texts, _drift_sample, _drift,
    _posting_hash, _replayed;
DROP TABLE imported_usage;

SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _import_ties, _check_room, _import_memories, _import_memory, _import_usage, _store_imported, _clash, _new_endings,
    _imported_row, _may_refer_to, _is_owners, _enter_as_owner;

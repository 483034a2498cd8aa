SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _drop_tenant, _move_memories, _merge_users, _rehome, _entries_in, _open_to;

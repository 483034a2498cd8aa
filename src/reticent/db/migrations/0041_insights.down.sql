SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _debug_makeup, _debug_most_used, _debug_memories, _debug_recalls;

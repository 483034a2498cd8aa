SET LOCAL search_path = reticent, pg_temp;

CALL _hide_from_debug('memories', 'access_log', 'spaces', 'usage', 'models', 'pseudonyms', 'members', 'participants', 'tags',
    'users', 'chats', 'entries', 'vectors', 'unembedded');
DO $$ BEGIN
    EXECUTE format('REVOKE ALL ON FUNCTION _fail, _now, _user_named, _thread, _layer, _acting, _readable, _held, _actor_of, _enter, '
        '_indexed_spaces, _tiers, _aged, _age_of, _parsed_filter, _knows, _ending_in, _is_known, _is_in_force, _meets, _matches, '
        '_purge_time, _pseudonyms_of FROM %I', _debug_role());
END $$;
DROP FUNCTION _debug_list, _debug_memory, _debug_versions, _debug_counts, _debug_storage, _debug_decay,
    _inspector, _begin_debug, _keyed_hash, _known_as, _meant, _is_open, _words_of,
    _has_version_in_force, _status, _parsed_choice, _chosen, _joined_age, _is_faded, _is_expiring, _as_inspected,
    _latest_in_reach;
DROP TYPE _inspected, _choice;
DROP TABLE hash_secret;
DROP PROCEDURE _run_as_debug, _hide_from_debug, _show_to_debug, _grant_to_debug;

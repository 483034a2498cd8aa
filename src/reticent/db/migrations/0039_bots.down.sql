SET LOCAL search_path = reticent, pg_temp;

DROP TABLE bot_links, bot_messages, bot_sightings, bot_rooms;
DROP FUNCTION _merge_chats, _erasures_of, _mark_address;

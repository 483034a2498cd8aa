SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION _merge_chats;
DROP TABLE bot_links, bot_messages, bot_sightings, bot_rooms;

DROP TABLE bot_links, bot_messages, bot_sightings, bot_rooms;

DROP TABLE bot_updates;

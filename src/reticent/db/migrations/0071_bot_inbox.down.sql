ALTER TABLE bot_messages DROP COLUMN reply_to;
DROP TABLE bot_inbox;

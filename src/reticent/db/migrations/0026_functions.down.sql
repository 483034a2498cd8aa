SET LOCAL search_path = reticent, pg_temp;

DROP FUNCTION upkeep, forget, messages, recall, add_document, add_message, remember, _stored;
DROP TYPE hit, memory;

ALTER TABLE bot_sightings DROP joined, DROP is_placed;
ALTER TABLE bot_rooms DROP census;

-- What the bot needs to tell a newcomer from a member who was in a group before it.

-- A group's `Census` (see bots/census.py). All addresses of a chat hold the same one.
ALTER TABLE bot_rooms ADD census jsonb NOT NULL DEFAULT '{}';
-- The unknown members of a group keep what they could hear. A group without strangers has no such members.
UPDATE bot_rooms r SET census = jsonb_build_object('is_upgraded', true, 'counted', CASE WHEN NOT c.strangers THEN now() END)
FROM chats c WHERE (c.tenant, c.id) = (r.tenant, r.chat_id);

ALTER TABLE bot_sightings
    ADD joined bigint[],  -- the turn of the latest join that was reported
    ADD is_placed boolean NOT NULL DEFAULT true;  -- false until the bot knows since when they have been in the group

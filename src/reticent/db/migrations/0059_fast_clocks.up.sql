-- The time that a fast clock gave a message, if valid_from was corrected. A replay of the message is recognised by it.
ALTER TABLE memories ADD stated_from timestamptz;

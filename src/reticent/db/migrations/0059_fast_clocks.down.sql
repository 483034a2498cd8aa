ALTER TABLE memories DROP stated_from;

ALTER TABLE tombstones DROP spared;

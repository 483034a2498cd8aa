-- The first characters of a key's secret, by which its holder can find it in the list. Earlier keys have none.

ALTER TABLE keys ADD COLUMN prefix text;

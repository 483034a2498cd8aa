DROP TABLE memories;
DROP SEQUENCE entry_numbers;
DROP TYPE _ending;
DROP TABLE spaces;

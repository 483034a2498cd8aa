DROP TABLE narrowings;

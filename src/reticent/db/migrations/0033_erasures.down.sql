DROP TABLE erased, erasures;

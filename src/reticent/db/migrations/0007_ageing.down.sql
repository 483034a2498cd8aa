DROP TABLE session_ttls, usage;

DROP TABLE hash_secret;

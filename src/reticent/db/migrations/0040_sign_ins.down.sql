SET LOCAL search_path = reticent, pg_temp;

DROP TABLE sign_ins;

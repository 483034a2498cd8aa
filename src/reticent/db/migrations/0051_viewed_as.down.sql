UPDATE access_log SET user_pseudonym = viewed_as WHERE viewed_as IS NOT NULL;
ALTER TABLE access_log DROP viewed_as;

ALTER TABLE models DROP chosen_by, DROP foreign_queries, DROP revision;

-- Ties the stored answers to their questions, and to what has ended or is going to.
SELECT _tie_older_answers(tenant, array_agg(entry)) FROM memories WHERE role = 'assistant' GROUP BY tenant;

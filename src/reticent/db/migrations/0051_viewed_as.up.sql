-- The pseudonym of the user whose view the credential's holder took. The row then has no user.
ALTER TABLE access_log ADD viewed_as text;

-- Earlier rows name that user as the reader. A recall can word its own source, so another call must show that the key
-- was used in the dashboard.
UPDATE access_log SET viewed_as = user_pseudonym, user_pseudonym = NULL
WHERE source = 'dashboard' AND user_pseudonym IS NOT NULL AND (tenant, credential) IN (
    SELECT tenant, id::text FROM keys WHERE user_id IS NULL
    INTERSECT
    SELECT tenant, credential FROM access_log WHERE source = 'dashboard' AND operation <> 'recall');

-- Earlier exports of a user were not among that user's readings.
UPDATE access_log l SET owners = ARRAY[subject]
WHERE operation = 'privacy.export' AND outcome = 'ok' AND owners = '{}'
  AND EXISTS (SELECT FROM pseudonyms WHERE tenant = l.tenant AND pseudonym = l.subject AND kind = 'user');

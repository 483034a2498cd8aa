-- Spellings of one tag become one tag, with the narrowest of their settings.
WITH spellings AS (
    SELECT tenant, id, areas, _tag_key(id) AS key,
           first_value(id) OVER (PARTITION BY tenant, _tag_key(id) ORDER BY restricted DESC, id = _tag_key(id) DESC, id COLLATE "C") AS kept
    FROM tags
), dropped AS (
    DELETE FROM tags t USING spellings s WHERE (t.tenant, t.id) = (s.tenant, s.id) AND s.id <> s.kept RETURNING s.tenant, s.kept, s.areas
)
UPDATE tags t SET areas = ARRAY(
    SELECT DISTINCT area FROM spellings one, unnest(one.areas) area
    WHERE (one.tenant, one.kept) = (t.tenant, t.id)
      AND NOT EXISTS (SELECT FROM spellings other WHERE (other.tenant, other.kept) = (t.tenant, t.id) AND area <> ALL (other.areas)))
WHERE (tenant, id) IN (SELECT tenant, kept FROM dropped WHERE areas IS NOT NULL);

-- Memories that are tagged in another spelling move behind the restriction.
SELECT _resettle(tenant, ids) FROM (
    SELECT m.tenant, array_agg(DISTINCT m.id) AS ids FROM memories m JOIN spaces s ON s.id = m.space
    WHERE m.tags <> '{}' AND m.tenant IN (SELECT tenant FROM tags WHERE restricted)
      AND s.restricted_tags <> _restricted_among(m.tenant, m.tags)
    GROUP BY m.tenant) misplaced;

-- Every rating was added to the confidence. The log has them all, so only each person's last is kept.
SELECT _repair_usage(tenant, ids) FROM (
    SELECT tenant, array_agg(DISTINCT memory_ids[1]) AS ids FROM access_log
    WHERE operation = 'rate' AND outcome = 'ok' AND memory_ids <> '{}' GROUP BY tenant) rated;

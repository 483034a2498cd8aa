-- topic_parts --
SELECT reticent._topic_parts(%(text)s)

-- There is one row for each memory, or a single row without one.
-- forget_about --
WITH done AS MATERIALIZED (SELECT reticent._forget_about(%(scope)s, %(request)s) AS report)
SELECT CASE WHEN coalesce(ordinality, 1) = 1 THEN jsonb_build_object(
    'id', (report).id, 'rewritten', (report).rewritten, 'values_removed', (report).values_removed,
    'others_remain', (report).others_remain, 'is_unclear', (report).is_unclear) END, {memory}
FROM done LEFT JOIN unnest((report).memories) WITH ORDINALITY listed ON true ORDER BY ordinality

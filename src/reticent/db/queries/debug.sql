-- debug_list --
SELECT * FROM reticent._debug_list(%(caller)s, %(choice)s, %(before)s, %(id)s)

-- debug_memory --
SELECT * FROM reticent._debug_memory(%(caller)s, %(id)s)

-- debug_versions --
SELECT * FROM reticent._debug_versions(%(caller)s, %(id)s, %(before)s, %(limit)s + 1)

-- debug_counts --
SELECT * FROM reticent._debug_counts(%(caller)s, %(choice)s)

-- debug_storage --
SELECT * FROM reticent._debug_storage(%(caller)s, %(choice)s)

-- debug_decay --
SELECT * FROM reticent._debug_decay(%(caller)s, %(choice)s, %(days)s::integer[])

-- debug_activity --
SELECT * FROM reticent._debug_activity(%(caller)s, %(choice)s)

-- debug_log --
SELECT number, at, operation, outcome, degraded, credential, user_pseudonym, agent, project, chat_pseudonym, area,
       subject, memory_ids, scores, request_id, trace_id, source, workflow, feature, tokens, cost, duration_ms, viewed_as
FROM reticent._debug_log(%(caller)s, %(choice)s, %(before)s, %(number)s)

-- debug_log_totals --
SELECT * FROM reticent._debug_log_totals(%(caller)s, %(choice)s)

-- debug_why --
SELECT * FROM reticent._debug_why(%(caller)s, %(scope)s, %(id)s, %(view)s, %(tests)s)

-- The log's partitions count as one table.
-- table_health --
SELECT coalesce(pg_partition_root(relid), relid)::oid::regclass::text, sum(n_live_tup)::bigint, sum(n_dead_tup)::bigint,
       sum(pg_table_size(relid))::bigint, sum(pg_indexes_size(relid))::bigint,
       sum((SELECT count(*) FROM pg_index WHERE indrelid = relid AND NOT indisvalid))::bigint,
       max(greatest(last_vacuum, last_autovacuum))
FROM pg_stat_user_tables WHERE schemaname = 'reticent' GROUP BY 1 ORDER BY sum(pg_total_relation_size(relid)) DESC, 1

-- drift --
SELECT * FROM reticent._drift(%(caller)s)

-- drift_sample --
SELECT sample[:coalesce(%(most)s::integer, cardinality(sample))], cardinality(sample) FROM reticent._drift_sample(%(caller)s) sample

-- drift_texts --
SELECT * FROM reticent._drift_texts(%(caller)s, %(entries)s::bigint[])

-- repair_usage --
SELECT reticent._repair_usage(%(tenant)s, %(ids)s::uuid[])

-- repair_index --
SELECT reticent._repair_index(%(tenant)s, %(entries)s::bigint[], %(stale)s::bigint[])

-- repair_orphans --
SELECT reticent._repair_orphans(%(tenant)s, %(ids)s::uuid[])

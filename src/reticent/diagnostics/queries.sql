-- debug_list --
SELECT * FROM reticent._debug_list(%(caller)s, %(filters)s, %(before)s, %(id)s)

-- debug_memory --
SELECT * FROM reticent._debug_memory(%(caller)s, %(id)s)

-- debug_versions --
SELECT * FROM reticent._debug_versions(%(caller)s, %(id)s, %(before)s, %(limit)s + 1)

-- debug_counts --
SELECT * FROM reticent._debug_counts(%(caller)s, %(filters)s)

-- debug_storage --
SELECT * FROM reticent._debug_storage(%(caller)s, %(filters)s)

-- debug_decay --
SELECT * FROM reticent._debug_decay(%(caller)s, %(filters)s, %(days)s::integer[])

-- debug_activity --
SELECT * FROM reticent._debug_activity(%(caller)s, %(filters)s)

-- debug_log --
SELECT number, at, operation, outcome, degraded, credential, user_pseudonym, agent, project, chat_pseudonym, area,
       subject, memory_ids, scores, request_id, trace_id, source, workflow, feature, tokens, cost, duration_ms, viewed_as
FROM reticent._debug_log(%(caller)s, %(filters)s, %(before)s, %(number)s)

-- debug_log_totals --
SELECT * FROM reticent._debug_log_totals(%(caller)s, %(filters)s)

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

-- server_state --
SELECT current_setting('server_version_num')::integer, split_part(current_setting('server_version'), ' ', 1),
       current_setting('server_encoding'), current_setting('transaction_read_only')::boolean, pg_database_size(current_database()),
       (SELECT extversion FROM pg_extension WHERE extname = 'vector'),
       (SELECT default_version FROM pg_available_extensions WHERE name = 'vector')

-- Each fault, with the statement that fixes it.
-- security_faults --
WITH roles AS (
    SELECT * FROM pg_roles WHERE rolname IN (reticent._scope_role(), reticent._caller_role(), reticent._debug_role())
), tables AS (
    SELECT * FROM pg_class WHERE relnamespace = 'reticent'::regnamespace AND relkind IN ('r', 'p')
)
SELECT format('The table %%I does not force row-level security.', relname),
       format('ALTER TABLE reticent.%%I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', relname)
FROM tables WHERE NOT (relrowsecurity AND relforcerowsecurity)
UNION ALL
SELECT format('The role %%I can bypass the policies or log in.', rolname), format('ALTER ROLE %%I NOSUPERUSER NOBYPASSRLS NOLOGIN', rolname)
FROM roles WHERE rolsuper OR rolbypassrls OR rolcanlogin
UNION ALL
SELECT format('The function %%I does not run as its restricted role.', proname),
       format('ALTER FUNCTION reticent.%%1$I SECURITY DEFINER; ALTER FUNCTION reticent.%%1$I OWNER TO %%2$I', proname, expected)
FROM pg_proc p, LATERAL (SELECT CASE obj_description(p.oid, 'pg_proc')
    WHEN 'Runs as scope' THEN reticent._scope_role() WHEN 'Runs as debug' THEN reticent._debug_role() END) role (expected)
WHERE pronamespace = 'reticent'::regnamespace AND expected IS NOT NULL AND (pg_get_userbyid(proowner) <> expected OR NOT prosecdef)
UNION ALL
SELECT format('The debug role can change the table %%I.', relname),
       format('REVOKE INSERT, UPDATE, DELETE, TRUNCATE ON reticent.%%I FROM PUBLIC, %%I', relname, rolname)
FROM tables t, roles r WHERE rolname = reticent._debug_role() AND NOT rolsuper
  AND (has_table_privilege(r.oid, t.oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(r.oid, t.oid, 'INSERT, UPDATE'))

-- leaking_tables --
SELECT * FROM reticent._leaking_tables()

-- model_state --
SELECT name, dimensions, revision, active, (SELECT count(*) FROM reticent.unembedded WHERE model = m.id AND due_at <= reticent._now())
FROM reticent.models m WHERE tenant = %(tenant)s ORDER BY active DESC

-- debug_breakdown --
SELECT * FROM reticent._debug_breakdown(%(caller)s, %(filters)s, %(starts)s::timestamptz[])

-- debug_most_used --
SELECT * FROM reticent._debug_most_used(%(caller)s, %(filters)s)

-- debug_memories --
SELECT * FROM reticent._debug_memories(%(caller)s, %(ids)s::uuid[])

-- debug_recalls --
SELECT * FROM reticent._debug_recalls(%(caller)s, %(filters)s, %(starts)s::timestamptz[])

-- withheld --
SELECT memory_id::text, clause, visibility, person, inherited, groups, left_at, joined_at
FROM reticent._withheld(%(own)s, %(room)s, %(ids)s::uuid[], %(versions)s::integer[])

-- ids_between --
SELECT DISTINCT id FROM (
    SELECT tenant, id FROM reticent.memories
    UNION ALL SELECT tenant, id FROM reticent.forgettings
    UNION ALL SELECT tenant, id FROM reticent.reviews
    UNION ALL SELECT tenant, id FROM reticent.keys
    UNION ALL SELECT tenant, id FROM reticent.erasures
    UNION ALL SELECT tenant, id FROM reticent.holds
    UNION ALL SELECT tenant, import_id FROM reticent.import_members
) ids WHERE tenant = %(tenant)s AND id BETWEEN %(first)s AND %(last)s LIMIT 2

-- draft_readers --
SELECT * FROM reticent._draft_readers(%(scope)s, %(id)s, %(draft)s, %(most)s)

-- try_narrowing --
SELECT changed, ids::text[] FROM reticent._try_narrowing(%(scope)s, %(id)s, %(visibility)s, %(audience)s, %(tags)s::text[])

-- readers_of_any --
SELECT * FROM reticent._readers_of_any(%(scope)s, %(ids)s::uuid[], %(most)s)

-- chunks_forgotten_with --
SELECT ARRAY(
    SELECT chunk.id::text FROM reticent.memories first JOIN reticent.memories chunk USING (tenant, line, document, forgotten_at)
    WHERE first.id = %(id)s AND tenant = %(tenant)s AND first.replaced_at IS NULL AND chunk.replaced_at IS NULL)

-- undoable_forgettings --
SELECT * FROM reticent._undoable_forgettings(%(scope)s, %(most)s)

-- hidden_with --
SELECT reticent._hidden_with(%(tenant)s, %(ids)s::uuid[])::text[]

-- count_visible --
SELECT count(*) FROM reticent.memories
WHERE id IN (SELECT unnest(%(ids)s::uuid[])) AND tenant = %(tenant)s AND replaced_at IS NULL AND hidden_from > reticent._now()

-- readable_counts --
SELECT * FROM reticent._readable_counts(%(tenant)s, %(people)s::text[])

-- tags_on_offer --
SELECT * FROM reticent._tags_on_offer(%(scope)s, %(with_declared)s, %(most)s)

-- count_tag_uses --
SELECT tag, count(*) FROM reticent.memories JOIN unnest(%(tags)s::text[]) tag ON reticent._has_tags(tags, ARRAY[reticent._tag_key(tag)])
WHERE tenant = %(tenant)s AND tags <> '{}' AND visibility <> 'private' AND replaced_at IS NULL AND hidden_from > reticent._now()
GROUP BY tag

-- key_prefixes --
SELECT id, prefix FROM reticent.keys WHERE tenant = %(tenant)s AND prefix IS NOT NULL

-- The log has no index by credential, so only its latest rows are read.
-- key_uses --
SELECT credential, max(at), min(at) FROM (
    SELECT credential, at FROM reticent.access_log WHERE tenant = %(tenant)s ORDER BY at DESC LIMIT %(most)s) latest GROUP BY credential

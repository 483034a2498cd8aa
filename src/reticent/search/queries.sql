-- primary_position --
SELECT pg_postmaster_start_time(),
       concat_ws('/', (pg_control_system()).system_identifier, current_database(),
                 ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::integer),
       CASE current_setting('synchronous_commit') WHEN 'off' THEN pg_current_wal_insert_lsn()
           ELSE pg_current_wal_flush_lsn() END::text,
       pg_current_wal_insert_lsn()::text, statement_timestamp()

-- replica_status --
-- WAL positions are comparable only within one timeline: after a failover, the old primary's replicas may be far ahead.
-- The clocks are compared too: on a replica whose clock is behind, a memory just written would not be valid yet.
SELECT pg_is_in_recovery() AND %(lineage)s = concat_ws('/', (pg_control_system()).system_identifier, current_database(),
           greatest((pg_control_checkpoint()).timeline_id, (pg_control_recovery()).min_recovery_end_timeline)),
       pg_last_wal_replay_lsn() >= %(flushed)s::text::pg_lsn AND statement_timestamp() >= %(at)s,
       pg_last_wal_replay_lsn() >= %(inserted)s::text::pg_lsn,
       set_config('lock_timeout', '100ms', true), set_config('statement_timeout', '10s', true)

-- scope_lacks_vectors --
SELECT EXISTS (
    SELECT FROM reticent.unembedded u
    WHERE model = (SELECT id FROM reticent.models WHERE tenant = %(tenant)s AND active)
      AND (SELECT space FROM reticent.entries WHERE entry = u.entry) = ANY ((SELECT reticent._enter(%(scope)s))::bigint[]))

-- gather --
SELECT *, pg_postmaster_start_time()
FROM reticent._gather(%(scope)s, %(filters)s, %(query)s, %(framing)s, %(dimensions)s, %(whole)s, %(initial_limit)s)

-- room_on_server --
SELECT digest || pg_postmaster_start_time(), is_alone FROM reticent._room(%(scope)s)

-- vectors --
SELECT reticent._vectors(%(scope)s, %(model)s, %(entries)b)

-- compare --
SELECT * FROM reticent._compare(
    %(scope)s, %(filters)s, %(model)s, %(vector)b, %(known)b,
    ROW(%(spaces)b::bigint[], %(snapshots)s::text[]::pg_snapshot[], %(suggested)b::bigint[]),
    CASE WHEN %(period_start)s::timestamptz IS NOT NULL THEN tstzrange(%(period_start)s, %(period_end)s) END,
    %(speakers)s::integer[], %(initial_limit)s)

-- fetch --
SELECT entry, {memory} FROM reticent._fetch(%(scope)s, %(filters)s, %(entries)b)

-- neighbours --
SELECT hit, side, {memory}
FROM (SELECT hit, side, (memory).* FROM reticent._neighbours(%(scope)s, %(filters)s, %(entries)b, %(limit)s)) found

-- binary_index --
SELECT centre, taken::text, rows
FROM reticent._binary_index(%(scope)s, %(size)s, %(space)s, %(centre)b, %(snapshot)s::text::pg_snapshot)

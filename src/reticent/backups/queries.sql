-- Fix the text formats, so that any server can read the backup, and lift the host's timeouts.
-- backup_settings --
SELECT set_config(name, value, true) FROM (VALUES
    ('TimeZone', 'UTC'), ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'), ('bytea_output', 'hex'),
    ('statement_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), ('transaction_timeout', '0')) setting (name, value)
WHERE current_setting(name, true) IS NOT NULL

-- Transaction ids mean nothing on another server, so they are left to their defaults. Sessions start afresh.
-- backup_tables --
SELECT relname::text,
       ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
             AND atttypid <> 'xid8'::regtype ORDER BY attnum),
       ARRAY(SELECT DISTINCT p.relname::text FROM pg_constraint JOIN pg_class p ON p.oid = confrelid WHERE conrelid = c.oid AND p.oid <> c.oid),
       pg_has_role(relowner, 'USAGE')
FROM pg_class c
WHERE relnamespace = to_regnamespace('reticent') AND relkind IN ('r', 'p') AND NOT relispartition AND relpersistence = 'p'
  AND relname NOT IN ('migrations', 'code_versions', 'sign_ins')
ORDER BY 1

-- backup_sequences --
SELECT sequencename::text, last_value FROM pg_sequences
WHERE schemaname = 'reticent' AND last_value IS NOT NULL

-- backup_months --
SELECT to_date(right(relname, 7), 'YYYY_MM') FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
WHERE inhparent = to_regclass('reticent.access_log') ORDER BY 1

-- backup_time --
SELECT now()

-- restore_sequence --
SELECT setval(('reticent.' || quote_ident(%(name)s))::regclass, %(value)s)

-- restore_month --
SELECT reticent._add_log_partition(%(month)s::date::timestamp AT TIME ZONE 'UTC')

-- Roles belong to the server. The role itself is left alone, since the database that was backed up may still use it.
-- revoke_logins --
UPDATE reticent.keys SET revoked_at = now() WHERE login IS NOT NULL AND revoked_at IS NULL RETURNING tenant, name

-- attest_restore --
SELECT reticent._attest(jsonb_build_object('tenant', tenant, 'credential', 'database'), 'backup.restore', %(facts)s)
FROM reticent.compliance_heads

-- chain_heads --
SELECT tenant, number, hash FROM reticent.compliance_heads WHERE number > 0 AND NOT reticent._is_scratch(tenant)

-- all_chains --
SELECT tenant, number, at, action, credential, actor, subject, object, reference, framework, details::text, memory_ids, encode(hash, 'hex')
FROM reticent.compliance_log WHERE NOT reticent._is_scratch(tenant) ORDER BY tenant, number

-- extend_chains --
COPY reticent.compliance_log (tenant, number, at, action, credential, actor, subject, object, reference, framework, details, memory_ids, hash)
FROM STDIN

-- move_heads --
INSERT INTO reticent.compliance_heads (tenant, number, hash)
SELECT tenant, number, hash FROM reticent.compliance_log WHERE tenant = %(tenant)s ORDER BY number DESC LIMIT 1
ON CONFLICT (tenant) DO UPDATE SET number = excluded.number, hash = excluded.hash

-- replay_log --
SELECT outcome, count(*) FROM reticent._replay_log(%(by)s, %(after)s) outcome WHERE outcome IS NOT NULL GROUP BY 1 ORDER BY outcome COLLATE "C"

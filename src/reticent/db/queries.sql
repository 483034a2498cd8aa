-- lock_schema --
SELECT pg_advisory_xact_lock(hashtext('reticent.migrations'), 0)

-- schema_tables --
SELECT to_regclass('reticent.migrations') IS NOT NULL, to_regclass('reticent.code_versions') IS NOT NULL

-- applied_code --
SELECT checksum, declarations, files, checksum <> %(own)s AND EXISTS (SELECT FROM reticent.code_versions WHERE checksum = %(own)s)
FROM reticent.code_versions ORDER BY number DESC LIMIT 1

-- last_migration --
SELECT version, name, release FROM reticent.migrations ORDER BY version DESC LIMIT 1

-- enable_pgvector --
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public

-- ping --
SELECT true

-- backend --
SELECT pg_backend_pid()

-- watch_client --
-- The server then ends a statement whose client has disconnected, or whose client's machine has stopped answering.
SELECT set_config('client_connection_check_interval', '1s', %(is_local)s), CASE WHEN NOT %(is_local)s THEN
    set_config('tcp_keepalives_idle', '30', false) || set_config('tcp_keepalives_interval', '10', false)
    || set_config('tcp_keepalives_count', '3', false) END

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

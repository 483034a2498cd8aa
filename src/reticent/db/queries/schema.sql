-- lock_schema --
SELECT pg_advisory_xact_lock(hashtext('reticent.migrations'), 0)

-- has_schema --
SELECT EXISTS (
    SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = 'reticent' AND c.relname = 'migrations')

-- last_migration --
SELECT version, name, release FROM reticent.migrations ORDER BY version DESC LIMIT 1

-- enable_pgvector --
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public

-- ping --
SELECT true

-- drop_tenant --
SELECT reticent._drop_tenant(%(tenant)s)

-- backend --
SELECT pg_backend_pid()

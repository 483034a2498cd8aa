-- Settings that bind every process and the SQL functions.
CREATE TABLE tenant_settings (
    tenant text PRIMARY KEY,
    redact_stored text[] NOT NULL DEFAULT '{}'  -- the kinds that are redacted before text is stored
);

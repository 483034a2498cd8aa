-- The dashboard's sessions, and the one-time links that open one. Each stands for a key, and ends with it.

CREATE TABLE sign_ins (
    digest bytea PRIMARY KEY,  -- unique across tenants, because the secret is what names the tenant
    tenant text NOT NULL,
    key_id uuid NOT NULL,
    is_link boolean NOT NULL,
    ends_at timestamptz NOT NULL,
    FOREIGN KEY (tenant, key_id) REFERENCES keys ON DELETE CASCADE
);
CREATE INDEX ON sign_ins (tenant, key_id);

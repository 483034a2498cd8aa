-- OAuth's authorization codes, access tokens and refresh tokens. Each consent is one key, which its tokens stand for.

CREATE TABLE oauth_tokens (
    digest bytea PRIMARY KEY,  -- unique across tenants, because the secret is what names the tenant
    tenant text NOT NULL,
    key_id uuid NOT NULL,
    granted_by uuid NOT NULL,  -- the key of whoever consented
    client_id text NOT NULL,
    kind text NOT NULL CHECK (kind IN ('code', 'access', 'refresh')),
    scopes text[] NOT NULL CHECK (scopes <@ '{read,write}'),
    ends_at timestamptz NOT NULL,
    used_at timestamptz,
    code_challenge text CHECK ((code_challenge IS NOT NULL) = (kind = 'code')),
    redirect_uri text,
    FOREIGN KEY (tenant, key_id) REFERENCES keys ON DELETE CASCADE,
    FOREIGN KEY (tenant, granted_by) REFERENCES keys ON DELETE CASCADE
);
CREATE INDEX ON oauth_tokens (tenant, key_id);
CREATE INDEX ON oauth_tokens (tenant, granted_by);
CREATE INDEX ON oauth_tokens (tenant, ends_at);

-- Exports that wait to be downloaded.

-- Signed links. An export is made as it is downloaded, so no file waits anywhere.
CREATE TABLE exports (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),  -- unique across tenants, because the link is what names the tenant
    tenant text NOT NULL,
    subject_kind text NOT NULL,
    subject text NOT NULL,
    format text NOT NULL,
    with_access boolean NOT NULL,
    credential text NOT NULL,
    secret bytea NOT NULL,
    expires_at timestamptz NOT NULL
);

-- The usage that an import brought, which the drift check starts from.

-- The usage with which an imported memory arrived, which no log here accounts for. It is null for an unused one.
CREATE TABLE imported_usage (
    entry bigint PRIMARY KEY REFERENCES memories ON DELETE CASCADE,  -- the latest version at that time
    tenant text NOT NULL,
    at timestamptz NOT NULL,
    usage usage
);

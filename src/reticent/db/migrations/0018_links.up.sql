-- Named links from a memory to another, or to a URL.

CREATE TABLE links (
    tenant text NOT NULL,
    source uuid NOT NULL,
    name text NOT NULL,
    target uuid,
    url text CHECK ((url IS NULL) <> (target IS NULL)),
    read_at timestamptz,
    project_id text,  -- of the branch that made it
    branch text,
    created_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX ON links (source, tenant, name, coalesce(target::text, md5(url)), coalesce(branch, ''));
CREATE INDEX ON links (target) WHERE target IS NOT NULL;

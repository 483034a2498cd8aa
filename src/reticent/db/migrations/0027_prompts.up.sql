-- What a prompt is made of beside its memories, and what models cost.

CREATE TABLE templates (
    tenant text NOT NULL,
    name text NOT NULL,
    version integer NOT NULL,
    text text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, name, version)
);

-- Without a pin, a template's latest version is used. Version 0 is the one that comes with Reticent.
CREATE TABLE pins (
    tenant text NOT NULL,
    name text NOT NULL,
    version integer NOT NULL,
    PRIMARY KEY (tenant, name)
);

-- In USD for a million tokens.
CREATE TABLE prices (
    tenant text NOT NULL,
    model text NOT NULL,
    input double precision NOT NULL,
    output double precision NOT NULL,
    PRIMARY KEY (tenant, model)
);

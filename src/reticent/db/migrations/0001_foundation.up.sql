-- The schema, pgvector and the restricted roles. It runs before any function exists.


DO $$
BEGIN
    IF current_setting('server_version_num')::int < 150000 THEN
        RAISE EXCEPTION USING ERRCODE = 'RT006', MESSAGE = format(
            'This server runs PostgreSQL %s, and Reticent needs 15 or newer. Upgrade the server.',
            current_setting('server_version'));
    ELSIF current_setting('server_encoding') <> 'UTF8' THEN
        RAISE EXCEPTION USING ERRCODE = 'RT006', MESSAGE = format(
            'This database is encoded in %s. Use one made with: CREATE DATABASE ... ENCODING UTF8 TEMPLATE template0',
            current_setting('server_encoding'));
    END IF;
    -- IF NOT EXISTS would ask for the right to create schemas even when one was made for us.
    IF to_regnamespace('reticent') IS NULL THEN
        CREATE SCHEMA reticent;
    END IF;
EXCEPTION WHEN insufficient_privilege THEN
    RAISE EXCEPTION USING ERRCODE = 'RT006', MESSAGE = format(
        'The role %1$I may not create a schema here. As the database''s owner, run: CREATE SCHEMA reticent AUTHORIZATION %1$I',
        current_user);
END $$;

SET LOCAL search_path = reticent, pg_temp;

CREATE TABLE migrations (
    version integer PRIMARY KEY,
    name text NOT NULL,
    release text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
);

DO $$
DECLARE
    installed text := (SELECT extversion FROM pg_extension WHERE extname = 'vector');
    available text := (SELECT default_version FROM pg_available_extensions WHERE name = 'vector');
BEGIN
    IF coalesce(installed, available) IS NULL THEN
        RAISE EXCEPTION USING ERRCODE = 'RT006', MESSAGE = format('This server has no pgvector. Install pgvector 0.8 or newer on it, then run in this database as a superuser: CREATE EXTENSION vector');
    ELSIF (regexp_match(coalesce(installed, available), '^(\d+)\.(\d+)'))::int[] < '{0,8}' THEN
        RAISE EXCEPTION USING ERRCODE = 'RT006', MESSAGE = format('This database has pgvector %s, and Reticent needs 0.8 or newer. Upgrade the server''s pgvector package, then run as a superuser: %s',
            coalesce(installed, available),
            CASE WHEN installed IS NULL THEN 'CREATE EXTENSION vector' ELSE 'ALTER EXTENSION vector UPDATE' END);
    ELSIF installed IS NULL THEN
        CREATE EXTENSION vector WITH SCHEMA reticent;
    END IF;
EXCEPTION WHEN insufficient_privilege THEN
    RAISE EXCEPTION USING ERRCODE = 'RT006', MESSAGE = format('pgvector is not enabled in this database, and the role %I may not enable it. Run in this database as a superuser: CREATE EXTENSION vector',
        current_user::text);
END $$;

-- Roles belong to the whole server, so each owner gets its own: a shared one would join their databases.
-- Reads and writes run as the scope role, and debugging as the debug role. Database logins are members of the caller role.
DO $$
DECLARE
    suffix text := left(encode(sha256(convert_to(current_user, 'UTF8')), 'hex'), 8);
    purpose text;
    restricted text;
BEGIN
    FOREACH purpose IN ARRAY '{scope,caller,debug}'::text[] LOOP
        restricted := format('reticent_%s_%s', purpose, suffix);
        BEGIN
            IF to_regrole(restricted) IS NULL THEN
                EXECUTE format('CREATE ROLE %I NOLOGIN', restricted);
            END IF;
        EXCEPTION WHEN duplicate_object OR unique_violation THEN
            NULL;  -- Another database of this owner made it just now.
        END;
        IF NOT pg_has_role(restricted, 'USAGE') THEN
            EXECUTE format('GRANT %I TO %I', restricted, current_user);
        END IF;
        IF (SELECT rolsuper OR rolbypassrls OR rolcanlogin FROM pg_roles WHERE rolname = restricted) THEN
            RAISE EXCEPTION USING ERRCODE = 'RT006', MESSAGE = format('The role %1$I must be bound by row-level security. Run as a superuser: ALTER ROLE %1$I NOSUPERUSER NOBYPASSRLS NOLOGIN', restricted);
        END IF;
        EXECUTE format('GRANT USAGE ON SCHEMA reticent TO %I', restricted);
        EXECUTE format('CREATE FUNCTION %I() RETURNS text LANGUAGE sql IMMUTABLE RETURN %L', '_' || purpose || '_role', restricted);
    END LOOP;
EXCEPTION WHEN insufficient_privilege THEN
    RAISE EXCEPTION USING ERRCODE = 'RT006', MESSAGE = format('The role %I may not set up Reticent''s restricted roles. Run as a superuser: %s', current_user::text, (
        SELECT string_agg(CASE WHEN to_regrole(name) IS NULL THEN format('CREATE ROLE %I NOLOGIN; ', name) ELSE '' END
                          || format('GRANT %I TO %I WITH ADMIN OPTION', name, current_user), '; ')
        FROM unnest(ARRAY['reticent_scope_' || suffix, 'reticent_caller_' || suffix, 'reticent_debug_' || suffix]) name));
END $$;

-- Whoever could create a function here could have it run with the owner's rights.
DO $$
DECLARE
    grantee text;
BEGIN
    FOR grantee IN
        SELECT DISTINCT CASE given.grantee WHEN 0 THEN 'PUBLIC' ELSE given.grantee::regrole::text END FROM pg_namespace, aclexplode(nspacl) given
        WHERE nspname = 'reticent' AND given.grantee <> nspowner
          AND pg_get_userbyid(given.grantee) NOT IN (current_user, _scope_role(), _caller_role(), _debug_role())
    LOOP
        EXECUTE format('REVOKE ALL ON SCHEMA reticent FROM %s', grantee);
    END LOOP;
END $$;

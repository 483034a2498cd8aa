-- The schema, the restricted roles, and what the other migrations share.
-- Names that start with an underscore are private, and may change in any release.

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

-- Every deliberate error has one of these stable codes.
CREATE FUNCTION _fail(error text, message text, VARIADIC arguments text[] DEFAULT '{}') RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = format(message, VARIADIC arguments), ERRCODE = CASE error
        WHEN 'InvalidInput' THEN 'RT001' WHEN 'NotFound' THEN 'RT002' WHEN 'Forbidden' THEN 'RT003'
        WHEN 'Conflict' THEN 'RT004' WHEN 'LimitExceeded' THEN 'RT005' WHEN 'Unavailable' THEN 'RT006'
        WHEN 'MemoryOff' THEN 'RT007' END;
END $$;

-- The only clock, so that a simulation can put another in its place.
CREATE FUNCTION _now() RETURNS timestamptz LANGUAGE sql STABLE RETURN statement_timestamp();

DO $$
DECLARE
    installed text := (SELECT extversion FROM pg_extension WHERE extname = 'vector');
    available text := (SELECT default_version FROM pg_available_extensions WHERE name = 'vector');
BEGIN
    IF coalesce(installed, available) IS NULL THEN
        PERFORM _fail('Unavailable', 'This server has no pgvector. Install pgvector 0.8 or newer on it, then run in this database as a superuser: CREATE EXTENSION vector');
    ELSIF (regexp_match(coalesce(installed, available), '^(\d+)\.(\d+)'))::int[] < '{0,8}' THEN
        PERFORM _fail('Unavailable', 'This database has pgvector %s, and Reticent needs 0.8 or newer. Upgrade the server''s pgvector package, then run as a superuser: %s',
            coalesce(installed, available),
            CASE WHEN installed IS NULL THEN 'CREATE EXTENSION vector' ELSE 'ALTER EXTENSION vector UPDATE' END);
    ELSIF installed IS NULL THEN
        CREATE EXTENSION vector WITH SCHEMA reticent;
    END IF;
EXCEPTION WHEN insufficient_privilege THEN
    PERFORM _fail('Unavailable', 'pgvector is not enabled in this database, and the role %I may not enable it. Run in this database as a superuser: CREATE EXTENSION vector',
        current_user::text);
END $$;

CREATE FUNCTION _pgvector_schema() RETURNS text LANGUAGE sql STABLE
RETURN (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector');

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
            PERFORM _fail('Unavailable', 'The role %1$I must be bound by row-level security. Run as a superuser: ALTER ROLE %1$I NOSUPERUSER NOBYPASSRLS NOLOGIN', restricted);
        END IF;
        EXECUTE format('GRANT USAGE ON SCHEMA reticent TO %I', restricted);
        EXECUTE format('CREATE FUNCTION %I() RETURNS text LANGUAGE sql IMMUTABLE RETURN %L', '_' || purpose || '_role', restricted);
    END LOOP;
EXCEPTION WHEN insufficient_privilege THEN
    PERFORM _fail('Unavailable', 'The role %I may not set up Reticent''s restricted roles. Run as a superuser: %s', current_user::text, (
        SELECT string_agg(CASE WHEN to_regrole(name) IS NULL THEN format('CREATE ROLE %I NOLOGIN; ', name) ELSE '' END
                          || format('GRANT %I TO %I WITH ADMIN OPTION', name, current_user), '; ')
        FROM unnest(ARRAY['reticent_scope_' || suffix, 'reticent_caller_' || suffix, 'reticent_debug_' || suffix]) name));
END $$;

CREATE PROCEDURE _grant_to_scope(privileges text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT %s TO %I', privileges, _scope_role());
END $$;

-- The planner cannot see how large a scope is, and a plan made while the tables were small is kept.
CREATE PROCEDURE _plan_by_index(VARIADIC functions regproc[]) LANGUAGE plpgsql AS $$
DECLARE
    function regproc;
BEGIN
    FOREACH function IN ARRAY functions LOOP
        EXECUTE format('ALTER FUNCTION %s SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off '
            'SET max_parallel_workers_per_gather = 0 SET plan_cache_mode = force_generic_plan', function);
    END LOOP;
END $$;

-- A function that the restricted role owns runs under the policies, even when a superuser calls it.
CREATE PROCEDURE _run_as_scope(VARIADIC functions regproc[]) LANGUAGE plpgsql AS $$
DECLARE
    function regproc;
BEGIN
    CALL _grant_to_scope('CREATE ON SCHEMA reticent');
    FOREACH function IN ARRAY functions LOOP
        EXECUTE format('ALTER FUNCTION %s SECURITY DEFINER SET search_path = reticent, pg_temp', function);
        EXECUTE format('ALTER FUNCTION %s OWNER TO %I', function, _scope_role());
        -- A restore can lose the owner. The comment stays, and lets `doctor` notice.
        EXECUTE format('COMMENT ON FUNCTION %s IS %L', function, 'Runs as scope');
    END LOOP;
    EXECUTE format('REVOKE CREATE ON SCHEMA reticent FROM %I', _scope_role());
    CALL _plan_by_index(VARIADIC functions);
END $$;

CREATE PROCEDURE _seal_table(name regclass) LANGUAGE plpgsql AS $$
DECLARE
    grantee text;
BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
    EXECUTE format('CREATE POLICY owner ON %s TO CURRENT_USER USING (true)', name);
    FOR grantee IN SELECT _strangers_in(relacl) FROM pg_class WHERE oid = name LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', name, grantee);
    END LOOP;
END $$;

-- Those whom the owner's default privileges let in, as a host may have set them up.
CREATE FUNCTION _strangers_in(privileges aclitem[]) RETURNS SETOF text LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END FROM aclexplode(privileges)
    WHERE pg_get_userbyid(grantee) NOT IN (current_user, _scope_role(), _debug_role());
END;

-- Ends each migration, so that no new table or function is open by oversight.
CREATE PROCEDURE _seal() LANGUAGE plpgsql AS $$
DECLARE
    name text;
    grantee text;
BEGIN
    FOR name IN
        SELECT oid::regclass FROM pg_class
        WHERE relnamespace = 'reticent'::regnamespace AND relkind IN ('r', 'p') AND NOT relforcerowsecurity
    LOOP
        CALL _seal_table(name::regclass);
    END LOOP;
    FOR name, grantee IN
        SELECT oid::regclass, _strangers_in(relacl) FROM pg_class WHERE relnamespace = 'reticent'::regnamespace AND relkind = 'S'
    LOOP
        EXECUTE format('REVOKE ALL ON SEQUENCE %s FROM %s', name, grantee);
    END LOOP;
    FOR name, grantee IN
        SELECT p.oid::regprocedure, stranger FROM pg_proc p, _strangers_in(coalesce(proacl, acldefault('f', proowner))) stranger
        WHERE p.pronamespace = 'reticent'::regnamespace AND (stranger = 'PUBLIC' OR starts_with(proname, '_'))
          AND NOT EXISTS (SELECT FROM pg_depend d WHERE d.objid = p.oid AND d.deptype = 'e')
    LOOP
        EXECUTE format('REVOKE ALL ON ROUTINE %s FROM %s', name, grantee);
    END LOOP;
END $$;

-- Whoever could create a function here could have it run with the owner's rights.
DO $$
DECLARE
    grantee text;
BEGIN
    FOR grantee IN
        SELECT stranger FROM pg_namespace, _strangers_in(nspacl) stranger
        WHERE nspname = 'reticent' AND stranger NOT IN (_caller_role(), nspowner::regrole::text)
    LOOP
        EXECUTE format('REVOKE ALL ON SCHEMA reticent FROM %s', grantee);
    END LOOP;
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _fail, _now');
CALL _seal();

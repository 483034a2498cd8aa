-- Errors, the clock, and the procedures that grant and revoke rights.
-- Names that start with an underscore are private, and may change in any release.


-- Every deliberate error has one of these stable codes.
CREATE OR REPLACE FUNCTION _fail(error text, message text, VARIADIC arguments text[] DEFAULT '{}') RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = format(message, VARIADIC arguments), ERRCODE = CASE error
        WHEN 'InvalidInput' THEN 'RT001' WHEN 'NotFound' THEN 'RT002' WHEN 'Forbidden' THEN 'RT003'
        WHEN 'Conflict' THEN 'RT004' WHEN 'LimitExceeded' THEN 'RT005' WHEN 'Unavailable' THEN 'RT006'
        WHEN 'MemoryOff' THEN 'RT007' END;
END $$;

-- The only clock, so that a simulation can put another in its place.
CREATE OR REPLACE FUNCTION _now() RETURNS timestamptz LANGUAGE sql STABLE RETURN statement_timestamp();

CREATE OR REPLACE FUNCTION _pgvector_schema() RETURNS text LANGUAGE sql STABLE
RETURN (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector');

CREATE OR REPLACE PROCEDURE _grant_to_scope(privileges text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT %s TO %I', privileges, _scope_role());
END $$;

-- The planner cannot see how large a scope is, and a plan made while the tables were small is kept.
CREATE OR REPLACE PROCEDURE _plan_by_index(VARIADIC functions regproc[]) LANGUAGE plpgsql AS $$
DECLARE
    function regproc;
BEGIN
    FOREACH function IN ARRAY functions LOOP
        EXECUTE format('ALTER FUNCTION %s SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off '
            'SET max_parallel_workers_per_gather = 0 SET plan_cache_mode = force_generic_plan', function);
    END LOOP;
END $$;

-- A function that the restricted role owns runs under the policies, even when a superuser calls it.
CREATE OR REPLACE PROCEDURE _set_scope_owner(VARIADIC functions regproc[]) LANGUAGE plpgsql AS $$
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

CREATE OR REPLACE PROCEDURE _seal_table(name regclass) LANGUAGE plpgsql AS $$
DECLARE
    grantee text;
BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
    EXECUTE format('CREATE POLICY owner ON %s TO CURRENT_USER USING (true)', name);
    FOR grantee IN SELECT _strangers_in(relacl) FROM pg_class WHERE oid = name LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', name, grantee);
    END LOOP;
END $$;

-- The roles that the owner's default privileges grant access to. A hosting provider may have set some.
CREATE OR REPLACE FUNCTION _strangers_in(privileges aclitem[]) RETURNS SETOF text LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END FROM aclexplode(privileges)
    WHERE pg_get_userbyid(grantee) NOT IN (current_user, _scope_role(), _debug_role());
END;

-- Runs in each upgrade, so that no new table or function is open by oversight.
CREATE OR REPLACE PROCEDURE _seal() LANGUAGE plpgsql AS $$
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

CALL _grant_to_scope('EXECUTE ON FUNCTION _fail, _now');

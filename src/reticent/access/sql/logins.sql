-- Identifies the caller of the public SQL functions. The identity comes from the database login, because any role can
-- set any custom setting.

-- Gives a login's statements a time limit, unless it has one, and ends them when their client has gone.
CREATE OR REPLACE FUNCTION _limit_login(login text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_roles WHERE rolname = login AND coalesce(rolconfig::text, '') !~ 'statement_timeout=') THEN
        EXECUTE format('ALTER ROLE %I SET statement_timeout = ''60s''', login);
        BEGIN
            EXECUTE format('ALTER ROLE %I SET client_connection_check_interval = ''1s''', login);
        EXCEPTION WHEN invalid_parameter_value THEN
            NULL;  -- A server on Windows cannot watch its clients.
        END;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION _create_login(login text, verifier text) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE ROLE %I LOGIN PASSWORD %L IN ROLE %I', login, verifier, _caller_role());
    PERFORM _limit_login(login);
EXCEPTION WHEN insufficient_privilege THEN
    PERFORM _fail('Unavailable', 'The role %1$I may not make logins. Run as a superuser: ALTER ROLE %1$I CREATEROLE', current_user::text);
END $$;

-- Drops a login that Reticent created, and leaves others, such as PostgREST's. Its key is already revoked, so a role
-- that cannot be dropped has no access either.
CREATE OR REPLACE FUNCTION _drop_login(login text) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    IF starts_with(login, 'reticent_login_') AND to_regrole(login) IS NOT NULL THEN
        EXECUTE format('ALTER ROLE %I NOLOGIN', login);
        BEGIN
            EXECUTE format('DROP ROLE %I', login);
        EXCEPTION WHEN dependent_objects_still_exist THEN
            NULL;  -- It still owns objects, such as temporary tables.
        END;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION _grant_functions(role_name text) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA reticent TO %I', role_name);
    EXECUTE format('GRANT EXECUTE ON FUNCTION remember, recall, add_message, add_document, messages, forget, forget_about, restore, profile TO %I', role_name);
END $$;

-- Grants the public functions to the roles that PostgREST switches to.
CREATE OR REPLACE FUNCTION _open_to_gateway(gateway text) RETURNS void LANGUAGE plpgsql SET search_path = reticent, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = gateway) OR gateway = current_user THEN
        PERFORM _fail('NotFound', 'There is no login %L besides Reticent''s own. Give the one with which PostgREST connects.', gateway);
    ELSIF EXISTS (SELECT FROM keys WHERE login = gateway AND revoked_at IS NULL) THEN
        PERFORM _fail('Conflict', 'The login %L serves a tenant already. Revoke that key first.', gateway);
    END IF;
    PERFORM _grant_functions(rolname) FROM pg_roles WHERE rolname IN ('authenticated', 'service_role');
END $$;

-- Builds the scope for `_enter` from the caller's arguments and its login's bindings, after checking the login's right.
CREATE OR REPLACE FUNCTION _login_scope(needed text, named jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    k keys;
    claims jsonb;
    part record;
BEGIN
    FOR part IN SELECT * FROM jsonb_each_text(named) WHERE value = '' OR length(value) > 256 LOOP
        PERFORM _fail(CASE WHEN part.value = '' THEN 'InvalidInput' ELSE 'LimitExceeded' END,
            'The %s must have 1 to 256 characters. Give a value, or null.', part.key);
    END LOOP;
    IF named->>'area' IN ('private', 'group') THEN
        PERFORM _fail('InvalidInput', 'An area cannot be called ''private'' or ''group'', which name kinds of chat.');
    END IF;
    SELECT * INTO k FROM keys WHERE login = session_user AND revoked_at IS NULL;
    IF NOT FOUND AND pg_has_role(session_user, current_user, 'USAGE') THEN
        -- The schema's owner can read every table anyway, so it may choose its tenant.
        RETURN jsonb_strip_nulls(named) || jsonb_build_object(
            'tenant', coalesce(nullif(current_setting('reticent.tenant', true), ''), 'default'), 'credential', 'database');
    ELSIF NOT FOUND OR k.expires_at <= clock_timestamp() THEN
        PERFORM _fail('Forbidden', 'This login is unknown to Reticent, expired or revoked. Make one with: reticent db login NAME');
    ELSIF needed <> ALL (k.rights) THEN
        PERFORM _fail('Forbidden', 'This needs the right %s, and the login has %s.', needed, array_to_string(k.rights, ', '));
    ELSIF current_setting('transaction_isolation') <> 'read committed' THEN
        PERFORM _fail('Forbidden', 'At this isolation level, the call could miss a recent change of rights. Use the isolation level READ COMMITTED.');
    END IF;
    -- PostgREST has verified the JWT, and has switched to the role that it names.
    IF k.is_gateway AND current_setting('role') <> 'service_role' THEN
        claims := nullif(current_setting('request.jwt.claims', true), '');
        k.user_id := nullif(claims->>'sub', '');
        IF current_setting('role') <> 'authenticated' OR k.user_id IS NULL OR length(k.user_id) > 256 THEN
            PERFORM _fail('Forbidden', 'The request''s token names no user. Sign in first.');
        ELSIF _is_revoked_token(k.tenant, _user_named(k.tenant, k.user_id), claims) THEN
            PERFORM _fail('Forbidden', 'The request''s token was revoked. Sign in again.');
        END IF;
    END IF;
    RETURN jsonb_strip_nulls(named || jsonb_build_object(
        'tenant', k.tenant, 'credential', CASE WHEN claims IS NULL THEN k.id::text ELSE 'token' END, 'require_user', k.require_user,
        'bound', jsonb_build_object('user', k.user_id, 'agent', k.agent_id, 'project', k.project_id)));
END $$;

-- As `_login_scope`, but refuses a call with no user and no chat unless it says `service`. A null user may be a value
-- that went missing by accident, and must not silently act as staff.
CREATE OR REPLACE FUNCTION _caller(needed text, named jsonb, service boolean) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    scope jsonb := _login_scope(needed, named);
BEGIN
    IF service AND scope ? 'user' THEN
        PERFORM _fail('InvalidInput', 'A service has no user, and this call has both. Leave out user_id or service.');
    -- With require_user, the access rule gives its own refusal, which `service` would not fix.
    ELSIF coalesce(scope->>'user', scope->>'chat', scope#>>'{bound,user}') IS NULL
          AND (service OR (scope->'require_user')::boolean) IS NOT TRUE THEN
        PERFORM _fail('InvalidInput', 'The call names no user and no chat. Give the user_id of who is asking, or say service => true to read and write as staff.');
    END IF;
    RETURN scope;
END $$;

-- Writes the access log's row for a public SQL function.
CREATE OR REPLACE FUNCTION _log_call(scope jsonb, operation text, began timestamptz, returned _memory_result[], scores float8[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM _log(scope, scope || jsonb_build_object(
        'operation', operation, 'outcome', 'ok', 'source', 'sql', 'tokens', 0, 'cost', 0,
        'duration_ms', 1000 * date_part('epoch', clock_timestamp() - began),
        'memory_ids', ARRAY(SELECT id FROM unnest(returned)), 'scores', scores, 'uses', cardinality(scores),
        'owners', ARRAY(SELECT DISTINCT user_id FROM unnest(returned) WHERE user_id IS NOT NULL AND operation IN ('recall', 'messages', 'profile'))));
END $$;

-- Lookups in the directory of users.

-- The id of the user with this alias, or the name itself if it is no alias.
CREATE OR REPLACE FUNCTION _user_named(tenant_id text, name text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path = reticent, pg_temp AS $$
BEGIN
    RETURN coalesce((SELECT user_id FROM aliases WHERE tenant = tenant_id AND alias = name), name);
END $$;

CALL _grant_to_scope('EXECUTE ON FUNCTION _user_named');

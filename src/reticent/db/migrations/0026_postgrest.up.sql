-- On Supabase, PostgREST's login is trusted from the start. It is added once, so that revoking it lasts.
INSERT INTO keys (tenant, name, login, is_gateway, rights)
SELECT 'default', 'PostgREST', 'authenticator', true, '{read,write}'
WHERE (SELECT count(*) FROM pg_roles WHERE rolname IN ('authenticator', 'anon', 'authenticated')) = 3
  AND NOT EXISTS (SELECT FROM keys WHERE login = 'authenticator');

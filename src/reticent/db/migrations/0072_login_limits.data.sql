-- The logins that Reticent created gain a time limit.
DO $$
BEGIN
    PERFORM _limit_login(login) FROM keys WHERE starts_with(login, 'reticent_login_') AND revoked_at IS NULL;
EXCEPTION WHEN insufficient_privilege THEN
    RAISE WARNING 'The role % may not change logins, so existing ones get no statement_timeout.', current_user;
END $$;

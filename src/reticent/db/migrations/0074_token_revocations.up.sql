-- Each call with an outside issuer's token looks for its user's last revocation.

CREATE INDEX compliance_log_token_revocations ON compliance_log (tenant, subject, at) WHERE action = 'user.revoke_tokens';

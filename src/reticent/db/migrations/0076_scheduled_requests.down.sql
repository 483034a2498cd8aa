ALTER TABLE followed_requests DROP due_at;

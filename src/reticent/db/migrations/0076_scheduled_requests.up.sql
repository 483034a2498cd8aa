-- When the next of the row's scheduled requests is to be carried out.
ALTER TABLE followed_requests ADD due_at timestamptz;
CREATE INDEX followed_requests_due ON followed_requests (due_at) WHERE due_at IS NOT NULL;

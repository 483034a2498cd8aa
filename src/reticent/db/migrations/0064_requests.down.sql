DROP TABLE followed_requests;
ALTER TABLE agents DROP follow_requests;

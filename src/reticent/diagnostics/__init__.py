"""Debugging, statistics and health checks. They show text only to a credential that may read it."""

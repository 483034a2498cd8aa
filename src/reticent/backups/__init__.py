"""Backup and restore of a whole database, and the compliance log's replay after a restore."""

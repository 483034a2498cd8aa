"""Installs and upgrades the database schema: numbered migrations for tables, and editable files for code."""

"""Glue for other libraries. Each module is public, and is imported by its own name."""

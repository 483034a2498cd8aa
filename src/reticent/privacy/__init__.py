"""Erasure, legal holds, exports, and reading the access and compliance logs."""

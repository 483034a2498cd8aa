"""Hooks that give a coding agent a memory."""

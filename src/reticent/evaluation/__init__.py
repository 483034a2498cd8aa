"""Measures recall on labelled conversations, through the public library."""

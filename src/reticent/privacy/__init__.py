"""Exports, and the proof of the compliance log."""

"""Trains the profile classifier, and reports its precision and recall."""

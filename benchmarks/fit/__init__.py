"""Fits the ranking to labelled conversations: python -m benchmarks.fit FILE..."""

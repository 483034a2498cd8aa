"""Models that Reticent calls: local ones, outside endpoints, and the caller's own."""

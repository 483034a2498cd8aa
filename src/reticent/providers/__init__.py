"""Models that Reticent calls: local ones, external endpoints, and the caller's own."""

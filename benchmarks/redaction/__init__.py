"""What redaction misses, what it wrongly hides, and how its time grows."""

"""Speed and quality, measured. Run `scripts/benchmark --help`."""

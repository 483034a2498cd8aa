"""The library: what every face calls. It checks input, and delegates."""

"""Work that keeps a store whole, apart from any one call."""

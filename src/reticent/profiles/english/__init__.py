"""The English words and patterns that profiles depend on."""

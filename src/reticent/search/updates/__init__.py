"""Finds the later memories that appear to change a hit, and puts them where the question needs them."""

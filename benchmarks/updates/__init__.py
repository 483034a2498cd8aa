"""Fits and measures the model behind `Hit.updated_by`."""

"""Builds the model's objects from normalized tables."""

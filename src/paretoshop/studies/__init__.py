"""Experiments over methods × cases × seeds. Each run is stored as it finishes, and methods are compared by tests."""

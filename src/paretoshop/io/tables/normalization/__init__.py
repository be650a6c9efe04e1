"""Filters rows, and rewrites the layouts of exports into the canonical layout."""

"""Determines which table each sheet is, and which column each remaining header is."""

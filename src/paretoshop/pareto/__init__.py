"""Fronts, archives and indicators. Every objective is minimised."""

"""Solvers for jobs of one operation on unrelated parallel machines."""

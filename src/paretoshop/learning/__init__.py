"""Genetic programming of routing and sequencing rules."""

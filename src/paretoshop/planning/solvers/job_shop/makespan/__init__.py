"""Tabu search with path relinking for the makespan, on a relaxation of the problem."""

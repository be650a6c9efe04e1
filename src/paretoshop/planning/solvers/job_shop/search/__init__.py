"""Simulated annealing on the disjunctive graph, for any objectives."""

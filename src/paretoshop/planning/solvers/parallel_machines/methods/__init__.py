"""The heuristic methods, and the stages that they consist of."""

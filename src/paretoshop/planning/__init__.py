"""Planning and re-planning of an order book: the planner, its solvers and its results."""

"""The solvers, behind one protocol."""

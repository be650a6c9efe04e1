"""The schedule checker. It shares only `timing` and the model with the solvers."""

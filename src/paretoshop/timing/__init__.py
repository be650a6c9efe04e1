"""Machine timing shared by the solvers, the checker and the simulator: calendars, setups, maintenance, energy."""

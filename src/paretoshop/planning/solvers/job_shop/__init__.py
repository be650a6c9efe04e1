"""The solver for shops whose machines are coupled by routings, assemblies, secondary resources or power."""

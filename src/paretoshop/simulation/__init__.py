"""The discrete-event simulator of a dynamic flexible job shop under dispatching rules."""

# Importing these registers the built-in definitions before any that a user adds.
from paretoshop.simulation import (
    objectives,  # noqa: F401
    terminals,  # noqa: F401
)

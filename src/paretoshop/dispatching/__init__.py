"""Online dispatching: takes events from a running shop, and returns routing and sequencing decisions."""

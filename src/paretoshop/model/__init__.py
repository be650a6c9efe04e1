"""The validated model of a shop, and generators of random ones."""

"""Execution support: kernel compilation, threads, time limits and random streams."""

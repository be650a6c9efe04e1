"""Determines the time axis, and converts dates, durations and powers to the shop's units."""

"""Parsers for single cells and arguments: numbers, dates, durations, weekdays and time zones."""

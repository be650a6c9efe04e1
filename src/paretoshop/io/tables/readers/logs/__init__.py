"""Reads machine logs as order histories."""

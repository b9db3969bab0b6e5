"""Comparing any synthetic table with the real one, and attacking it."""

"""Counting who is singled out in linked tables."""

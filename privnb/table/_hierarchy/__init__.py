"""Generalisation hierarchies, and the labels that stand for several values."""

"""Attacks on released networks."""

"""The ways to form equivalence classes."""

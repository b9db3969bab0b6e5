"""Releases in which the members of a household agree on what they share."""

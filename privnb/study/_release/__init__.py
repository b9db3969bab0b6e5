"""Releasing a study: what becomes of each column and person, the check, and the report."""

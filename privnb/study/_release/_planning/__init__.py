"""Deciding what becomes of each column."""

"""Linked tables: audit and release them as one."""

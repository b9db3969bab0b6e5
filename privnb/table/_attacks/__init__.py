"""Attacks on released tables: audits of data that the user holds."""

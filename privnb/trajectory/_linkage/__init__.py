"""Linkage attacks: matching known people to released traces."""

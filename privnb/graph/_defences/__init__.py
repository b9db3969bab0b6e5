"""Edited and differentially private networks, and their check."""

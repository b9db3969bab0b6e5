"""Clustering by density peaks."""

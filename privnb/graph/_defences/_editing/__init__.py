"""The algorithms that choose which edges to add and remove."""

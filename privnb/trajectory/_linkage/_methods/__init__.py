"""The scores by which an attack ranks its candidates."""

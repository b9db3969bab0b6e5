"""Choosing the secondary cells: arrays in, arrays out."""

"""Typed output: each class gets one value of each column's own type, in place of a label."""

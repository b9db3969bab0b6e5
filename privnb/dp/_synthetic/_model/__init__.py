"""A graphical model of the binned table: what to measure, how to fit it, and how to draw."""

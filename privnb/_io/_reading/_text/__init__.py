"""From the bytes of a CSV or TSV file to a grid of text."""

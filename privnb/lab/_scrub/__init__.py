"""Finding a table's values in what a notebook shows."""

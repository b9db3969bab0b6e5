"""Free text: find the identifiers in it, and remove them."""

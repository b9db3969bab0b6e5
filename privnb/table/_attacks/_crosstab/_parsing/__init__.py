"""From a table as people print it to its entries: labels, totals, numbers and marks."""

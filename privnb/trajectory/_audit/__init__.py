"""How unique traces are."""

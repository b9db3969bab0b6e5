"""The six classic means of protecting a table. Each returns new, shuffled frames."""

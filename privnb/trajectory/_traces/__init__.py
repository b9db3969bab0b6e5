"""Location traces as checked arrays, on a grid and in shards."""

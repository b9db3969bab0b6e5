"""Finding the keys, links, people and roles of linked tables."""

"""The saved folder, and what one release remembers for the next."""

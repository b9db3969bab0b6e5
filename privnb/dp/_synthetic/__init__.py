"""Private synthetic tables, and the report that compares and attacks any synthetic table."""

"""Reading and saving files."""

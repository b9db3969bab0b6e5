"""The role of each column that is no link."""

"""Whether an analysis gives the same conclusions on a release as on the raw table."""

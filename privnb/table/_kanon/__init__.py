"""k-anonymous releases: the search, the released rows and their report."""

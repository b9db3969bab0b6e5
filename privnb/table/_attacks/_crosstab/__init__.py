"""Working back the hidden cells of a published table.

This is also the check of `crosstab`'s releases, so it shares no code with that search.
"""

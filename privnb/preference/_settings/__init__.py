"""Reading a table of privacy settings, from pandas or Dask, as small codes."""

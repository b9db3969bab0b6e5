"""Audits and releases of a Dask frame: the pandas engine, run on the workers over counts."""

"""What the Dask paths of every area share."""

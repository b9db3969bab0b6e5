"""Formats that store their own types: Parquet, Feather, Stata, SPSS and SAS."""

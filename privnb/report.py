"""The public base class of results."""

from privnb._reporting._report import Report

__all__ = ["Report"]

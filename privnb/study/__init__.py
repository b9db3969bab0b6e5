"""Linked tables: audit and release them as one."""

from privnb.study._study import Study

__all__ = ["Study"]

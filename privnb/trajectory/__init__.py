"""Location traces: who is unique, who can be linked, and what it costs to stop that."""

from privnb.trajectory._link import link
from privnb.trajectory._links import Links

__all__ = ["Links", "link"]

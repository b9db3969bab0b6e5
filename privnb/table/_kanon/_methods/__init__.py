"""The ways to form equivalence classes.

To add one, write ``_name.py`` with a ``METHOD``, as ``_method.Method`` describes, and list it here.
"""

from importlib import import_module

from privnb.table._kanon._method import Method

_NAMES = ("mondrian", "lattice", "mdav", "cells")
METHODS: dict[str, Method] = {name: import_module(f"{__name__}._{name}").METHOD for name in _NAMES}

"""The parts of an explorer's line of code: the user's name for their data, and the keywords."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FrameType
from typing import Any

_PACKAGE = Path(__file__).parents[1]


def keywords_code(options: Mapping[str, Any], **defaults: Any) -> str:
    """Write the keyword arguments that differ from their defaults, each after a comma."""
    given = (name for name in options if name not in defaults or options[name] != defaults[name])
    return "".join(f", {name}={options[name]!r}" for name in given)


def _users_frame() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and Path(frame.f_code.co_filename).is_relative_to(_PACKAGE):
        frame = frame.f_back
    return frame


class CallerName:
    """Formats as a name that the caller has for ``value``, and never as the name of anything else.

    Make it from the very object that the user passed, before any copy. The name is looked up each
    time, since a later cell may give it to other data. Data with no name, such as
    ``df.head(100)``, is written as ``placeholder``, which fails with a NameError if run as it is.

    ``is_unchanged`` tells whether the object still holds what the explorer shows.

    >>> women = [1, 2]
    >>> f"len({CallerName(women, 'your_table')})", f"len({CallerName(women[:1], 'your_table')})"
    ('len(women)', 'len(your_table)')
    """

    def __init__(
        self, value: Any, placeholder: str, is_unchanged: Callable[[], bool] = lambda: True
    ) -> None:
        frame = _users_frame()
        self._value = value
        self.placeholder = placeholder
        self._is_unchanged = is_unchanged
        self._globals = frame.f_globals
        local = {} if frame.f_locals is frame.f_globals else frame.f_locals
        self._locals = {name: each is value for name, each in local.items()}

    def __str__(self) -> str:
        # The line is pasted into a cell, so global data hides a local of the same name.
        data = {name: each for name, each in self._globals.items() if not callable(each)}
        names = self._locals | {name: each is self._value for name, each in data.items()}
        if any(names.values()) and not self._is_unchanged():
            names = dict.fromkeys(names, False)
        for name, is_ours in names.items():
            # IPython moves _ and its like on to the next result.
            if is_ours and name.isidentifier() and not name.startswith("_"):
                return name
        name = self.placeholder
        while names.get(name) is False:
            name += "_"
        return name

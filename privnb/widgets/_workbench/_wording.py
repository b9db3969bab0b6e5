"""The library's advice, for arguments that the workbench sets in other ways than by one control."""

import re

from privnb.widgets._workbench._people import EACH_ROW
from privnb.widgets._workbench._question import FIND_RANGE

_REWORDED = {
    r"(?:pass|use) `?person=False`?(?: if each row is a(?: different)? person)?": (
        f"set 'whose row' to {EACH_ROW!r}"
    ),
    r"Take it out of sensitive=": "Choose 'drop it' for it",
    r"Leave that out with df\.drop.*": "Choose 'drop it' for that.",
    r", or pass overwrite=True to replace it": "",
    r" for the rows, or with \.html or \.json for the report": "",
    r"max_rows= and max_groups=": "max_rows=",
    r"[Pp]ass max_rows=": "fill in 'rows a person'",
    r"pass bounds= to choose them": f"untick {FIND_RANGE!r} to choose them",
    r"Name fewer columns, raise eps, or fill in the range that you know: .*": (
        f"Raise eps, or untick {FIND_RANGE!r} and type the range that you know."
    ),
    r"list the groups with keys=": "type the groups under 'groups'",
    r"Start a budget that has a delta, .*\)\. ": "",
    r"max_rows=(\d+), max_groups=(\d+)": r"\1 rows in each of \2 groups",
    r"max_rows=(\d+)": r"\1 rows",
    r"max_groups=(\d+)": r"\1 groups",
    r"\b1 (row|group)s\b": r"1 \1",
    r"\. fill in": ". Fill in",
    r"^keys ": "'groups' ",
}


def in_screen_words(message: str) -> str:
    """Reword a message of the library for the workbench's controls.

    >>> in_screen_words("'pay' is blank for everyone. Take it out of sensitive=.")
    "'pay' is blank for everyone. Choose 'drop it' for it."
    """
    for pattern, replacement in _REWORDED.items():
        message = re.sub(pattern, replacement, message)
    return message

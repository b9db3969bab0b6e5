"""Warnings, and the wording that messages share."""

import math
import re
import sys
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import FrameType

from privnb.errors import PrivnbWarning


def warn(*notices: str) -> None:
    """Give the notices as one warning that points at the user's line. With none, do nothing."""
    if not notices:
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").split(".")[0] == "privnb":
        frame, level = frame.f_back, level + 1
    warnings.warn(" ".join(notices), PrivnbWarning, stacklevel=level)


@contextmanager
def collected_notices() -> Iterator[list[str]]:
    """Hold back warnings, for a caller that shows them itself. The list is filled on exit."""
    notices: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PrivnbWarning)
        yield notices
    ours = (each for each in caught if issubclass(each.category, PrivnbWarning))
    notices.extend(dict.fromkeys(str(each.message) for each in ours))


def list_names(names: Iterable[Hashable], most: int = 8) -> str:
    """Name columns in a sentence.

    >>> list_names(["age", "sex", 3])
    "'age', 'sex' and 3"
    >>> list_names("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    quoted = [repr(str(name)) if isinstance(name, str) else str(name) for name in names]
    if len(quoted) > most:
        quoted = [*quoted[:most], f"{len(quoted) - most} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def count_of(number: int, one: str, many: str | None = None) -> str:
    """Write a count with its noun.

    >>> count_of(1, "person", "people"), count_of(1200, "row")
    ('1 person', '1,200 rows')
    """
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def inflect(number: int, one: str, many: str) -> str:
    """Choose the form of a verb or pronoun that agrees with a count.

    >>> [f"{n} of 9 {inflect(n, 'is', 'are')} found" for n in (1, 2)]
    ['1 of 9 is found', '2 of 9 are found']
    """
    return one if number == 1 else many


def percent(share: float) -> str:
    """A share that never rounds to all or to none unless it is.

    >>> [percent(share) for share in (0, 0.00004, 0.0312, 0.514, 0.9999, 1)]
    ['0%', 'under 0.1%', '3.1%', '51%', 'over 99%', '100%']
    """
    if math.isnan(share):
        return "unknown"
    share = round(share, 12)  # a sum of shares may miss 1 by a rounding error
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.99 < share < 1:
        return "over 99%"
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def reworded(message: str, wording: Mapping[str, str]) -> str:
    """Replace each pattern of ``wording`` in turn."""
    for pattern, replacement in wording.items():
        message = re.sub(pattern, replacement, message)
    return message

"""Wording that the accounts share."""

import re
from collections.abc import Hashable, Iterable

from privnb._reporting._notices import count_of

_CODE = re.compile(r"`|\w=|\w\(|\bpriv(nb)?\.\w")


def people(count: int) -> str:
    return count_of(count, "person", "people")


def named(names: Iterable[Hashable], most: int = 8) -> str:
    """Name columns in a sentence.

    >>> named(["age", "sex", 3]), named("abcde", most=2)
    ('“age”, “sex” and “3”', '“a”, “b” and 3 more')
    """
    quoted = [f"“{name}”" for name in names]
    if len(quoted) > most + 1:
        quoted = [*quoted[:most], f"{len(quoted) - most:,} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def without_code(notices: Iterable[str]) -> list[str]:
    """The sentences of some notices that hold no code."""
    kept = (
        " ".join(each for each in re.split(r"(?<=\.) (?=[A-Z`])", notice) if not _CODE.search(each))
        for notice in notices
    )
    return [*filter(None, kept)]

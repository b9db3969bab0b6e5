"""The three codes of a setting, and how the cells of a table spell them."""

import numbers
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

QUANTITIES = ("extraction", "accessibility", "preference")
SHAPE = (3, 4, 3)
STATES = 36  # a state is the three codes as one number: a flat index into SHAPE
ABSENT = -1

EMPTY, UNREADABLE = 0, -1
AUDIENCES = ("only me", "a chosen group", "friends", "everyone")


def _number_levels(*levels: tuple[str, ...]) -> dict[Any, int]:
    return {
        spelling: code
        for code, words in enumerate(levels, start=1)
        for spelling in (str(code), *words)
    }


ACCESSIBILITY = _number_levels(
    ("only me", "private"),
    ("group", "custom", "a chosen group"),
    ("friends",),
    ("everyone", "public"),
)
FLAGS = {"0": 1, "false": 1, "no": 1, "1": 4, "true": 4, "yes": 4}


def spellings(quantity: str, cares_most: int = 1) -> dict[Any, int]:
    """Map what a cell may say to its code, in which 1 is "cares most"."""
    if quantity == "accessibility":
        return ACCESSIBILITY
    if quantity == "extraction":
        return _number_levels(("inferred",), ("posts",), ("stated",))
    care = _number_levels(("cares most",), ("cares somewhat",), ("cares least",))
    return care if cares_most == 1 else {**care, "1": 3, "3": 1}


def fold_text(name: Any) -> str:
    """Strip text of its case, spacing and Unicode form.

    >>> fold_text(" Only  Me")
    'only me'
    """
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def _spelling_of(value: Any) -> str | None:
    """Spell a cell as lower-case words or a digit; None if it can be no level."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, numbers.Real | Decimal):
        return str(int(float(value))) if value in range(5) else None
    if isinstance(value, str):
        words = fold_text(value).replace("_", " ").replace("y-m", "y m")
        return words[0] if words[1:] == ".0" else words
    return None


def read_codes(column: pd.Series, known: Mapping[Any, int]) -> np.ndarray:
    """Code each cell: ``EMPTY`` for a blank, and ``UNREADABLE`` for an unknown spelling."""
    try:
        places, values = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists, which count as their text
        places, values = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    known = {**known, "": EMPTY}
    codes = [known.get(_spelling_of(value), UNREADABLE) for value in values.tolist()]
    return np.array([*codes, EMPTY], np.int8)[places]


def state_of(extraction: Any, accessibility: Any, preference: Any) -> Any:
    """Combine three codes, each counted from 1, into a state.

    >>> state_of(1, 1, 1), state_of(3, 4, 3)
    (0, 35)
    """
    return ((extraction - 1) * SHAPE[1] + accessibility - 1) * SHAPE[2] + preference - 1


def levels_of(states: np.ndarray, axis: int) -> np.ndarray:
    """Extract one quantity's level from each state, counted from 0. ``ABSENT`` stays as it is."""
    return np.append(np.indices(SHAPE)[axis], ABSENT).astype(np.int8)[states]

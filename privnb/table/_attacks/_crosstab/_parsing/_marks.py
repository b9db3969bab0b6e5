"""What is printed in a cell: a number, or a mark that may give a range."""

import math
import numbers
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from privnb._data._values import is_missing, value_text

Range = tuple[float, float]

BLANK, DASH = "", "-"
ZERO_WORDS = ("nil", "none", "[z]")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"))
_SUPERSCRIPTS = re.compile("[\u00b9\u00b2\u00b3\u2070-\u2079]")
_SHARE = r"\([<>]? ?[\d.,]+ ?%?\)"
_FOOTNOTE = rf"(?: ?(?:[*†‡#]+|\[[a-z][a-z0-9 ]*\]|\([a-z]\)|{_SHARE}))?"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?)[$€£¥]? ?(?P<digits>\.?\d(?:[\d.,' \u2019_]*\d)?\.?(?:e[-+]?\d+)?)"
    rf" ?[$€£¥]?{_FOOTNOTE}"
)
UNDER = r"(?:<|under|below|less than|fewer than|lt)"
_RANGES = (
    (r"(?:<=|=<|≤|≦|⩽|up to|at most) ?(\d+)|(\d+) or (?:less|fewer|under)", lambda n: (0, n)),
    (rf"{UNDER} ?(\d+)", lambda n: (0, n - 1)),
    (r"(?:>=|≥|at least) ?(\d+)|(\d+) ?(?:\+|or more)", lambda n: (n, math.inf)),
    (r"(?:>|over|more than) ?(\d+)", lambda n: (n + 1, math.inf)),
    (r"(\d+) ?(?:-|to|\.\.) ?(\d+)", lambda a, b: (a, b)),
)
_USUAL_MARK = re.compile(
    r"[^\w]*|[\[(]\w{1,4}[\])]|x+|n\.?/?[aprs]\.?|nan|null|nil|none|low|ds|dsu|"
    r"supp\w*\.?|hidden|masked|redacted|withheld|confidential"
)


def plain(cell: Any) -> str:
    """A cell's text without the differences that a reader ignores."""
    if is_missing(cell):
        return BLANK
    text = value_text(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _SUPERSCRIPTS.sub("", text)).translate(_DASHES)
        text = "".join(sign for sign in text if unicodedata.category(sign) != "Cf")
    return " ".join(text.casefold().split()).removeprefix("'")


@lru_cache(maxsize=4096)
def _number_in(text: str, decimal: str) -> float | None:
    if not (found := _NUMBER.fullmatch(text)):
        return None
    whole, _, fraction = found["digits"].partition(decimal)
    if re.fullmatch(r"[1-9]\d{0,2}(?:[.,' \u2019_]\d{2,3})*[.,' \u2019_]\d{3}", whole):
        whole = re.sub(r"\D", "", whole)
    try:
        return float(found["sign"] + (f"{whole}.{fraction}" if fraction else whole))
    except ValueError:
        return None


def number_in(cell: Any, decimal: str = ".") -> float | None:
    """The number that a cell shows, or None for a mark."""
    if isinstance(cell, numbers.Real | Decimal):
        return float(cell) if math.isfinite(cell) else None
    return _number_in(plain(cell), decimal)


def is_number(cell: Any) -> bool:
    return number_in(cell) is not None or number_in(cell, ",") is not None


def decimal_mark(cells: Iterable[Any]) -> str:
    """Choose the mark under which most cells are numbers, and then most are whole."""
    texts = {cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell)}

    def fit(mark: str) -> tuple[int, int]:
        found = [number for text in texts if (number := number_in(text, mark)) is not None]
        return len(found), all(map(float.is_integer, found))

    if texts and all(re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", text.strip()) for text in texts):
        return ","
    return max(".,", key=fit)


def range_of(mark: str) -> Range | None:
    """The counts that a mark stands for, if it says.

    >>> [range_of(mark) for mark in ("<5", "≤4", "1-4", "*")]
    [(0, 4), (0, 4), (1, 4), None]
    """
    text = re.sub(rf"^n ?(?=[<≤])|(?<=\d) ?{_SHARE}$", "", mark).strip("[]()*†‡#. ")
    for pattern, bounds in _RANGES:
        if found := re.fullmatch(pattern + _FOOTNOTE, text):
            return bounds(*(int(group) for group in found.groups() if group))
    return None


def is_usual_mark(cell: Any) -> bool:
    return bool(_USUAL_MARK.fullmatch(plain(cell)))


def is_word(cell: Any) -> bool:
    """Whether a cell reads as a label rather than as a number, a range or a usual mark."""
    return not (is_number(cell) or is_usual_mark(cell) or range_of(plain(cell)))


def has_share(cell: Any) -> bool:
    """Whether a count is followed by its percentage, as in ``12 (3.4%)``."""
    return isinstance(cell, str) and bool(re.search(rf". ?{_SHARE}$", cell))


def is_garbled(mark: str) -> bool:
    """Whether what is no number has digits, and so may be one that was not understood."""
    is_code = re.fullmatch(r"-\d+", mark)
    return any(map(str.isdigit, mark)) and not (is_code or range_of(mark) or is_usual_mark(mark))


def may_mean_zero(mark: str) -> bool:
    return mark in (*ZERO_WORDS, BLANK, DASH, "--", ".", "·", "n/a", "na", "nan", "null")

"""What a table's titles and footnotes say about its marks and totals."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from privnb.table._attacks._crosstab._parsing._marks import UNDER, plain

_WORDS = "zero one two three four five six seven eight nine ten eleven".split()  # noqa: SIM905
_NUMBER = r"(\d+)\b(?! ?(?:%|y|per\b))"
_SMALL = re.compile(
    rf"(?:<=|≤|up to|at most|than or equal to) ?{_NUMBER}|\b(\d+) (?:\w+ )?or (?:less|fewer)\b|"
    rf"\b[01] ?(?:-|to|and|or) ?{_NUMBER}|(?<![a-z]){UNDER} ?{_NUMBER}"
)
_ABOUT_HIDING = re.compile(
    r"^(?:\W|x )|suppress|hidden|withheld|mask|not shown|confidential|disclos|redact|replaced"
)
_COVER = re.compile(r"secondary|complementary|larger cells|(?:further|other) cells")
_ZEROS_HIDDEN = re.compile(r"\b0 ?(?:-|to|and) ?[1-9]|(?:including|includes?|and) (?:0|zeroe?s)\b")
_ZEROS_SHOWN = re.compile(r"\b1 ?(?:-|to|and|or) ?[1-9]|non-?(?:0|zero)|hidden to protect privacy")
_OVERLAP = re.compile(r"may (?:add up|sum) to more than")
_INEXACT = re.compile(
    r"\bround(?:ed|ing)\b|\bperturb|\bnoise\b|(?:not|may) (?:add|sum)\b|"
    r"totals? (?:exclude|do(?:es)? not include)"
)


@dataclass(frozen=True)
class Footnotes:
    threshold: int | None
    hides_zeros: bool | None  # None if they do not say
    hides_large_cells: bool
    may_not_add_up: bool
    people_overlap: bool


def read_footnotes(notes: Iterable[str]) -> Footnotes:
    """Take the threshold from the first note that has one.

    >>> notes = read_footnotes(["* Counts of one to seven are suppressed."])
    >>> notes.threshold, notes.hides_zeros
    (8, False)
    """
    spelt = rf"\b(?:{'|'.join(_WORDS)})\b"
    texts = [re.sub(spelt, lambda word: str(_WORDS.index(word[0])), plain(n)) for n in notes]
    hiding = [text for text in texts if _ABOUT_HIDING.search(text)]
    threshold = None
    if found := next(filter(None, map(_SMALL.search, hiding)), None):
        threshold = int(found[found.lastindex or 0]) + (found[4] is None)
    hides_zeros = None
    if any(map(_ZEROS_HIDDEN.search, hiding)):
        hides_zeros = True
    elif any(map(_ZEROS_SHOWN.search, hiding)):
        hides_zeros = False
    return Footnotes(
        threshold,
        hides_zeros,
        any(map(_COVER.search, texts)),
        any(_INEXACT.search(_OVERLAP.sub("", text)) for text in texts),
        any(map(_OVERLAP.search, texts)),
    )

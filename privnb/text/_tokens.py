"""Texts as arrays of words, so that a rule reads a whole column at once."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np

from privnb._reporting._progress import Progress

_BATCH = 2_000
_WITHOUT_STROKES = str.maketrans("łøđħ\u0131", "lodhi")


@cache
def _word_pattern() -> re.Pattern[str]:
    """A word keeps its accents and invisible marks, and ends where a caseless script begins."""
    categories = np.array([unicodedata.category(chr(code)) for code in range(0x10000)])

    def ranges(*wanted: str) -> str:
        edges = np.flatnonzero(np.diff(np.isin(categories, wanted), prepend=False, append=False))
        return "".join(f"\\u{first:04x}-\\u{last - 1:04x}" for first, last in edges.reshape(-1, 2))

    marks, caseless = ranges("Mn", "Mc", "Cf"), ranges("Lo")
    cased = rf"[^\W_{caseless}]"
    return re.compile(
        rf"((?:{cased}++[{marks}]*+)++(?:'[tT]\b)?|[{caseless}][{caseless}{marks}]*+)"
    )


class _PlainSigns(dict[int, str]):
    def __missing__(self, code: int) -> str:
        sign = chr(code)
        plain = unicodedata.normalize("NFKC", sign)
        if sign.isdecimal():
            plain = str(int(sign))
        elif unicodedata.category(sign) == "Pd" or sign == "\u2212":
            plain = "-"
        elif sign in "\u2018\u2019\u02bc":
            plain = "'"
        return self.setdefault(code, plain if len(plain) == 1 else sign)


_PLAIN_SIGNS = _PlainSigns()


def with_plain_signs(text: str) -> str:
    """Turn full-width signs, odd digits, spaces and dashes into ASCII, each in its own place."""
    return text if text.isascii() else text.translate(_PLAIN_SIGNS)


def lowered(word: str) -> str:
    """The word as a dictionary has it."""
    if word.isascii():
        return word.lower()
    visible = "".join(sign for sign in word if unicodedata.category(sign) != "Cf")
    return unicodedata.normalize("NFKC", visible).lower()


def folded(word: str) -> str:
    """The word without case or accents.

    >>> folded("JOSÉ"), folded("Łukasz")
    ('jose', 'lukasz')
    """
    if word.isascii():
        return word.lower()
    signs = unicodedata.normalize("NFKD", word).casefold().translate(_WITHOUT_STROKES)
    return "".join(sign for sign in signs if unicodedata.category(sign) not in ("Mn", "Cf"))


def previous(values: np.ndarray) -> np.ndarray:
    """For each word, the value of the word before; zero for the first."""
    return np.concatenate([np.zeros_like(values[:1]), values[:-1]])


def following(values: np.ndarray) -> np.ndarray:
    """For each word, the value of the next word; zero for the last."""
    return np.concatenate([values[1:], np.zeros_like(values[:1])])


@dataclass(frozen=True)
class Tokens:
    """Every word of some texts, in order.

    Attributes
    ----------
    text, start, end
        Each word's text, and its place if the texts were joined by one sign each.
    spelling, gap
        Each word's place in ``spellings``, and that in ``gaps`` of what stands before it.
    first
        Whether the word is the first of its text.
    offsets
        Where each text starts.
    """

    text: np.ndarray
    start: np.ndarray
    end: np.ndarray
    spelling: np.ndarray
    gap: np.ndarray
    first: np.ndarray
    offsets: np.ndarray
    spellings: list[str]
    gaps: list[str]

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """Which words pass the test."""
        return np.array([bool(test(word)) for word in self.spellings], bool)[self.spelling]

    def after(self, gap: str) -> np.ndarray:
        """Which words follow another of their text, with just this pattern in between."""
        fits = re.compile(gap, re.S).fullmatch
        return np.array([bool(fits(each)) for each in self.gaps], bool)[self.gap] & ~self.first


def tokenize(texts: Sequence[str]) -> Tokens:
    """Split texts into words.

    >>> tokenize(["Ann's room 4b", "didn't"]).spellings
    ['Ann', 's', 'room', '4b', "didn't"]
    """
    split = _word_pattern().split
    spellings: dict[str, int] = defaultdict(count().__next__)
    gaps: dict[str, int] = defaultdict(count().__next__)
    spelling, gap, counts = [np.empty(0, np.int32)], [np.empty(0, np.int32)], []
    with Progress("Reading words", len(texts)) as progress:
        for at in range(0, len(texts), _BATCH):
            words, between = [], []
            for parts in map(split, texts[at : at + _BATCH]):
                words += parts[1::2]
                between += parts[:-1:2]
                counts.append(len(parts) // 2)
            spelling.append(np.fromiter(map(spellings.__getitem__, words), np.int32, len(words)))
            gap.append(np.fromiter(map(gaps.__getitem__, between), np.int32, len(words)))
            progress.advance(_BATCH)
    spelled, gapped = np.concatenate(spelling), np.concatenate(gap)
    text = np.repeat(np.arange(len(texts), dtype=np.int32), np.array(counts, int))
    first = np.diff(text, prepend=-1) != 0
    offsets = np.cumsum([0, *(len(each) + 1 for each in texts)])
    lengths = np.fromiter(map(len, spellings), np.int32)[spelled]
    steps = lengths + np.fromiter(map(len, gaps), np.int32)[gapped]
    end = np.cumsum(steps, dtype=np.int64)
    shifts = offsets[:-1].copy()
    shifts[text[first]] -= end[first] - steps[first]
    end += shifts[text]
    return Tokens(text, end - lengths, end, spelled, gapped, first, offsets, [*spellings], [*gaps])

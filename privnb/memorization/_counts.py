"""A tree of n-gram counts over bytes: exact, or with noise.

The symbols are the 256 bytes, so the vocabulary is public and fits any language. Each level of the
tree holds the n-grams of one length. An n-gram's key is ``parent * SYMBOLS + last byte``, where
``parent`` is the position in the level above of the same n-gram without that byte.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from privnb._reporting._progress import Progress

SYMBOLS = 256
START = 0xFF  # opens each text; UTF-8 never uses it
_PHANTOMS = 0.05  # n-grams that nobody wrote but noise lets through, for each context
_CANDIDATES_AT_ONCE = 2**20


class Level(NamedTuple):
    """Sorted keys, and their counts."""

    keys: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True)
class Noise:
    """``draw(size)`` gives integer noise of this ``scale``, Gaussian or else Laplace."""

    draw: Callable[[int], np.ndarray]
    scale: float
    gaussian: bool

    @property
    def threshold(self) -> float:
        """The noisy count that an n-gram must exceed. Privacy holds whatever this is."""
        rarity = math.log(SYMBOLS / (2 * _PHANTOMS))
        return self.scale * (math.sqrt(2 * rarity) if self.gaussian else rarity)


def encode(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """All the texts as one stream of symbols, and the text that each symbol belongs to."""
    pieces = (bytes([START]) + text.encode(errors="surrogatepass") for text in texts)
    symbols = np.frombuffer(b"".join(pieces), np.uint8)
    return symbols, (symbols == START).cumsum() - 1


def within_allowance(owners: np.ndarray, most: int) -> np.ndarray:
    """Mark the first ``most`` symbols of each owner.

    >>> within_allowance(np.array([7, 7, 3, 7]), most=2)
    array([ True,  True,  True, False])
    """
    order = owners.argsort(kind="stable")
    grouped = owners[order]
    allowed = np.empty(len(owners), bool)
    allowed[order] = np.arange(len(owners)) - np.searchsorted(grouped, grouped) < most
    return allowed


def locate(level: Level, keys: np.ndarray) -> np.ndarray:
    """Each key's position in the level, or -1."""
    if not len(level.keys):
        return np.full(len(keys), -1)
    places = np.searchsorted(level.keys, keys).clip(max=len(level.keys) - 1)
    return np.where(level.keys[places] == keys, places, -1)


def contexts_after(places: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """The n-gram that ends just before each symbol, in the same text, or -1."""
    return np.where(symbols == START, -1, np.roll(places, 1))


def _noisy_level(keys: np.ndarray, parents: int, noise: Noise) -> Level:
    """Add noise to **every** extension of the parents, written or not, and keep the large ones.

    Noise on the written ones alone would show which they are.
    """
    keys = np.sort(keys)
    kept, counts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for first in range(0, parents * SYMBOLS, _CANDIDATES_AT_ONCE):
        size = min(_CANDIDATES_AT_ONCE, parents * SYMBOLS - first)
        inside = slice(*np.searchsorted(keys, [first, first + size]))
        noisy = np.bincount(keys[inside] - first, minlength=size) + noise.draw(size)
        large = np.flatnonzero(noisy > noise.threshold)
        kept.append(first + large)
        counts.append(noisy[large])
    return Level(np.concatenate(kept), np.concatenate(counts))


def _once_each(keys: np.ndarray, owners: np.ndarray) -> np.ndarray:
    shape = (owners.max(initial=0) + 1, keys.max(initial=0) + 1)
    pairs = np.sort(np.ravel_multi_index((owners, keys), shape))
    return pairs[np.diff(pairs, prepend=-1) != 0] % shape[1]


def count_levels(
    symbols: np.ndarray, owners: np.ndarray, order: int, noise: Noise | None
) -> list[Level]:
    """Count n-grams of each length up to ``order``.

    A symbol adds 1 to at most one count in each level, and under Gaussian noise an owner adds at
    most 1 to any count. A level's candidates depend only on the noisy level above.
    """
    levels, parents = list[Level](), 1
    contexts = np.zeros(len(symbols), np.int64)
    with Progress("Counting n-grams", total=order) as progress:
        for _ in range(order):
            keys, known = contexts * SYMBOLS + symbols, contexts >= 0
            if noise is None:
                level = Level(*np.unique(keys[known], return_counts=True))
            else:
                counted = _once_each(keys[known], owners[known]) if noise.gaussian else keys[known]
                level = _noisy_level(counted, parents, noise)
            levels.append(level)
            contexts, parents = contexts_after(locate(level, keys), symbols), len(level.keys)
            progress.advance()
    return levels

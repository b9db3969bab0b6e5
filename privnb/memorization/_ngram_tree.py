"""A tree of n-gram counts over bytes, exact or with noise, and the language model that it gives.

The symbols are the 256 bytes, so the vocabulary is public and fits any language. Each level of the
tree holds the n-grams of one length. An n-gram's key is ``parent * SYMBOLS + last byte``, where
``parent`` is the position in the level above of the same n-gram without that byte.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb._data._codes import group, group_representatives
from privnb._reporting._progress import Progress

SYMBOLS = 256
START = 0xFF  # opens each text; UTF-8 never uses it
_FALSE_NGRAMS = 0.05  # n-grams that nobody wrote but noise lets through, for each context
_CANDIDATES_AT_ONCE = 2**20


class NgramCounts(NamedTuple):
    """Sorted keys, and their counts."""

    keys: pd.Index
    counts: np.ndarray


@dataclass(frozen=True)
class CountNoise:
    """``draw(size)`` gives integer noise of this ``scale``, Gaussian or else Laplace."""

    draw: Callable[[int], np.ndarray]
    scale: float
    gaussian: bool

    @property
    def threshold(self) -> float:
        """The noisy count that an n-gram must exceed. Privacy holds whatever this is."""
        rarity = math.log(SYMBOLS / (2 * _FALSE_NGRAMS))
        return self.scale * (math.sqrt(2 * rarity) if self.gaussian else rarity)


def encode(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Join the texts into one stream of symbols, and give the text that each belongs to."""
    pieces = (bytes([START]) + text.encode(errors="surrogatepass") for text in texts)
    symbols = np.frombuffer(b"".join(pieces), np.uint8)
    return symbols, (symbols == START).cumsum() - 1


def _contexts_after(places: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """Find the n-gram that ends just before each symbol, in the same text, or -1."""
    return np.where(symbols == START, -1, np.roll(places, 1))


def _noisy_level(keys: np.ndarray, parents: int, noise: CountNoise) -> NgramCounts:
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
    return NgramCounts(pd.Index(np.concatenate(kept)), np.concatenate(counts))


def count_levels(
    symbols: np.ndarray, owners: np.ndarray, order: int, noise: CountNoise | None
) -> list[NgramCounts]:
    """Count n-grams of each length up to ``order``.

    A symbol adds 1 to at most one count in each level, and under Gaussian noise an owner adds at
    most 1 to any count. A level's candidates depend only on the noisy level above.
    """
    levels, parents = list[NgramCounts](), 1
    contexts = np.zeros(len(symbols), np.int64)
    with Progress("Counting n-grams", total=order) as progress:
        for _ in range(order):
            keys, known = contexts * SYMBOLS + symbols, contexts >= 0
            counted = keys[known]
            if noise is None:
                distinct, counts = np.unique(counted, return_counts=True)
                level = NgramCounts(pd.Index(distinct), counts)
            else:
                if noise.gaussian:  # once for each owner
                    counted = counted[group_representatives(*group([owners[known], counted]))]
                level = _noisy_level(counted, parents, noise)
            levels.append(level)
            contexts = _contexts_after(level.keys.get_indexer(keys), symbols)
            parents = len(level.keys)
            progress.advance()
    return levels


class SmoothedLevel(NamedTuple):
    """For each context of a level: the weight left to shorter contexts, and the total weight."""

    level: NgramCounts
    backoff: np.ndarray
    total: np.ndarray


def smooth_levels(levels: Sequence[NgramCounts], noise: float) -> tuple[SmoothedLevel, ...]:
    """Smooth as Witten and Bell do. What the listed successors leave over is backed off too."""
    smoothed, seen = [], np.zeros(1)
    for level in levels:
        parents = level.keys // SYMBOLS
        listed = np.bincount(parents, level.counts, len(seen))
        variety = np.bincount(parents, minlength=len(seen)).clip(1)
        backoff = (seen - listed).clip(0) + variety * (1 + noise)
        smoothed.append(SmoothedLevel(level, backoff, listed + backoff))
        seen = level.counts
    return tuple(smoothed)


def surprisal(levels: Sequence[SmoothedLevel], symbols: np.ndarray) -> np.ndarray:
    """Give each symbol minus the base-2 logarithm of its chance, after those before it."""
    chance = np.full(len(symbols), 1 / SYMBOLS)
    contexts = np.zeros(len(symbols), np.int64)
    for level, backoff, total in levels:
        places = level.keys.get_indexer(contexts * SYMBOLS + symbols)
        counts = np.zeros(len(symbols))
        counts[places >= 0] = level.counts[places[places >= 0]]
        at = np.flatnonzero(contexts >= 0)
        chance[at] = (counts[at] + backoff[contexts[at]] * chance[at]) / total[contexts[at]]
        contexts = _contexts_after(places, symbols)
    return np.where(symbols == START, 0, -np.log2(chance))

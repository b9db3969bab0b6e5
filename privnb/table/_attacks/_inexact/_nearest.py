"""Distance-based record linkage, with weights that it learns from its own first guesses.

A column costs its weight if the label does not cover the value, as in Fellegi and Sunter (1969),
"A theory for record linkage". A number also costs ``log(1 + (gap / scale)^2)``: near its class that
is the squared distance of Domingo-Ferrer and Torra (2003), and one wild cell does not outvote the
rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from privnb._data._slices import steps_per_slice
from privnb._reporting._progress import Progress
from privnb.table._attacks._indexing import Pairs
from privnb.table._attacks._inexact._readings import ColumnReading

_BATCH = 2048
_OFF_THE_LINE = 2.0  # what a blank or a name costs more, in a column of numbers
_FARTHEST = 1e50
_SUREST = 0.99


@dataclass(frozen=True)
class LinkageWeights:
    """By column, the cost of a ``mismatch``, and the ``scale`` of its gaps."""

    mismatch: np.ndarray
    scale: np.ndarray


def first_weights(columns: Sequence[ColumnReading]) -> LinkageWeights:
    """Trust a cell nine times in ten, unless it may be a mean, which equals a value by luck."""
    mismatch = [0.0 if each.may_be_means else _odds_ratio(0.9, each.chance) for each in columns]
    return LinkageWeights(np.array(mismatch), np.array([each.spread / 2 for each in columns]))


def _odds_ratio(among_matches: float, by_chance: float) -> float:
    matches, chance = np.clip([among_matches, by_chance], 1e-9, _SUREST)
    return max(float(np.log(matches / (1 - matches) * (1 - chance) / chance)), 0.1)


def learnt_weights(
    columns: Sequence[ColumnReading], crowded: bool, rows: np.ndarray, known_rows: np.ndarray
) -> LinkageWeights:
    """Weigh each column by how well it agrees in these guessed pairs.

    A release is ``crowded`` if no row is alone in its class.
    """
    mismatch, scale = [], []
    for each in columns:
        agrees = each.exact.covers(rows, known_rows)
        share = (agrees.sum() + 0.9) / (len(agrees) + 1)
        labels, at = each.exact.labels[rows], each.points[each.exact.values[known_rows]]
        gaps = np.maximum(each.lows[labels] - at, at - each.highs[labels])
        gaps = gaps[gaps > 0]
        is_luck = each.may_be_means and (crowded or share < 0.5)
        mismatch.append(0.0 if is_luck else _odds_ratio(share, each.chance))
        scale.append(3 * np.median(gaps) if len(gaps) else each.spread / 2)
    return LinkageWeights(np.array(mismatch), np.array(scale))


def find_nearest(
    columns: Sequence[ColumnReading],
    weights: LinkageWeights,
    rows: np.ndarray,
    known_rows: np.ndarray,
) -> tuple[Pairs, np.ndarray]:
    """Pair each place in ``known_rows`` with its nearest places in ``rows``, and give its cost."""
    from privnb.table._attacks._inexact._kernel import build_tree, search

    lows, highs = np.empty((2, len(rows), 2 * len(columns)))
    targets = np.empty((len(known_rows), 2 * len(columns)))
    own = np.empty((len(rows), len(columns), 2), dtype=np.int64)
    penalties, runs, offset = np.empty((len(rows), len(columns))), [], 0
    for at, each in enumerate(columns):
        labels, values = each.exact.labels[rows], each.exact.values[known_rows]
        owners, starts, stops = each.exact.cover.runs()
        first, last = (np.searchsorted(owners, labels, side) for side in ("left", "right"))
        own[:, at] = np.column_stack([first, last]) + offset
        runs.append(np.array([starts, stops], dtype=np.int64))
        offset += len(owners)
        lows[:, 2 * at] = np.where(first < last, np.append(starts, 0)[first], np.inf)
        highs[:, 2 * at] = np.where(first < last, np.append(stops, 0)[last - 1] - 1, -np.inf)
        targets[:, 2 * at] = values

        low, high, targets[:, 2 * at + 1] = (
            np.clip(numbers / weights.scale[at], -_FARTHEST, _FARTHEST)
            for numbers in (each.lows[labels], each.highs[labels], each.points[values])
        )
        placeless = np.isnan(low)
        lows[:, 2 * at + 1] = np.where(placeless | (low == -_FARTHEST), -np.inf, low)
        highs[:, 2 * at + 1] = np.where(placeless, np.inf, high)
        penalties[:, at] = weights.mismatch[at] + _OFF_THE_LINE * (placeless & each.has_line)

    tree, found = build_tree(lows, highs, weights.mismatch), []
    starts, stops = np.ascontiguousarray(np.concatenate(runs, axis=1))
    problem, done = (tree, (lows, highs), (own, starts, stops), weights.mismatch, penalties), 0
    costs, counts = np.empty(len(targets)), np.full(len(targets), -1, dtype=np.int64)
    with Progress("Finding the nearest rows", total=len(targets)) as progress:
        while done < len(targets):
            batch = slice(done, done + _BATCH)
            some = search(targets[batch], costs[batch], counts[batch], *problem, steps_per_slice())
            found.append(some.copy())  # a view would keep the kernel's whole buffer
            searched = int((counts[batch] >= 0).sum())
            done += searched
            progress.advance(searched)
    return (np.repeat(np.arange(len(targets)), counts), np.concatenate(found)), costs

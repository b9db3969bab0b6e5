"""The plain join: an attacker who knows some of a person's times or places exactly.

Each record joins the released values nearest to it, so rounding or a small error hides nothing.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from privnb.trajectory._linkage._truth import expected_credit
from privnb.trajectory._traces._arrays import count_rows, offsets, spans
from privnb.trajectory._traces._grid import in_space
from privnb.trajectory._traces._records import Boxes, Records

_Scores = Iterator[tuple[int, np.ndarray]]  # a known user, and rows of scores by released user
_AXES = {"times": slice(1), "places": slice(1, 4), "times and places": slice(4)}
_NEIGHBOURS = 256  # the released records that one known record speaks for
_APART = 1e13  # further than any two records, so that a neighbour search keeps to one person
_TICK = 1e-3


def _coordinates(records: Records) -> np.ndarray:
    """Return seconds and metres, which weigh alike at a walking pace. Five decimals are a metre."""
    places = in_space(records.lat.round(5), records.lon.round(5))
    return np.column_stack([records.seconds, 1000 * places])


def _likely_shifts(before: Records, release: Records, owner: np.ndarray, half: float) -> np.ndarray:
    """List how far the clock may have moved, judging by each person's first and last record.

    Rounding down or up is rounding to the nearest after a shift of ``half`` a slot.
    """
    was, now = (
        pd.Series(side.seconds).groupby(user).agg(["min", "max"])
        for side, user in ((before, before.user), (release, owner[release.user]))
    )
    moves = np.quantile((now - was).dropna(), np.linspace(0, 1, 11), method="nearest")
    return np.asarray(pd.unique(np.add.outer([0, *moves], [0, -half, half]).ravel()))


def _set_clock(
    seen: np.ndarray, user: np.ndarray, own: np.ndarray, tree: Any, shifts: np.ndarray
) -> np.ndarray:
    """Apply the shift after which a person's ``own`` rows come closest to being the nearest."""
    from scipy.spatial import cKDTree

    own_tree, axis = cKDTree(own, balanced_tree=False), np.eye(seen.shape[1])[0]
    sample = np.flatnonzero(np.isin(user * _APART, own[:, 0]))[:: len(seen) // 1000 + 1]

    def excess(shift: float) -> float:
        moved = seen[sample] + shift * axis
        to_own = own_tree.query(np.column_stack([user[sample] * _APART, moved]))[0]
        return float(np.log1p(to_own - tree.query(moved)[0]).sum().round(3))

    return np.asarray(seen + min(shifts, key=excess) * axis)


def _join_on_nearest(
    known: Records, release: Records, owner: np.ndarray, axes: slice, shifts: Any, half: float
) -> _Scores:
    """Score twice: by equal values, and by how few released records are as near as a user's.

    The first is the stronger where most records were dropped, and the second where they moved.
    """
    from scipy.spatial import cKDTree

    seen, rows = (_coordinates(side)[:, axes] for side in (known, release))
    value = pd.DataFrame(rows).groupby(list(range(rows.shape[1]))).ngroup().to_numpy()
    tree = cKDTree(rows[np.unique(value, return_index=True)[1]], balanced_tree=False)
    value, holder, _ = count_rows(value, release.user)
    start, whose = offsets(value, tree.n), owner[release.user]
    if axes.start:  # places have no clock
        half = 0
    else:
        own = np.column_stack([whose * _APART, rows])[np.isin(whose, known.user)]
        seen = _set_clock(seen, known.user, own, tree, shifts)
    for user, points in pd.DataFrame(seen).groupby(known.user):
        scores = np.zeros((2, len(release.ids)))
        nearest = tree.query(points.drop_duplicates(), range(1, min(_NEIGHBOURS, tree.n) + 1))
        for distance, near in zip(*nearest, strict=True):
            sizes = start[near + 1] - start[near]
            sizes[sizes.cumsum() - sizes >= _NEIGHBOURS] = 0
            holders = holder[spans(start[near], sizes)]
            scores[0, holders[: sizes[0]]] += distance[0] <= half + 2 * _TICK
            holders, first = np.unique(holders, return_index=True)
            scores[1, holders] += np.log1p(_NEIGHBOURS / sizes.cumsum()).repeat(sizes)[first]
        yield user, scores


def _join_on_boxes(known: Records, boxes: Boxes) -> _Scores:
    """Among traces that hold equally many of the records, the tightest boxes win."""
    order = np.argsort(boxes.low.time)
    low, high = (corner.take(order) for corner in boxes)
    starts, ends, times = low.microseconds, high.microseconds, known.microseconds
    first = np.searchsorted(starts, times - (ends - starts).max())
    last = np.searchsorted(starts, times, side="right")
    widths = (high.lon - low.lon) % 360
    volumes = (ends - starts) * (high.lat - low.lat) * widths
    worth = 1000 - np.frexp(volumes)[1].astype(float)  # whole numbers, so that twins tie exactly
    for user, records in pd.Series(times).groupby(known.user).indices.items():
        shared = np.zeros(len(low.ids))
        for at in records:
            near, lat = slice(first[at], last[at]), known.lat[at]
            holds = (ends[near] >= times[at]) & (low.lat[near] <= lat) & (lat <= high.lat[near])
            rows = first[at] + np.flatnonzero(holds)
            rows = rows[(known.lon[at] - low.lon[rows]) % 360 <= widths[rows]]
            best = np.zeros(len(low.ids))
            np.maximum.at(best, low.user[rows], worth[rows])
            shared += best
        yield user, shared[None]


def _credits(scores: np.ndarray, right: np.ndarray, k: int) -> list[float]:
    best = scores[right].max(initial=0)
    true = int((scores[right] == best).sum()) if best else 0
    standing = int((scores > best).sum()), int((scores == best).sum()), true
    return [expected_credit(*standing, top) for top in (k, 1)]


def run_joins(
    known: Records,
    before: Records,
    release: Records,
    boxes: Boxes | None,
    owner: np.ndarray,
    k: int,
) -> dict[str, list[float]]:
    """Return each join's hit-precision at ``k`` and at 1.

    ``known`` is drawn from ``before``, and ``owner`` gives each released user's code in both. Where
    the release has ``boxes``, a time and place joins those that it lies in.
    """
    gaps = np.diff(np.unique(release.seconds))
    half = max(gaps.min() / 2 - _TICK, 0) if len(gaps) else 0
    shifts, results = _likely_shifts(before, release, owner, half), {}
    for name, axes in _AXES.items():
        if boxes and name == "times and places":
            join = _join_on_boxes(known, boxes)
        else:
            join = _join_on_nearest(known, release, owner, axes, shifts, half)
        credits = [[_credits(row, owner == user, k) for row in scores] for user, scores in join]
        results[f"join on {name}"] = list(max(np.mean(credits, axis=0), key=lambda each: each[1]))
    return results

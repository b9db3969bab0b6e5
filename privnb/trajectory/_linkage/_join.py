"""The plain join: an attacker who knows some of a person's times or places exactly.

Each function yields, for a known user, how many of their records each released user shares.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from privnb.trajectory._linkage._truth import expected_credit
from privnb.trajectory._traces._arrays import count_rows, offsets, spans
from privnb.trajectory._traces._records import Boxes, Records

_Shared = Iterator[tuple[int, np.ndarray]]


def _join_columns(records: Records, step: int) -> pd.DataFrame:
    """Five decimals are a metre, so a place that was only printed differently still joins."""
    places = {"lat": records.lat.round(5), "lon": records.lon.round(5)}
    return pd.DataFrame({"time": records.microseconds // step, **places})


def _join_on_values(known: Records, release: Records, on: list[str]) -> _Shared:
    """If the release's times were rounded down, the attacker rounds theirs in the same way."""
    seen, rows = (_join_columns(side, release.time_step)[on] for side in (known, release))
    values = seen.drop_duplicates().reset_index(names="value")
    seen = seen.assign(user=known.user).merge(values)
    rows = rows.assign(user=release.user).merge(values)
    value, holder, _ = count_rows(rows["value"].to_numpy(), rows["user"].to_numpy())
    start = offsets(value, len(known))
    for user, own in seen.groupby("user")["value"].unique().items():
        yield user, np.bincount(holder[spans(start[own], start[own + 1] - start[own])])


def _join_on_boxes(known: Records, boxes: Boxes) -> _Shared:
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
        yield user, shared


def _mean_credits(shared: _Shared, owner: np.ndarray, k: int) -> list[float]:
    credits = []
    for user, counts in shared:
        theirs = counts[owner[: len(counts)] == user]
        best = theirs.max(initial=0)
        true = int((theirs == best).sum()) if best else 0
        standing = int((counts > best).sum()), int((counts == best).sum()), true
        credits.append([expected_credit(*standing, top) for top in (k, 1)])
    return list(np.mean(credits, axis=0))


def run_joins(
    known: Records, release: Records, boxes: Boxes | None, owner: np.ndarray, k: int
) -> dict[str, list[float]]:
    """Return each join's hit-precision at ``k`` and at 1.

    ``owner`` gives each released user's code in ``known``. Where the release has ``boxes``, a time
    and place joins those that it lies in.
    """
    both = ["time", "lat", "lon"]
    joins = {
        "join on times": _join_on_values(known, release, both[:1]),
        "join on places": _join_on_values(known, release, both[1:]),
        "join on times and places": (
            _join_on_boxes(known, boxes) if boxes else _join_on_values(known, release, both)
        ),
    }
    return {name: _mean_credits(shared, owner, k) for name, shared in joins.items()}

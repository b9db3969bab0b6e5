"""What a defence cost: records lost, error added, and the change in what analysts count."""

import dataclasses
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._reporting._charts import NEUTRAL
from privnb._reporting._notices import percent, warn
from privnb._reporting._provenance import about
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.trajectory._defences._ids import NEW_ID_PREFIX
from privnb.trajectory._defences._verify import boxes_hold
from privnb.trajectory._linkage._truth import KEEP_THE_IDS, Matches, find_owners
from privnb.trajectory._traces._arrays import count_rows
from privnb.trajectory._traces._columns import TraceColumns
from privnb.trajectory._traces._grid import Duration, Grid, check_grid
from privnb.trajectory._traces._records import Boxes, Records, read, read_boxes, reading_notices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_APART = 1e5  # km: further than any two places, so that a neighbour search keeps to one group


def _distance_text(km: float, decimals: int) -> str:
    return "an unknown distance" if np.isnan(km) else f"{km:,.{decimals}f} km"


@dataclass(frozen=True, eq=False)
class Utility(Report):
    """The distortion of a release.

    ``records_kept`` is the share of the original records that some released row stands for. If the
    release has ``boxes``, the errors are their sizes. ``visits_distance`` and ``moves_distance``
    are total variation distances, from 0 to 1, between the visits to each grid cell before and
    after, and between the moves among them. What cannot be measured without the old ids is NaN.
    """

    users_kept: float
    records_kept: float
    median_error_km: float
    p95_error_km: float
    median_error_hours: float
    p95_error_hours: float
    visits_distance: float
    moves_distance: float
    boxes: bool
    notices: tuple[str, ...]

    def _aggregates(self) -> Mapping[str, Any]:
        return dataclasses.asdict(self)

    def _facts(self) -> dict[str, str]:
        kind = "box" if self.boxes else "error"

        def size(km: float, hours: float) -> str:
            return f"{_distance_text(km, 2)}, {hours:,.1f} h"

        return {
            "People kept": percent(self.users_kept),
            "Records kept": percent(self.records_kept),
            f"Median {kind}": size(self.median_error_km, self.median_error_hours),
            f"95th percentile {kind}": size(self.p95_error_km, self.p95_error_hours),
            "Visits per cell changed": percent(self.visits_distance),
            "Moves between cells changed": percent(self.moves_distance),
        }

    def _summary(self) -> Summary:
        return Summary(
            "Cost of the defence",
            f"A typical record is now {'a box of' if self.boxes else 'off by'} "
            f"{_distance_text(self.median_error_km, 1)} and {self.median_error_hours:,.1f} h.",
            facts=self._facts(),
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        lost = {
            "moves changed": self.moves_distance,
            "visits changed": self.visits_distance,
            "records lost": 1 - self.records_kept,
            "people lost": 1 - self.users_kept,
        }
        bars = ax.barh(list(lost), np.nan_to_num(list(lost.values())), color=NEUTRAL)
        ax.bar_label(bars, list(map(percent, lost.values())), padding=3)
        ax.set(title="What was lost", xlim=(0, 1.12), xticks=[])


class _Errors(NamedTuple):
    km: np.ndarray
    hours: np.ndarray
    records_kept: float
    traceable: bool  # whether the released ids are, or lead to, the original ones


def _box_errors(before: Records, owner: np.ndarray, low: Records, high: Records) -> _Errors:
    edges = (low.time, high.time, low.lat, high.lat, low.lon, high.lon)
    holding, held = boxes_hold(owner, edges, (before.user, before.time, before.lat, before.lon))
    km, hours = np.linalg.norm(high.xyz - low.xyz, axis=1), (high.seconds - low.seconds) / 3600
    traceable = bool(holding.all())
    return _Errors(km, hours, held.mean() if traceable else np.nan, traceable)


def _nearest_times(before: pd.DataFrame, after: pd.DataFrame) -> np.ndarray:
    """Find, for each row of ``before``, the same user's nearest time in ``after``, or its own."""
    left = before.sort_values("time")
    right = after.assign(found=after["time"]).astype({"found": "Int64"}).sort_values("time")
    found = pd.merge_asof(left, right, on="time", by="user", direction="nearest")
    return np.asarray(found["found"].fillna(found["time"]).set_axis(left.index).sort_index(), int)


def _point_errors(before: Records, after: Records, owner: np.ndarray) -> _Errors:
    """Pair each record with the nearest row of the same user at its own time, or its slot's."""
    from scipy.spatial import cKDTree

    traceable = bool((owner >= 0).all())
    was, now = (
        pd.DataFrame({"user": user * traceable, "time": side.microseconds})
        for side, user in ((before, before.user), (after, owner))
    )
    stamp, stamps = pd.MultiIndex.from_frame(now).factorize()
    slot_starts = was["time"] // after.time_step * after.time_step
    match = stamps.get_indexer(pd.MultiIndex.from_arrays([was["user"], slot_starts]))
    if len(np.unique(match[match >= 0])) < len(stamps):  # times were moved, not kept or rounded
        nearest = _nearest_times(was, now)
        match = stamps.get_indexer(pd.MultiIndex.from_arrays([was["user"], nearest]))
    kept = match >= 0
    tree = cKDTree(np.column_stack([after.xyz, stamp * _APART]), balanced_tree=False)
    km, row = tree.query(np.column_stack([before.xyz, match * _APART])[kept])
    hours = np.abs(after.seconds[row] - before.seconds[kept]) / 3600
    if not traceable and km.any():
        # Among several users at one time, the nearest row may be another's and flatter the release.
        alone = (np.bincount(count_rows(stamp, after.user)[0]) == 1)[match[kept]]
        km = km[alone] if alone.mean() >= 0.5 else np.array([np.nan])
    return _Errors(km, hours, kept.mean(), traceable)


def _total_variation(before: pd.DataFrame, after: pd.DataFrame) -> float:
    if before.empty or after.empty:
        return float(before.empty != after.empty)
    shares = [side.value_counts(normalize=True) for side in (before, after)]
    return min(float(shares[0].sub(shares[1], fill_value=0).abs().sum() / 2), 1.0)


def _visits_and_moves(records: Records, grid: Grid) -> tuple[pd.DataFrame, pd.DataFrame]:
    cell = grid.cells.of(records.lat, records.lon)
    moves = (np.diff(records.user) == 0) & (np.diff(cell) != 0)
    return pd.DataFrame({"at": cell}), pd.DataFrame({"from": cell[:-1], "to": cell[1:]})[moves]


def measure_utility(
    before: Records, after: Records, boxes: Boxes | None, grid: Grid, owner: np.ndarray
) -> tuple[Utility, bool]:
    """Return the utility of ``after``, and whether its users can be traced back."""
    before = before.in_order()
    notices = reading_notices(before=before, after=after)
    if boxes:
        errors = _box_errors(before, owner[after.user], *boxes)
    else:
        errors = _point_errors(before, after, owner[after.user])
    if not errors.traceable:
        notices.append(f"The release has new ids, so some figures are unknown. {KEEP_THE_IDS}")
        one_id_each = boxes or str(after.ids[0]).startswith(NEW_ID_PREFIX)
        users = len(after.ids) if one_id_each else np.nan
    else:
        users = len(np.unique(owner))
    counts = (_visits_and_moves(side, grid) for side in (before, after.in_order()))
    visits, moves = map(_total_variation, *counts)
    cost = Utility(
        users_kept=users / len(before.ids),
        records_kept=float(errors.records_kept),
        median_error_km=float(np.median(errors.km)),
        p95_error_km=float(np.quantile(errors.km, 0.95)),
        median_error_hours=float(np.median(errors.hours)),
        p95_error_hours=float(np.quantile(errors.hours, 0.95)),
        visits_distance=visits,
        moves_distance=moves,
        boxes=boxes is not None,
        notices=tuple(notices),
    )
    return cost, errors.traceable


@about("after")
def utility(
    before: pd.DataFrame,
    after: pd.DataFrame,
    *,
    owners: Matches | None = None,
    slot: Duration = "1h",
    cell: float = 1000,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> Utility:
    """Measure how far the release ``after`` is from the traces ``before``.

    Each record is paired with the same user's nearest row at its own time, or at the start of its
    slot if times were rounded. These are general measures: also run your own analysis on both
    tables. For the error of boxes, see Gramaglia and Fiore (2015).

    Parameters
    ----------
    before, after, owners
        The records; their release, with ``keep_ids=True``; or else the owners from ``rotate_ids``.
    slot, cell
        Visits and moves are counted in grid cells of ``cell`` metres. ``slot`` has no effect.
    user, time, lat, lon
        The columns, as in ``audit``.

    Returns
    -------
    Utility
        What was lost and how far records moved; NaN for what new ids hide.

    Examples
    --------
    >>> import privnb
    >>> traces = privnb.datasets.city(100, seed=1)
    >>> coarse = privnb.trajectory.coarsen(traces, slot="1h", cell=1000, keep_ids=True)
    >>> cost = utility(traces, coarse)
    >>> cost.records_kept, round(cost.median_error_hours, 1)
    (1.0, 0.5)
    """
    columns, grid = TraceColumns(user, time, lat, lon), check_grid(slot, cell)
    records, released = read(before, columns, "before"), read(after, columns, "after")
    owner = find_owners(records.ids, released.ids, owners)
    cost, _ = measure_utility(records, released, read_boxes(after, released), grid, owner)
    if np.isnan(cost.median_error_km):
        warn(*cost.notices)
    else:
        warn(*reading_notices(before=records, after=released))
    return cost

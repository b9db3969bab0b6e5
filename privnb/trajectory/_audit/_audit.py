"""How unique traces are: the anonymity set that a few of someone's points leave."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_seed
from privnb._data._slices import slices_by_work
from privnb._reporting._notices import count_of, percent, warn
from privnb._reporting._progress import Progress
from privnb._reporting._provenance import about
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.trajectory._traces import _arrays
from privnb.trajectory._traces._columns import TraceColumns
from privnb.trajectory._traces._grid import Cells, Duration, Grid, check_grid, duration_text
from privnb.trajectory._traces._points import Points
from privnb.trajectory._traces._records import read, reading_notices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COARSER_SLOTS = (pd.Timedelta(days=1), pd.Timedelta(days=7))
_COARSER_METRES = (5_000, 20_000)
_FEW_POINTS = (1, 2, 3, 4)
_SAMPLED_USERS = 10_000  # for the coarser grids, where large anonymity sets make counting slow


@dataclass(frozen=True, eq=False)
class Audit(Report):
    """Who is singled out by a few of their own points.

    ``anonymity_set`` gives, by user, how many users hold all the points drawn for them, and
    ``unique_share`` the share for whom that is 1. ``top_places_set`` gives how many users have the
    same two most visited grid cells, often home and work. ``by_resolution`` has the unique share
    for fewer points and on coarser grids.
    """

    points: int
    grid: str
    anonymity_set: pd.Series
    top_places_set: pd.Series
    by_resolution: pd.DataFrame
    notices: tuple[str, ...]

    @property
    def unique_share(self) -> float:
        return float((self.anonymity_set == 1).mean())

    @property
    def top_places_unique_share(self) -> float:
        return float((self.top_places_set == 1).mean())

    @property
    def risk(self) -> pd.Series:
        """By user, the chance that an attacker who knows the drawn points picks the right trace."""
        return (1 / self.anonymity_set).rename("risk")

    def to_frame(self) -> pd.DataFrame:
        """The unique share for each slot, cell and number of points."""
        return self.by_resolution.copy()

    def _aggregates(self) -> Mapping[str, Any]:
        return {
            "users": len(self.anonymity_set),
            "points": self.points,
            "grid": self.grid,
            "unique_share": self.unique_share,
            "median_anonymity_set": self.anonymity_set.median(),
            "mean_risk": self.risk.mean(),
            "top_places_unique_share": self.top_places_unique_share,
            "by_resolution": self.by_resolution,
            "notices": self.notices,
        }

    def _summary(self) -> Summary:
        unique = int((self.anonymity_set == 1).sum())
        rows = self.by_resolution[self.by_resolution["points"] == self.points]
        table = pd.DataFrame({"slot": rows["slot"].unique()})
        for metres, shares in rows.groupby("cell")["unique_share"]:
            table[f"{metres:,.10g} m"] = [percent(share) for share in shares]
        points = count_of(self.points, "point")
        return Summary(
            "Trajectory audit",
            f"{unique:,} of {count_of(len(self.anonymity_set), 'person', 'people')} "
            f"({percent(self.unique_share)}) can be singled out by {points}.",
            exposed=unique > 0,
            facts={
                "A point is known to within": self.grid,
                "Median anonymity set": self.anonymity_set.median(),
                "Mean chance of picking the right trace": percent(self.risk.mean()),
                "Unique by their two top places": percent(self.top_places_unique_share),
            },
            tables={f"Unique from {points}, on coarser grids": table},
            advice=[
                "Uniqueness assumes that the attacker's points are exactly in the data. Measure a "
                "real attack with `link`, on points from `simulate`."
            ],
            notices=self.notices,
        )

    def _draw(self, ax: "Axes") -> None:
        from matplotlib.ticker import MaxNLocator, PercentFormatter

        table = self.by_resolution
        slots, cells = table["slot"].unique(), table["cell"].unique()
        for step, marker in zip(range(max(len(slots), len(cells))), "os^", strict=False):
            slot, cell = slots[min(step, len(slots) - 1)], cells[min(step, len(cells) - 1)]
            line = table[(table["slot"] == slot) & (table["cell"] == cell)]
            label = f"{slot}, {cell:,.10g} m"
            ax.plot(line["points"], line["unique_share"], marker=marker, label=label)
        ax.set(title="People singled out", xlabel="points known", ylim=(-0.04, 1.04))
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.legend(title="slot, cell", loc="center left", bbox_to_anchor=(1, 0.5))


class _Draw:
    """The points of each of ``users`` in a random order, and the holders of every point."""

    def __init__(self, points: Points, users: np.ndarray, rng: np.random.Generator) -> None:
        spot, spots = pd.factorize(points.moment * len(points.cells) + points.place)
        sorted_spot, self._holder, _ = _arrays.count_rows(spot, points.user)
        self._holder_start = _arrays.offsets(sorted_spot, len(spots))
        self._sizes = points.sizes[users]
        self._start = np.cumsum(self._sizes) - self._sizes
        own = _arrays.spans(points.start[users], self._sizes)
        self._shuffled = spot[
            own[_arrays.sort_order(points.user[own], rng.integers(2**62, size=len(own)))]
        ]

    def anonymity_sets(self, known: int, enough: int, progress: Progress) -> np.ndarray:
        from privnb.trajectory._audit._audit_kernels import count_holders

        # A user with too few points repeats their last, which changes no intersection.
        nth = np.minimum(np.arange(min(known, self._sizes.max())), self._sizes[:, None] - 1)
        drawn = self._shuffled[self._start[:, None] + nth]
        spots, holders = len(self._holder_start), np.diff(self._holder_start)
        drawn = np.sort(holders[drawn] * spots + drawn, axis=1) % spots
        user_row = np.arange(len(drawn))
        if enough > 2:  # in a large set, many draw the same points: count those once
            drawn, user_row = np.unique(drawn, axis=0, return_inverse=True)
        counts = np.zeros(len(drawn), dtype=np.int64)
        index, scratch = (self._holder_start, self._holder), np.empty_like(drawn[0])
        for rows in slices_by_work(holders[drawn[:, 0]] * drawn.shape[1]):
            count_holders(counts[rows], drawn[rows], *index, enough, scratch)
            progress.advance(0)
        return counts[user_row.ravel()]


def _top_places_sets(points: Points) -> np.ndarray:
    user, place, visits = points.visits
    place = place[np.lexsort([-visits, user])]
    first = np.flatnonzero(_arrays.run_starts(user))
    second = np.minimum(first + 1, np.append(first[1:], len(user)) - 1)
    low, high = np.sort([place[first], place[second]], axis=0)
    pair = pd.factorize(low * len(points.cells) + high)[0]
    return np.asarray(np.bincount(pair)[pair])


@about("traces")
def audit(
    traces: pd.DataFrame,
    points: int = 4,
    *,
    slot: Duration = "1h",
    cell: float = 1000,
    seed: int | None = None,
    user: Hashable = "user",
    time: Hashable = "time",
    lat: Hashable = "lat",
    lon: Hashable = "lon",
) -> Audit:
    """Count the people whom ``points`` of their own points would single out.

    A user's anonymity set is the number of users, themselves included, who hold every point drawn
    for them. This assumes that the attacker's points are exactly in the data, and is neither a
    person's worst case nor a real attack: see ``link``. After de Montjoye et al. (2013), "Unique in
    the crowd", and Zang and Bolot (2011), "Anonymization of location data does not work".

    Parameters
    ----------
    traces
        A table with one row for each record: who was where, and when.
    points, seed
        How many points are drawn for each user (all, if they have fewer), and the draw's seed.
    slot, cell
        A point is a slot of time this long, in a grid cell this many metres wide.
    user, time, lat, lon
        The columns. One that is left out and not in the table is guessed from the usual names.

    Returns
    -------
    Audit
        Each user's anonymity set, and the share who are unique.

    Examples
    --------
    >>> traces = pd.DataFrame(
    ...     {"user": [*"abc"], "time": "2024-03-01 09:15", "lat": [45.0, 45.0, 46.0], "lon": -30.0}
    ... )
    >>> audit(traces).anonymity_set.to_dict()
    {'a': 2, 'b': 2, 'c': 1}
    """
    points, grid, rng = check_count(points, "points"), check_grid(slot, cell), check_seed(seed)
    records = read(traces, TraceColumns(user, time, lat, lon))
    notices = reading_notices(traces=records)
    warn(*notices)
    slots = [grid.slot, *(each for each in _COARSER_SLOTS if each > grid.slot)]
    sizes = [grid.cells, *(Cells(each) for each in _COARSER_METRES if each > grid.cells.metres)]
    everyone = sample = np.arange(len(records.ids))
    if len(everyone) > _SAMPLED_USERS:
        sample = np.sort(rng.choice(everyone, _SAMPLED_USERS, replace=False))
        notices.append(f"Shares on coarser grids are estimated from {len(sample):,} users.")
    rows = []
    with Progress("Auditing", total=len(slots) * len(sizes)) as progress:
        for each in (Grid(length, size) for length in slots for size in sizes):
            gridded = Points(records, each)
            draw = _Draw(gridded, everyone if each == grid else sample, rng)
            if each == grid:
                sets = draw.anonymity_sets(points, len(records.ids), progress)
                top_places = _top_places_sets(gridded)
            for known in sorted({points, *_FEW_POINTS}):
                unique = (draw.anonymity_sets(known, 2, progress) == 1).mean()
                rows.append((duration_text(each.slot), float(each.cells.metres), known, unique))
            progress.advance()
    users = records.ids.set_names([records.columns.user])
    return Audit(
        points,
        str(grid),
        pd.Series(sets, users, name="anonymity_set"),
        pd.Series(top_places, users, name="top_places_set"),
        pd.DataFrame(rows, columns=["slot", "cell", "points", "unique_share"]),
        tuple(notices),
    )

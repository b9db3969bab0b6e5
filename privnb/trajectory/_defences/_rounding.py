"""Moving the edges of boxes outward to a round grid, so that no edge is a record's own value."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb.errors import InputError
from privnb.trajectory._traces._grid import KM_PER_DEGREE, wrap_longitude

_DEGREE_STEPS = (0.005, 0.002, 0.001, 0.0005, 0.0002, 0.0001)
_SECOND_STEPS = (1800, 600, 300, 60, 30, 10)
_FEWEST_STEPS = 10  # across the largest box allowed
# A value this near a line is on it. Single precision misses 179.99 by almost as much.
_DEGREE_SLACK, _SECOND_SLACK = 8e-6, 1e-3


class EdgeGrid(NamedTuple):
    """The steps of the grid, and the largest box. They follow from the arguments alone."""

    degrees: float
    seconds: int
    max_km: float
    max_seconds: float

    @property
    def reach(self) -> tuple[float, float]:
        """The km and seconds that a box's records may span, leaving a step at either end."""
        step_km = (self.degrees + _DEGREE_SLACK) * KM_PER_DEGREE
        step_seconds = self.seconds + _SECOND_SLACK
        return self.max_km - 2 * step_km, self.max_seconds - 2 * step_seconds


def choose_edge_grid(max_km: float, max_time: pd.Timedelta) -> EdgeGrid:
    max_seconds = max_time.total_seconds()
    degrees = [step for step in _DEGREE_STEPS if _FEWEST_STEPS * step * KM_PER_DEGREE <= max_km]
    seconds = [step for step in _SECOND_STEPS if _FEWEST_STEPS * step <= max_seconds]
    if not degrees or not seconds:
        least = 'max_time="2min"' if degrees else "max_km=0.12"
        raise InputError(f"Boxes that small would show the records in them. Use {least} or more.")
    return EdgeGrid(degrees[0], seconds[0], max_km, max_seconds)


def round_outward(
    low: np.ndarray,
    high: np.ndarray,
    step: float,
    slack: float,
    widest: float | np.ndarray,
    any_zone: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the lines strictly below ``low`` and above ``high``, as multiples of ``step``.

    A value on a line was probably recorded no more finely, as a time on the hour is, and the next
    line would give it away. It goes on to every fourth line, if the interval stays within
    ``widest``. Those lines are odd ones, so each has two whole hours or hundredths behind it.

    The whole hours of ``any_zone`` may also lie between lines, as Nepal's do, or on odd lines, as
    India's do. A far line then has a whole hour on it, and the next hour shares that one's box.

    >>> hours = np.array([9.2, 9.0, 10.0])
    >>> [(lines / 2).tolist() for lines in round_outward(hours, hours, 0.5, 1e-6, 24)]
    [[9.0, 8.5, 8.5], [9.5, 10.5, 10.5]]
    """
    below = np.floor((low - slack) / step).astype(np.int64)
    above = np.ceil((high + slack) / step).astype(np.int64)
    unit = step / 2 if any_zone else step
    round_low, round_high = (np.abs(v - np.rint(v / unit) * unit) <= slack for v in (low, high))
    lowest = below - 2 * (any_zone & (below % 2 == 0) & ((below + 1) * step <= low + slack))
    far_below = np.where(round_low, lowest - (lowest - 1) % 4, below)
    far_above = np.where(round_high, above + (1 - above) % 4, above)
    fits = (far_above - far_below) * step <= widest
    return np.where(fits, far_below, below), np.where(fits, far_above, above)


def round_boxes(extents: list[np.ndarray], grid: EdgeGrid) -> list[np.ndarray]:
    """Turn the least and greatest second, latitude and longitude into centres, then edges."""
    first, last, south, north, west, east = extents
    start, end = round_outward(first, last, grid.seconds, _SECOND_SLACK, grid.max_seconds, True)
    start, end = start * grid.seconds, end * grid.seconds
    step, tallest = grid.degrees, grid.max_km / KM_PER_DEGREE
    lines = round_outward(south, north, step, _DEGREE_SLACK, tallest)
    south, north = (np.clip(line * step, -90, 90) for line in lines)
    widest = tallest / np.cos(np.radians(np.clip(0, south, north)))
    lines = round_outward(
        west, np.where(east < west, east + 360, east), step, _DEGREE_SLACK, widest
    )
    west, east = (line * step for line in lines)
    times = [each.astype("M8[s]") for each in ((start + end) // 2, start, end)]
    # Rounding drops floating-point noise, and adding 0 turns -0.0 into 0.0.
    lats = [each.round(6) + 0.0 for each in ((south + north) / 2, south, north)]
    lons = [
        wrap_longitude(each.round(6)).round(6) + 0.0 for each in ((west + east) / 2, west, east)
    ]
    return [times[0], lats[0], lons[0], *times[1:], *lats[1:], *lons[1:]]

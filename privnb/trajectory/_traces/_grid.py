"""The sphere, and a grid of places and times that never depends on the data."""

import datetime
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_positive
from privnb.errors import InputError

Duration = str | datetime.timedelta | np.timedelta64

EARTH_KM = 6371.0088
KM_PER_DEGREE = EARTH_KM * math.pi / 180
_COLUMN_BITS = 26  # enough for the 40 million cells of one metre along the equator
_UNITS = {"D": 86_400, "h": 3_600, "min": 60, "s": 1}


def check_duration(value: Any, name: str, *, least: str | None = "1s") -> pd.Timedelta:
    """A fixed length of time. A bare number is refused: pandas would read it as nanoseconds."""
    length = pd.NaT
    worded = isinstance(value, str) and any(mark.isalpha() or mark == ":" for mark in value)
    if worded or isinstance(value, datetime.timedelta | np.timedelta64):
        try:
            length = pd.Timedelta(f"1{value}" if worded and value.isalpha() else value)
        except (ValueError, OverflowError):
            length = pd.NaT
    if length is pd.NaT or (least is not None and length < pd.Timedelta(least)):
        raise InputError(
            f"{name} must be a fixed length of time{f' of {least} or more' if least else ''}, "
            f'with its unit. Try {name}="15min", "1h" or "1D".'
        )
    return length


def duration_text(length: pd.Timedelta) -> str:
    """A length of time as it would be typed.

    >>> duration_text(pd.Timedelta(minutes=90))
    '90min'
    """
    seconds = length.total_seconds()
    whole = (f"{seconds / size:.0f}{unit}" for unit, size in _UNITS.items() if seconds % size == 0)
    return next(whole, f"{seconds:g}s")


def slots_of(time: np.ndarray, length: pd.Timedelta) -> np.ndarray:
    """Slots count from 1970 in UTC, so daylight saving never repeats or skips one."""
    return time.astype("M8[us]", copy=False).view(np.int64) // microseconds(length)


def microseconds(length: pd.Timedelta) -> int:
    return int(length // pd.Timedelta(microseconds=1))


def wrap_longitude(lon: np.ndarray) -> np.ndarray:
    """Longitudes from -180 up to 180. Those already there keep every digit."""
    return np.where(lon >= 180, lon - 360, np.where(lon < -180, lon + 360, lon))


def in_space(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Points in 3-D, in km. Straight lines there need no case for the antimeridian or a pole."""
    lat, lon = np.radians(lat), np.radians(lon)
    ring = EARTH_KM * np.cos(lat)
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), EARTH_KM * np.sin(lat)])


def move_on_sphere(
    lat: np.ndarray, lon: np.ndarray, km: np.ndarray, bearing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Travel along the sphere; ``bearing`` is in radians from north."""
    lat, arc = np.radians(lat), km / EARTH_KM
    north, east = np.sin(arc) * np.cos(bearing), np.sin(arc) * np.sin(bearing)
    outward = np.cos(arc) * np.cos(lat) - north * np.sin(lat)
    upward = np.cos(arc) * np.sin(lat) + north * np.cos(lat)
    return (
        np.degrees(np.arctan2(upward, np.hypot(outward, east))),
        wrap_longitude(lon + np.degrees(np.arctan2(east, outward))),
    )


def pairs_within(
    first: np.ndarray, second: np.ndarray, km: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every pair of points in 3-D at most ``km`` apart: the two positions and the distance."""
    from scipy.spatial import cKDTree

    one, other = (
        cKDTree(each, balanced_tree=False, compact_nodes=False) for each in (first, second)
    )
    near = one.sparse_distance_matrix(other, km, output_type="ndarray")
    return near["i"], near["j"], near["v"]


@dataclass(frozen=True)
class Cells:
    """Rows of equal height, each cut into as many columns as keep its cells near to square."""

    metres: float

    @property
    def _height(self) -> float:
        return self.metres / 1000 / KM_PER_DEGREE

    def _row_shape(self, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lat = np.minimum((row + 0.5) * self._height - 90, 90)
        return lat, np.maximum(1, np.floor(360 * np.cos(np.radians(lat)) / self._height))

    def of(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """One integer for each place's cell, the same in any data set. Longitudes are wrapped."""
        row = ((lat + 90) / self._height).astype(np.int64)
        rows = int(row.max(initial=0)) + 1
        if rows < len(row):
            columns = self._row_shape(np.arange(rows))[1][row]
        else:
            columns = self._row_shape(row)[1]
        column = np.minimum((lon + 180) / 360 * columns, columns - 1).astype(np.int64)
        return row << _COLUMN_BITS | column

    def centres(self, cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lat, columns = self._row_shape(cell >> _COLUMN_BITS)
        return lat, ((cell & (1 << _COLUMN_BITS) - 1) + 0.5) / columns * 360 - 180


@dataclass(frozen=True)
class Grid:
    slot: pd.Timedelta
    cells: Cells

    def __str__(self) -> str:
        return f"{duration_text(self.slot)} and {self.cells.metres:,.10g} m"


def check_grid(slot: Any, cell: Any) -> Grid:
    metres = check_positive(cell, "cell")
    if metres < 1:
        raise InputError("cell is in metres, not degrees, and must be 1 or more. Try cell=1000.")
    return Grid(check_duration(slot, "slot"), Cells(metres))

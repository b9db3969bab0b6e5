"""Checks of each release. They read the finished table and share no code with what made it."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from privnb._data._people import person_ids
from privnb.errors import CheckFailed

_RADIUS_KM = 6371.0088
_FALSE_ALARM = 1e-12
_CHECKED_AT_ONCE = 2_000_000


def _require(holds: object, promise: str) -> None:
    if not holds:
        raise CheckFailed(
            f"The release failed its check that {promise}, so it was withheld. This is a fault in "
            "privnb: please report it."
        )


def _utc(times: pd.Series) -> np.ndarray:
    return np.asarray(times if times.dt.tz is None else times.dt.tz_convert(None))


def _since_1970(times: pd.Series) -> np.ndarray:
    return _utc(times) - np.datetime64(0, "s")


def _haversine_km(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    (lat1, lon1), (lat2, lon2) = np.radians(one.T), np.radians(other.T)
    across = np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    half = np.sqrt(np.minimum(np.sin((lat2 - lat1) / 2) ** 2 + across, 1))
    return np.asarray(2 * _RADIUS_KM * np.arcsin(half))


def _people(ids: pd.Series | pd.Index) -> set[str]:
    return set(person_ids(pd.Series(ids)))


def check_new_ids(release: pd.DataFrame, old: pd.Index, people: int) -> None:
    user = release.iloc[:, 0]
    new = user.drop_duplicates()
    _require(len(new) == people, "each person has one id")
    _require(new.astype(str).str.fullmatch(r"anon-[0-9a-f]{8}-\d+").all(), "every id is new")
    if old.dtype.kind not in "iuf":  # no number is spelt like that, and spelling them out is slow
        _require(not _people(new) & _people(old), "no old id remains")
    in_order = user.array[:-1] <= user.array[1:]  # far faster on text than is_monotonic_increasing
    _require(in_order.all(), "the rows are in the order of the new ids")


def check_coarse(release: pd.DataFrame, slot: pd.Timedelta, metres: float) -> None:
    _, time, lat, lon = (column for _, column in release.items())
    since = _since_1970(time) % slot.floor("us").to_timedelta64().astype("m8[us]")
    _require(not since.any(), "every time starts a slot")
    height = math.degrees(metres / 1000 / _RADIUS_KM)
    columns = np.maximum(1, np.floor(360 * np.cos(np.radians(lat)) / height))
    row, column = (lat + 90) / height, (lon + 180) / 360 * columns
    in_row, in_column = (np.isclose(each % 1, 0.5, atol=1e-4) for each in (row, column))
    centred = (in_row | (lat == 90)) & in_column
    _require(centred.all(), "every place is the centre of a cell")
    _require(not release.duplicated().any(), "no row is repeated")


def check_noise(before: np.ndarray, after: np.ndarray, eps: float) -> None:
    """Check rows of latitude and longitude. Sound noise fails less than once in 10^11 calls."""
    valid = (np.abs(after[:, 0]) <= 90) & (after[:, 1] >= -180) & (after[:, 1] < 180)
    _require(valid.all(), "every place is on the globe")
    _require(np.array_equal(after, after.round(5)), "no digit of the noise is left unrounded")
    slack = math.sqrt(-math.log(_FALSE_ALARM) / (2 * len(after)))  # Hoeffding's inequality
    km = _haversine_km(before, after)
    for scales in (0.5, 1.678, 4):
        # Within 1,000 km the sphere is flat to under 1%; a metre allows for the rounding.
        radius = min(scales / eps, 1000)
        expected = 1 - (1 + scales) * math.exp(-scales)
        inside = np.mean(km < radius - 0.001)
        _require(inside <= expected + 0.01 + slack, "records moved as far as eps demands")


def check_rotation(
    release: pd.DataFrame, owners: pd.Series, every: pd.Timedelta, rows: int
) -> None:
    user, time = release.iloc[:, 0], release.iloc[:, 1]
    _require(len(release) == rows, "every record is kept")
    _require(owners.index.is_unique and user.isin(owners.index).all(), "each id has one owner")
    _require(not _people(owners.index) & _people(owners), "no old id remains")
    length = every.floor("us").to_timedelta64().astype("m8[us]")
    period = pd.Series(_since_1970(time) // length)
    _require(period.groupby(user).nunique().max() == 1, "no id outlasts its period")


def check_k_anonymous(release: pd.DataFrame, user: Hashable, k: int) -> None:
    """Check that each user's rows, in every other column and in order, are k - 1 others' too."""
    rest = release.drop(columns=[user])
    _require(not release.isna().any(axis=None), "no value is missing")
    row = rest.groupby([rest.iloc[:, i] for i in range(rest.shape[1])], sort=False).ngroup()
    traces = defaultdict(list)
    for owner, each in zip(release[user].tolist(), row.tolist(), strict=True):
        traces[owner].append(each)
    _require(
        min(Counter(map(tuple, traces.values())).values()) >= k,
        f"every trace occurs at least {k} times",
    )


def check_round_edges(release: pd.DataFrame, degrees: float, seconds: int) -> None:
    """Check that edges lie on the grid, and that a centre says nothing that its edges do not."""
    time, lat, lon, time_from, time_to, *sides = (c for _, c in release.iloc[:, 1:].items())
    for edge in (time_from, time_to):
        past = _since_1970(edge) % np.timedelta64(seconds, "s")
        _require(not past.any(), "every edge is a round time")
    lines = np.array(sides) / degrees
    _require(np.abs(lines - lines.round()).max() < 1e-6, "every edge is a round place")
    south, north, west, east = sides
    off_centre = [lat - (south + north) / 2, (lon - west) % 360 - (east - west) % 360 / 2]
    centred = np.abs(off_centre).max() < 1e-9 and (time - time_from == time_to - time).all()
    _require(centred, "every row is the centre of its box")


def boxes_hold(
    user: np.ndarray, edges: Sequence[np.ndarray], records: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Mark which boxes hold a record of their own user, and which records lie in such a box.

    ``edges`` are the two ends of time, latitude and longitude. ``records`` are user, time, latitude
    and longitude, sorted by the first two. Users are integer codes.
    """
    time_from, time_to, south, north, west, east = edges
    owner, time, lat, lon = records
    times, rank = np.unique(time, return_inverse=True)
    key, base = owner * (len(times) + 1) + rank, user * (len(times) + 1)
    first = np.searchsorted(key, base + np.searchsorted(times, time_from))
    count = np.searchsorted(key, base + np.searchsorted(times, time_to, side="right")) - first
    count = np.maximum(count, 0)
    holding, held = np.zeros(len(user), dtype=bool), np.zeros(len(owner), dtype=bool)
    batches = np.flatnonzero(np.diff(np.cumsum(count) // _CHECKED_AT_ONCE)) + 1
    for batch in np.split(np.arange(len(user)), batches):
        box = np.repeat(batch, count[batch])
        at = first[box] + np.arange(len(box)) - np.searchsorted(box, box)
        after, before = lon[at] >= west[box], lon[at] <= east[box]
        inside = np.where(west[box] <= east[box], after & before, after | before)
        inside &= (south[box] <= lat[at]) & (lat[at] <= north[box])
        holding[box[inside]] = held[at[inside]] = True
    return holding, held


def _check_hours_hidden(
    user: np.ndarray, edges: Sequence[np.ndarray], records: Sequence[np.ndarray]
) -> None:
    """Check that a box with one whole hour inside, in any zone, has a record at another time."""
    hour = np.timedelta64(1, "h")
    for origin in np.datetime64(0, "s") + np.arange(0, 60, 15).astype("m8[m]"):
        one_hour = (edges[1] - origin) // hour - (edges[0] - origin) // hour == 1
        off_hour = ((records[1] - origin) % hour).astype(bool)
        boxes = [edge[one_hour] for edge in edges]
        holding, _ = boxes_hold(user[one_hour], boxes, [each[off_hour] for each in records])
        _require(pd.Series(holding).groupby(boxes).any().all(), "no box gives away a whole hour")


def check_truthful(
    release: pd.DataFrame, user: np.ndarray, records: Sequence[np.ndarray], longest: pd.Timedelta
) -> np.ndarray:
    """Check the boxes against the records, and mark the records that lie in one."""
    edges = [column for _, column in release.iloc[:, 4:].items()]
    ends = [*map(_utc, edges[:2]), *map(np.asarray, edges[2:])]
    # Boxes shrink by a hair, so that a record on an edge does not count. A pole has no outside.
    tick, hair = np.timedelta64(1, "us"), 1e-7
    time_from, time_to, south, north, west, east = ends
    south, north = south + hair * (south > -90), north - hair * (north < 90)
    inner = [time_from + tick, time_to - tick, south, north, west + hair, east - hair]
    holding, held = boxes_hold(user, inner, records)
    _require(holding.all(), "each member was well inside each box")
    if longest >= pd.Timedelta(hours=5):  # shorter boxes have no room to hide an hour
        _check_hours_hidden(user, inner, records)
    lasting = (edges[1] - edges[0]).max()
    _require(lasting - longest <= pd.Timedelta(milliseconds=1), "no box outlasts max_time")
    return held

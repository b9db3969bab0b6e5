"""Reading a table of traces into checked arrays, and writing arrays back as a table."""

import datetime
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._checks import check_frame
from privnb._dask._partitions import is_partitioned
from privnb._data._people import NOBODY, owner_codes
from privnb._reporting._notices import count_of
from privnb.errors import InputError
from privnb.trajectory._traces._arrays import offsets, sort_order
from privnb.trajectory._traces._columns import (
    TraceColumns,
    check_guessed_user,
    find_columns,
    find_day_column,
)
from privnb.trajectory._traces._grid import in_space, wrap_longitude

_ZONE_SUFFIX = r"[T ]\d[\d:.,]*\s*(?:Z|[+-]\d[\d:]*)$"
_TWITTER_TIME = r"\w{3} \w{3} \d\d [\d:]{8} [+-]\d{4} \d{4}"  # Foursquare's check-ins have it too
_MISREAD = r"[+-]?\d{1,7}(?:\.\d*)?|now|today"  # pandas would take 1200 for a year
_NUMBERS = ("integer", "floating", "decimal", "mixed-integer", "mixed-integer-float")


@dataclass(frozen=True, eq=False, repr=False)
class Records:
    """Timed places. ``user`` indexes ``ids``, which are sorted, and ``time`` is in UTC.

    ``tally`` counts the kinds of row that deserve a notice, so that partitions can add theirs up.
    """

    ids: pd.Index
    user: np.ndarray
    time: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    zone: datetime.tzinfo | None
    tally: Counter[str]
    columns: TraceColumns
    guesses: Mapping[str, Hashable] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.user)

    @cached_property
    def start(self) -> np.ndarray:
        """Where each user's records start, once they are in order."""
        return offsets(self.user, len(self.ids))

    @property
    def microseconds(self) -> np.ndarray:
        return self.time.astype("M8[us]", copy=False).view(np.int64)

    @property
    def seconds(self) -> np.ndarray:
        return self.microseconds / 1e6

    @cached_property
    def time_step(self) -> int:
        """The longest slot, in microseconds, that every time could have been rounded down to."""
        return int(np.gcd.reduce(self.microseconds)) or 2**62

    @property
    def xyz(self) -> np.ndarray:
        return in_space(self.lat, self.lon)

    def take(self, rows: np.ndarray) -> "Records":
        return replace(
            self, user=self.user[rows], time=self.time[rows], lat=self.lat[rows], lon=self.lon[rows]
        )

    def in_order(self) -> "Records":
        """Sort by user, time and place, so that nothing is left of the input's order."""
        return self.take(sort_order(self.user, self.time, self.lat, self.lon))

    def on_own_clock(self, time: np.ndarray) -> pd.DatetimeIndex:
        index = pd.DatetimeIndex(time)
        return index if self.zone is None else index.tz_localize("UTC").tz_convert(self.zone)

    def to_frame(self) -> pd.DataFrame:
        ordered = self.in_order()
        parts = [self.ids[ordered.user], self.on_own_clock(ordered.time), ordered.lat, ordered.lon]
        return pd.DataFrame(dict(zip(self.columns, parts, strict=True)))


def id_order(ids: pd.Index) -> np.ndarray:
    """Order any ids in one way, so that a seed gives one result however the rows are arranged."""
    try:
        return np.asarray(ids.argsort())
    except TypeError:
        return np.argsort([f"{isinstance(each, str)}{each}" for each in ids])


def _decode_categories(column: pd.Series) -> pd.Series:
    """Drop the values' dictionary, which would carry unused categories into a release."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = column.cat.categories.array
        return pd.Series(values.take(column.cat.codes.to_numpy(), allow_fill=True))
    value_type = getattr(getattr(column.dtype, "pyarrow_dtype", None), "value_type", None)
    if value_type is not None and hasattr(column.dtype.pyarrow_dtype, "index_type"):
        return column.astype(pd.ArrowDtype(value_type))
    return column


def _read_users(column: pd.Series, where: str) -> tuple[np.ndarray, pd.Index, int]:
    """Return each row's person, their ids in the commonest spelling, and the spellings merged."""
    try:
        codes, found = pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise InputError(f"{where} must hold ids such as numbers or text, not lists.") from None
    people = owner_codes(pd.Series(found, name=column.name))
    if (people == NOBODY).any():
        raise InputError(
            f"{where} has blank ids, and every record must belong to someone. Fill them in, or "
            "drop those rows."
        )
    people = pd.factorize(people)[0]
    order = id_order(found)
    by_use = order[np.argsort(-np.bincount(codes, minlength=len(found))[order], kind="stable")]
    ids = found[by_use[np.unique(people[by_use], return_index=True)[1]]]
    if len(ids) < len(found):
        order = id_order(ids)
    return np.argsort(order)[people][codes], ids[order].rename(None), len(found) - len(ids)


def _times_from_text(column: pd.Series, where: str) -> tuple[np.ndarray, int]:
    refusal = InputError(
        f"{where} holds values that are not ISO times such as 2024-03-01 14:30. Convert it "
        'first: pd.to_datetime(column, format=...) for text, or unit="s" for bare numbers. '
        'If the day is in a column of its own, join the two: df["date"] + " " + df["time"].'
    )
    try:
        text = column.astype("string").str.strip().fillna("")
    except UnicodeError:
        raise refusal from None
    if text.head(100).str.fullmatch(_TWITTER_TIME).any():
        stamps = pd.to_datetime(text, format="%a %b %d %H:%M:%S %z %Y", utc=True, errors="coerce")
        text = stamps.astype("string").fillna(text)
    text = text.str.replace(r" ?(?:UTC|GMT)$", "Z", regex=True)  # as BigQuery writes it
    zoned = text.str.contains(_ZONE_SUFFIX).to_numpy(dtype=bool)
    # Read apart, as some versions of pandas lend one row's offset to the next.
    parts = [
        pd.to_datetime(text[rows], format="ISO8601", utc=True, errors="coerce").dt.tz_localize(None)
        for rows in (zoned, ~zoned)
    ]
    time = np.empty(len(text), dtype=np.result_type("M8[us]", *(part.dtype for part in parts)))
    time[zoned], time[~zoned] = parts
    unread = (np.isnat(time) & (text != "")) | text.str.fullmatch(_MISREAD)
    if unread.any():
        raise refusal
    return time, int(zoned.sum())


def _read_times(column: pd.Series, where: str) -> tuple[np.ndarray, datetime.tzinfo | None, int]:
    """Return the times in UTC, the zone to show them in, and how many came with a zone."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind == "M":
        import pyarrow

        column = pyarrow.array(column).to_pandas(date_as_object=False)
    if column.dtype.kind == "M":
        zone = column.dt.tz
        if zone is None:
            return column.to_numpy(), None, 0
        return column.dt.tz_convert(None).to_numpy(), zone, int(column.count())
    numbers = column.dtype.kind in "biufcm" or pd.api.types.infer_dtype(column) in _NUMBERS
    if numbers and column.notna().any():
        raise InputError(
            f"{where} holds bare numbers, which could count any unit from any date. Convert it "
            'first, for example with pd.to_datetime(column, unit="s"), or unit="D" and '
            'origin="1899-12-30" for dates from a spreadsheet.'
        )
    time, zoned = _times_from_text(column, where)
    return time, datetime.UTC if zoned else None, zoned


def _read_degrees(column: pd.Series, where: str, limit: int, fix: str) -> np.ndarray:
    try:
        if column.dtype.kind not in "iuf":
            column = pd.to_numeric(column.astype("string").str.strip().replace("", None))
        degrees: np.ndarray = column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(
            f"{where} holds values that are not numbers. Convert it to decimal degrees, for "
            'example with pd.to_numeric(column, errors="coerce").'
        ) from None
    if (np.abs(degrees) > limit).any():
        raise InputError(f"{where} has values out of range, beyond ±{limit} degrees. {fix}")
    return degrees


def parse(frame: pd.DataFrame, columns: TraceColumns, name: str) -> Records:
    """Read one table or one partition, which may be empty. Rows keep their order."""
    user, time, lat, lon = (_decode_categories(frame[column]) for column in columns)
    where = TraceColumns(*(f"Column {column!r} of {name}" for column in columns))
    if user.isna().any():
        raise InputError(
            f"{where.user} has missing values, and every record must belong to someone. Fill "
            f"them in, or drop those rows with dropna(subset=[{columns.user!r}])."
        )
    times, zone, zoned = _read_times(time, str(where.time))
    swapped = f"Are {columns.lat!r} and {columns.lon!r} swapped? If so, say so with lat= and lon=."
    projected = "Convert projected coordinates to degrees (WGS 84)."
    lats = _read_degrees(lat, str(where.lat), 90, f"{swapped} {projected}")
    lons = wrap_longitude(_read_degrees(lon, str(where.lon), 360, projected))
    untimed = np.isnat(times)
    usable = ~(untimed | np.isnan(lats) | np.isnan(lons))
    if not usable.all():
        user, times, lats, lons = user[usable], times[usable], lats[usable], lons[usable]
    tally = Counter(
        unusable=len(frame) - len(times),
        at_zero=int(np.count_nonzero((lats == 0) & (lons == 0))),
        zoned=zoned,
        unzoned=len(frame) - zoned - int(untimed.sum()),
    )
    codes, ids, tally["respelt"] = _read_users(user.rename(columns.user), str(where.user))
    return Records(ids, codes, times, lats, lons, zone, tally, columns)


def check_not_empty(users: int, name: str) -> None:
    if not users:
        raise InputError(
            f"{name} is empty: no row has both a time and a place. Check the file or the filter "
            "that made it."
        )


def read(frame: Any, columns: TraceColumns, name: str = "traces") -> Records:
    if is_partitioned(frame):
        raise InputError(
            f"{name} cannot be a Dask DataFrame: only the release of link and compare can. Select "
            "the users or the period that fit in memory, and pass their .compute()."
        )
    check_frame(frame, name)
    columns, guesses = find_columns(frame, columns, name)
    if (day := find_day_column(frame, columns.time)) is not None:
        frame, guesses["day"] = frame.copy(), day
        frame[columns.time] = (
            frame[day].astype("string") + " " + frame[columns.time].astype("string")
        )
    records = parse(frame, columns, name)
    check_not_empty(len(records.ids), name)
    check_guessed_user(guesses, len(records.ids), len(records), name)
    return replace(records, guesses=guesses)


class Boxes(NamedTuple):
    """The two opposite corners of each row of a ``kanon`` release."""

    low: Records
    high: Records


def read_boxes(release: pd.DataFrame, centres: Records) -> Boxes | None:
    """Read the edges of a release whose rows were read as ``centres``, if every row has them."""
    user, edges = centres.columns.user, centres.columns.edges
    if not set(edges) <= set(release.columns) or centres.tally["unusable"]:
        return None
    low, high = (read(release, TraceColumns(user, *edges[end::2]), "after") for end in (0, 1))
    return Boxes(low, high) if len(low) == len(high) == len(centres) else None


def reading_notices(**tables: Any) -> list[str]:
    """Say what was guessed, left out or assumed, from each table's ``tally`` and ``guesses``."""
    notices = []
    any_zoned = any(table.tally["zoned"] for table in tables.values())
    for name, table in tables.items():
        tally = table.tally
        if table.guesses:
            guesses = ", ".join(f"{role}={column!r}" for role, column in table.guesses.items())
            notices.append(f"Guessed the columns of {name}: {guesses}.")
        if tally["respelt"]:
            ids = f"df[{table.columns.user!r}]"
            notices.append(
                f"Merged {count_of(tally['respelt'], 'spelling')} in {name} with an id that "
                "differs only in case, spaces or the way a number is written. If they are "
                f"different people, run this on each table: {ids} = {ids}.map(lambda each: "
                "'x' + str(each).encode().hex())."
            )
        if tally["unusable"]:
            rows = count_of(tally["unusable"], "row")
            notices.append(f"Left out {rows} of {name} with a missing time or place.")
        if tally["at_zero"]:
            notices.append(
                f"Kept {count_of(tally['at_zero'], 'record')} of {name} at latitude 0, longitude "
                "0, which often stands for an unknown place."
            )
        if any_zoned and tally["unzoned"]:
            notices.append(
                f"Times in {name} that have no time zone were read as UTC, though other times "
                "have one. If they are local, use .dt.tz_localize() first."
            )
    return notices

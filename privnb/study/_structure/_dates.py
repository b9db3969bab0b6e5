"""Whole dates in whatever form they came: text, 20240131, epoch numbers or three columns."""

import datetime as dt
import re
from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._column_names import Vocabulary, reads_as_direct_identifier, words
from privnb._data._texts import distinct_texts, matching
from privnb._io._reading._values._cells import Shapes
from privnb._io._reading._values._dates import date_readings, is_date_name, resembles_date
from privnb._reporting._notices import count_of
from privnb.study._structure._columns import as_whole_numbers
from privnb.study._structure._date_spellings import only_reading
from privnb.study._structure._names import AMOUNTS, BIRTHS, CODES, names_a_key
from privnb.study._structure._schema import Place

_TIMES = Vocabulary("time ts epoch unix utc when stamp millis")
_DAY = 86_400
_YEAR = 365.25 * _DAY
_SHORT_YEAR = r"^(\d\d?[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ]|\d\d[A-Za-z]{3})(YY)($|[ T:,].*)"
_PARTIAL = r"^(?:\d{4}(?:[-/]\d\d?)?|(?:\d\d?|[A-Za-z]+)[-/ ]\d{4})$|(?i:unk?[-/ ]|[-/]unk?\b)"
_MOST_SPOILT = 0.02  # of the cells
_MOST_SHAPES = 200
_FEWEST_UNNAMED = 20  # different numbers, to be dates whatever their column is called

Readings = dict[bool, pd.Series]  # for each value of ``dayfirst`` that fits


def parse_dates(
    tables: dict[str, pd.DataFrame],
    spared: Collection[Place],
    declared: Collection[Place],
    dayfirst: bool | None,
) -> list[str]:
    """Give whole dates their type, in place, and say what was guessed.

    The ``spared`` columns are known to be something else, and the ``declared`` to be dates.
    """
    notices: list[str] = []
    either_way: dict[Place, Readings] = {}
    orders: set[bool] = set()
    for name, table in tables.items():
        for column, cells in list(table.items()):
            place = name, column
            if place in spared or cells.isna().all():
                continue
            remarks: list[str] = []
            readings = _readings(column, cells, place in declared, remarks)
            notices += [f"In {name!r}, {column!r} {remark}" for remark in remarks]
            if len(readings) == 2 and not readings[True].equals(readings[False]):
                either_way[place] = readings
            elif readings:
                orders.update(readings if len(readings) == 1 else ())
                table[column] = next(iter(readings.values()))
        _join_parts(name, table, spared, notices)
    for (name, column), readings in either_way.items():
        if dayfirst is not None:
            tables[name][column] = readings[dayfirst]
        elif len(orders) == 1:
            tables[name][column] = readings[next(iter(orders))]
            notices.append(
                f"In {name!r}, {column!r} took its order of day and month from the other dates."
            )
        else:
            notices.append(
                f"In {name!r}, {column!r} stays text, as the day or the month could come first. "
                "Say which with dayfirst=True or dayfirst=False."
            )
    return notices


def _spoilt(cells: int) -> str:
    return f"has {count_of(cells, 'cell')} with no valid date, taken as missing."


def _readings(name: Hashable, cells: pd.Series, declared: bool, remarks: list[str]) -> Readings:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = pd.Series(np.asarray(cells))
    if cells.dtype.kind in "iuf":
        dates = _from_numbers(name, cells, declared, remarks)
    else:
        dates = _from_objects(cells)
    if dates is None:
        if cells.dtype.kind in "OSU" and (readings := _from_text(name, cells, declared, remarks)):
            return readings
        dates = _from_odd_spelling(name, cells, remarks)
    return {} if dates is None else {True: dates, False: dates}


def _from_odd_spelling(name: Hashable, cells: pd.Series, remarks: list[str]) -> pd.Series | None:
    is_an_id = "date" not in words(name) and (names_a_key(name) or reads_as_direct_identifier(name))
    if is_an_id or not (only := only_reading(name, cells)):
        return None
    form, dates = only
    remarks.append(f"was read as dates written like {dt.date(2024, 12, 31):{form}}.")
    if "%y" in form:
        last = 2000 + _last_short_year(name, remarks)
        dates = dates.mask(dates.dt.year > last, dates - pd.DateOffset(years=100))
    if blanked := int((dates.isna().to_numpy() & cells.notna().to_numpy()).sum()):
        remarks.append(_spoilt(blanked))
    return dates


def _from_objects(cells: pd.Series) -> pd.Series | None:
    dtype = cells.dtype
    if isinstance(dtype, pd.PeriodDtype):
        return cells.dt.to_timestamp() if dtype == "period[D]" else None
    if isinstance(dtype, pd.ArrowDtype) and dtype.kind == "M":
        return pa.chunked_array(pa.array(cells)).to_pandas(date_as_object=False)
    if dtype.kind == "M":
        return cells
    if dtype.kind != "O" or pd.api.types.infer_dtype(cells) not in (
        "date",
        "datetime",
        "datetime64",
    ):
        return None
    codes, values = pd.factorize(cells.to_numpy())
    if any(getattr(value, "tzinfo", None) for value in values):
        return pd.to_datetime(cells, utc=True)
    return pd.Series(np.append(values.astype("M8[us]"), np.datetime64("NaT", "D"))[codes])


def _from_numbers(
    name: Hashable, cells: pd.Series, declared: bool, remarks: list[str]
) -> pd.Series | None:
    timed = name in _TIMES and name not in AMOUNTS
    named = declared or is_date_name(name) or timed or "date" in words(name)
    otherwise = name in AMOUNTS or name in CODES or reads_as_direct_identifier(name)
    if not declared and "date" not in words(name) and (names_a_key(name) or otherwise > named):
        return None
    numbers = cells.to_numpy(dtype=float, na_value=np.nan)
    numbers = np.where(numbers == 0, np.nan, numbers)  # how such columns say "no date"
    filled = numbers[~np.isnan(numbers)]
    if not len(filled) or not np.isfinite(filled).all():
        return None
    low, high = filled.min(), filled.max()
    varied = len(np.unique(filled[:: len(filled) // 10_000 + 1])) >= _FEWEST_UNNAMED
    usual = np.median(filled[:: len(filled) // 10_000 + 1])
    compact = any(1850 < usual / scale < 2200 for scale in (1e4, 1e8, 1e10))
    if (
        compact
        and (named or varied)
        and (whole := as_whole_numbers(pd.Series(numbers))) is not None
    ):
        noted: list[str] = []
        if readings := _from_text(name, whole, True, noted):
            remarks += ["was read as dates written like 20240131.", *noted]
            return readings[True]
    for unit, ticks in (("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9)):
        first, last = 1970 + low / ticks / _YEAR, 1970 + high / ticks / _YEAR
        # Long ids lie in this range too, but they fill it or are consecutive.
        bunched = first > 2000 and last < 2040 and 2 * _DAY / _YEAR < last - first < 20
        plausible = first > 1900 and last < 2100 and abs(usual) / ticks > 5 * _YEAR
        if (named and plausible) or (bunched and varied and high - low > 5 * len(filled)):
            remarks.append("was read as time since 1970.")
            exact = cells.where(cells != 0) if cells.dtype.kind == "f" else cells.astype("Int64")
            return pd.to_datetime(exact.mask(np.isnan(numbers)), unit=unit)
    if (declared or is_date_name(name)) and 30_000 < usual < 60_000 and low > 0 and high < 80_000:
        remarks.append("was read as a spreadsheet's count of days.")
        return pd.to_datetime(pd.Series(numbers), unit="D", origin="1899-12-30").dt.round("s")
    return None


def _last_short_year(name: Hashable, remarks: list[str]) -> int:
    last = dt.date.today().year % 100 if name in BIRTHS else 68
    remarks.append(f"has two-digit years, which were read as {1901 + last} to {2000 + last}.")
    return last


def _with_centuries(name: Hashable, texts: pa.Array, remarks: list[str]) -> pa.Array:
    if not matching(texts, _SHORT_YEAR.replace("YY", r"\d\d")).any():
        return texts
    recent = "|".join(f"{year:02}" for year in range(_last_short_year(name, remarks) + 1))
    for years, century in ((recent, "20"), (r"\d\d", "19")):
        texts = pc.replace_substring_regex(
            texts, _SHORT_YEAR.replace("YY", years), rf"\1{century}\2\3"
        )
    return texts


def _from_text(name: Hashable, cells: pd.Series, declared: bool, remarks: list[str]) -> Readings:
    some = cells.dropna()
    some = [str(cell).strip() for cell in some.iloc[:: len(some) // 200 + 1]]
    some = [text for text in some if re.search("[1-9]", text)]
    compact = declared or is_date_name(name)
    like = [resembles_date(t) or (compact and re.fullmatch(r"\d{8,14}", t)) for t in some]
    if 2 * sum(map(bool, like)) <= len(some):
        return {}
    codes, texts = distinct_texts(cells)
    noted: list[str] = []
    texts = _with_centuries(name, pc.utf8_trim_whitespace(texts), noted)
    readings = date_readings(Shapes.of(texts), compact)
    if not readings and not matching(texts, _PARTIAL).any():
        rows = np.bincount(codes[codes >= 0], minlength=len(texts))
        readings = _from_mixed_text(texts, rows, compact, noted)
    remarks += noted if readings else []
    return {
        order: pd.Series(dates.array.take(codes, allow_fill=True))
        for order, dates in readings.items()
    }


def _from_mixed_text(
    texts: pa.Array, rows: np.ndarray, compact: bool, remarks: list[str]
) -> Readings:
    """Dates in several formats, among which a few cells are spoilt or say "unknown"."""
    shapes = Shapes.of(texts).codes
    if shapes.max() >= _MOST_SHAPES:
        return {}
    dated = matching(texts, "[1-9]")
    times = {order: np.full(len(texts), np.datetime64("NaT", "us")) for order in (True, False)}
    for order, into in times.items():
        pending = [np.flatnonzero(dated & (shapes == shape)) for shape in np.unique(shapes[dated])]
        for _ in range(20 * _MOST_SHAPES):  # halve a group until its spoilt cells are alone
            if not pending:
                break
            places = pending.pop()
            dates = date_readings(Shapes.of(texts.take(places)), compact).get(order)
            if dates is not None:
                into[places] = dates.dt.tz_localize(None).to_numpy()
            elif len(places) > 1:
                pending += np.array_split(places, 2)
    lost = {order: int(rows[dated & np.isnat(into)].sum()) for order, into in times.items()}
    fewest = min(lost.values())
    if fewest > max(_MOST_SPOILT * rows[dated].sum(), rows[dated].sum() >= 20):
        return {}
    if blanked := fewest + int(rows[~dated & matching(texts, r"\S")].sum()):
        remarks.append(_spoilt(blanked))
    return {order: pd.Series(times[order]) for order in times if lost[order] == fewest}


def _join_parts(
    name: str, table: pd.DataFrame, spared: Collection[Place], notices: list[str]
) -> None:
    """Replace a year, a month and a day by one date, which can be moved as a whole."""
    by_words = {tuple(words(column)): column for column in table if (name, column) not in spared}
    for spelt in [each for each in by_words if "year" in each]:
        year, month, day, date = (
            tuple(part if word == "year" else word for word in spelt)
            for part in ("year", "month", "day", "date")
        )
        joined = "_".join(date)
        if month not in by_words or day not in by_words or date in by_words or joined in BIRTHS:
            continue
        parts = table[[by_words[each] for each in (year, month, day)]]
        if any(dtype.kind not in "iuf" for dtype in parts.dtypes):
            continue
        numbers = parts.astype(float).set_axis(["year", "month", "day"], axis=1)
        dates = pd.to_datetime(numbers, errors="coerce")
        if dates.isna().equals(numbers.isna().all(axis=1)):
            table.insert(list(table).index(by_words[year]), joined, dates)
            for column in parts:
                del table[column]
            notices.append(f"In {name!r}, the year, month and day were joined as {joined!r}.")

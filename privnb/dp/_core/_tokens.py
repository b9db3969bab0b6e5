"""Read cells so that nothing about them shows: no error, and one spelling for equal values.

pandas labels a group with the first cell that it meets, so ``1.0`` among ``1``s, ``-0.0``, or a
time in another zone would give away one row. Each cell is therefore turned, by itself, into a
token: a tuple that can be hashed, sorted and stored as JSON. A label is made from the token alone.
"""

import datetime
import decimal
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._people import cells_of
from privnb.errors import InputError

Token = tuple[Any, ...]
Key = tuple[Token, ...]  # of a group: one token for each column that it is grouped by

MISSING: Token = ("void",)  # sorts last
_NANOSECONDS = {"us": 10**3, "ns": 1, "ms": 10**6, "s": 10**9}
_DAY = 86_400 * 10**9
_EPOCH = datetime.date(1970, 1, 1).toordinal()


def is_number(dtype: Any) -> bool:
    """Whether a column of this type can be added up. Booleans can."""
    if isinstance(dtype, pd.ArrowDtype) and dtype.type is decimal.Decimal:
        return True
    return dtype.kind in "biuf"


def is_text(dtype: Any) -> bool:
    return isinstance(dtype, pd.StringDtype) or dtype.kind == "U"


def floats_of(column: pd.Series) -> np.ndarray:
    """A column of numbers as float64, with NaN for a missing value."""
    with np.errstate(all="ignore"):
        if isinstance(column.dtype, np.dtype):
            return column.to_numpy(float)
        return column.to_numpy(float, na_value=np.nan)


def _number_token(cell: Any) -> Token:
    try:
        rough = float(cell)
    except OverflowError:
        rough = math.inf if cell > 0 else -math.inf
    if math.isnan(rough):
        return MISSING
    return "number", int(cell) if rough.is_integer() else rough


def _nanoseconds(cell: pd.Timestamp | pd.Timedelta) -> int:
    return int(cell.asm8.view(np.int64)) * _NANOSECONDS[cell.unit]


def _token(cell: Any) -> Token:
    if isinstance(cell, str):
        return "text", str.__str__(cell)
    if isinstance(cell, bool | np.bool_):
        return "truth", bool(cell)
    if isinstance(cell, int | float):
        return _number_token(cell)
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return MISSING
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        return "span", _nanoseconds(pd.Timedelta(cell))
    if isinstance(cell, numbers.Real | decimal.Decimal):
        return _number_token(cell)
    if isinstance(cell, datetime.datetime | np.datetime64):
        moment = pd.Timestamp(cell)
        return "moment", _nanoseconds(moment), moment.tz is not None
    if isinstance(cell, datetime.date):
        return "date", cell.toordinal()
    if isinstance(cell, pd.Period):
        return "period", cell.freqstr, cell.ordinal
    if isinstance(cell, pd.Interval):
        return "interval", _token(cell.left), _token(cell.right), cell.closed
    if isinstance(cell, tuple | list):
        return "text", str([_label(_token(part)) for part in cell])
    return "text", str(cell)


def token_of(cell: Any) -> Token:
    """Return a cell's token. What is not a number, truth value or time is known by its text.

    >>> token_of(-0.0), token_of(float("nan")) == token_of(None), token_of([1, 2])
    (('number', 0), True, ('text', '[1, 2]'))
    """
    try:
        return _token(cell)
    except Exception:  # any error would tell that such a cell exists
        return MISSING


def loosen_token(token: Token) -> Token:
    """Respell a token for matching: ``True`` is 1, and a date is its midnight."""
    if token[0] == "truth":
        return "number", int(token[1])
    if token[0] == "date":
        return "moment", (token[1] - _EPOCH) * _DAY, False
    return token


def _in_a_unit(nanoseconds: int) -> tuple[int, Any]:
    return next(
        (nanoseconds // size, unit)
        for unit, size in _NANOSECONDS.items()
        if nanoseconds % size == 0 and abs(nanoseconds // size) < 2**63
    )


def _label(token: Token) -> Any:
    match token:
        case "moment", nanoseconds, zoned:
            moment = pd.Timestamp(np.datetime64(*_in_a_unit(nanoseconds)))
            return moment.tz_localize("UTC") if zoned else moment
        case "span", nanoseconds:
            return pd.Timedelta(np.timedelta64(*_in_a_unit(nanoseconds)))
        case "date", ordinal:
            return datetime.date.fromordinal(ordinal)
        case "period", frequency, ordinal:
            return pd.Period(ordinal=ordinal, freq=frequency)
        case "interval", left, right, closed:
            return pd.Interval(_label(left), _label(right), closed)
        case _, value:
            return value
    return None


def _time_column(tokens: Sequence[Token], dtype: Any) -> pd.Series:
    """Build a column of times from ticks: pandas cannot convert every time that it can hold."""
    unit = np.datetime_data(dtype.base)[0]
    ticks = [-(2**63) if token == MISSING else token[1] // _NANOSECONDS[unit] for token in tokens]
    times = pd.Series(np.array(ticks, np.int64).view(dtype.base))
    zone = getattr(dtype, "tz", None)
    return times if zone is None else times.dt.tz_localize("UTC").dt.tz_convert(zone)


def holds_tokens(column: pd.Series, tokens: Sequence[Token]) -> bool:
    """Whether the column's cells are exactly these tokens."""
    return [token_of(cell) for cell in cells_of(column.array)] == [*tokens]


def labels_of(tokens: Sequence[Token], dtype: Any) -> pd.Series:
    """The tokens as plain values: of the column's type, unless pandas built that from the data."""
    labels = pd.Series([_label(token) for token in tokens], dtype=object)
    plain = dtype.kind in "biufmM" or is_text(dtype) or isinstance(dtype, pd.PeriodDtype)
    if not plain or isinstance(dtype, pd.SparseDtype):
        return labels
    try:
        with np.errstate(all="ignore"):
            if dtype.kind in "mM" and not isinstance(dtype, pd.ArrowDtype):
                typed = _time_column(tokens, dtype)
            else:
                values = labels.astype(float) if dtype.kind == "f" else [*labels]
                typed = pd.Series(values, dtype=dtype)
    except (TypeError, ValueError, OverflowError, NotImplementedError):
        return labels
    # A stored answer may date from before the column changed type.
    return typed if holds_tokens(typed, tokens) else labels


def _number_items(items: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """Number the distinct items. ``pd.factorize`` cuts text at a NUL, but only if all is text."""
    numbers = {item: number for number, item in enumerate(dict.fromkeys(items))}
    return np.fromiter(map(numbers.__getitem__, items), np.intp, len(items)), list(numbers)


def _factorize(column: pd.Series) -> tuple[np.ndarray, list[Token]]:
    """Return codes and their tokens, of which several may be equal. Code -1 is missing."""
    dtype = column.dtype
    arrow_text = is_text(dtype) and str(dtype.storage).startswith("pyarrow")
    # pandas is trusted only with the types whose cells it tells apart as tokens do.
    if isinstance(dtype, pd.CategoricalDtype):
        codes, distinct = column.array.codes, dtype.categories.array
    elif dtype.kind == "f":
        codes, distinct = pd.factorize(floats_of(column))
    elif arrow_text or (dtype.kind in "biumM" and not isinstance(dtype, pd.SparseDtype)):
        codes, distinct = column.array.factorize()
    else:
        cells = cells_of(column.array)
        codes, distinct = _number_items([c if type(c) is str else token_of(c) for c in cells])
        return codes, [("text", each) if type(each) is str else each for each in distinct]
    return codes, [token_of(cell) for cell in cells_of(distinct)]


def tokenize(column: pd.Series, *, loose: bool = False) -> tuple[np.ndarray, list[Token]]:
    """A code for each row, and the token that each code stands for. Some may stand for no row.

    >>> tokenize(pd.Series([1, 1.0, None, "a"], dtype=object))
    (array([0, 0, 1, 2]), [('number', 1), ('void',), ('text', 'a')])
    """
    codes, tokens = _factorize(column)
    tokens.append(MISSING)
    merged, tokens = _number_items([*map(loosen_token, tokens)] if loose else tokens)
    return merged[codes], tokens


def is_collection(values: Any) -> bool:
    """Whether ``values`` is a flat list, array or column."""
    listlike = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    return listlike and getattr(values, "ndim", 1) == 1


def category_index(categories: Any, name: str) -> pd.Index:
    """Distinct categories in a fixed order, with their types as given."""
    if not is_collection(categories):
        raise InputError(f"{name} must be a list of the possible values, as in ['no', 'yes'].")
    # A set's order changes from one process to the next, and reports must mean the same in both.
    values = sorted(categories, key=repr) if isinstance(categories, Set) else list(categories)
    distinct = {loosen_token(token_of(value)) for value in values}
    if len(distinct) < len(values) or not all(map(pd.api.types.is_hashable, values)):
        raise InputError(f"{name} must list single values such as text or numbers, each once.")
    mixed = len(set(map(type, values))) > 1
    return pd.Index(values, dtype=object if mixed else None, tupleize_cols=False)


def positions_of(tokens: Sequence[Token], among: Sequence[Token]) -> np.ndarray:
    """Each token's position ``among`` the others, or -1. Its own spelling is tried first."""
    exact = {token: position for position, token in enumerate(among)}
    loose = {loosen_token(token): position for token, position in exact.items()}
    found = [
        exact[token] if token in exact else loose.get(loosen_token(token), -1) for token in tokens
    ]
    return np.array(found, dtype=np.int64)


def positions_in(categories: Iterable[Any], values: Any) -> np.ndarray:
    """The position of each value among the categories, or -1.

    >>> positions_in(["a", 1, None], [1.0, float("nan"), "b", ["a"]]).tolist()
    [1, 2, -1, -1]
    """
    typed = hasattr(values, "dtype") and values.dtype != object
    column = pd.Series(values) if typed else pd.Series(list(values), dtype=object)
    codes, tokens = tokenize(column)
    return positions_of(tokens, [token_of(category) for category in categories])[codes]

"""Argument checks, in one place so that errors sound alike. None of them reads a cell."""

import difflib
import importlib
import math
import numbers
from collections.abc import Collection, Hashable, Iterable
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from privnb._dask._partitions import is_partitioned
from privnb._reporting._notices import list_names
from privnb.errors import InputError, MissingExtra

_Option = TypeVar("_Option")


def _describe(value: Any) -> str:
    """Show a small argument; of anything larger, which may hold data, only the type."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, numbers.Number | str):
        return repr(value)
    return f"a {type(value).__name__}"


def as_float(value: Any) -> float:
    """NaN for whatever is not a real number, so that every comparison refuses it."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return math.nan
    try:
        return float(value)
    except OverflowError:
        return math.nan


def check_count(value: Any, name: str, least: int = 1) -> int:
    """A whole number such as ``k``, ``l`` or ``top``."""
    number = as_float(value)
    if not (number.is_integer() and number >= least):
        raise InputError(
            f"{name} must be a whole number of {least} or more, not {_describe(value)}. "
            f"Try {name}={max(least, 2) if least else 1}."
        )
    return int(value)


def check_positive(value: Any, name: str) -> float:
    """A finite number above zero, such as ``eps``."""
    number = as_float(value)
    if not 0 < number < math.inf:
        raise InputError(
            f"{name} must be a finite number above 0, not {_describe(value)}. Try {name}=1.0."
        )
    return number


def check_share(value: Any, name: str, *, zero: bool = True, one: bool = True) -> float:
    """A share or a probability; ``zero`` and ``one`` say whether the ends are allowed."""
    number = as_float(value)
    if not (0 < number < 1 or (zero and number == 0) or (one and number == 1)):
        raise InputError(
            f"{name} must be {'at least' if zero else 'above'} 0 and "
            f"{'at most' if one else 'below'} 1, not {_describe(value)}. "
            "Write a percentage as a share: 5% is 0.05."
        )
    return number


def check_option(value: Any, name: str, options: Collection[_Option]) -> _Option:
    """One of a fixed list of choices."""
    if isinstance(value, Hashable) and value in options:
        return next(option for option in options if option == value)
    raise InputError(f"{name} cannot be {_describe(value)}. Choose from {list_names(options, 20)}.")


def check_seed(seed: Any) -> np.random.Generator:
    """The generator for a shuffle, a simulation or an attack. Never for protective noise."""
    return np.random.default_rng(None if seed is None else check_count(seed, "seed", least=0))


def check_frame(frame: Any, name: str = "The table", *, empty: bool = False) -> None:
    """A DataFrame with distinct column names and, unless ``empty``, a row and a column."""
    if is_partitioned(frame):
        raise InputError(
            f"{name} is a Dask frame, which this call cannot serve. Pass a pandas frame, from "
            ".compute() or .head(n); audit, kanon, crosstab and laplace run on Dask."
        )
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"{name} must be a pandas DataFrame, not a {type(frame).__name__}. "
            "Load a file with privnb.read(path)."
        )
    check_distinct_columns(frame.columns, name)
    if not empty and frame.empty:
        raise InputError(
            f"{name} is empty: it has no {'rows' if len(frame.columns) else 'columns'}. "
            "Check the file or the filter that made it."
        )


def check_distinct_columns(columns: pd.Index, name: str = "The table") -> None:
    if columns.has_duplicates:
        repeated = list_names(columns[columns.duplicated()].unique())
        raise InputError(
            f"{name} has more than one column named {repeated}. Rename or drop the duplicates."
        )


def check_column(frame: Any, column: Any, name: str) -> Hashable:
    """One column of ``frame``, given as the argument ``name``."""
    known = list(frame.columns)
    if not isinstance(column, Hashable):
        raise InputError(f"{name} must be the name of one column, not {_describe(column)}.")
    if column in known:
        return known[known.index(column)]
    spellings = {str(each).casefold(): each for each in known}
    close = difflib.get_close_matches(str(column).casefold(), spellings, n=1)
    fix = (
        f"Did you mean {spellings[close[0]]!r}?"
        if close
        else f"Choose from {list_names(known, 20)}."
    )
    raise InputError(f"{name} names {column!r}, but the table has no such column. {fix}")


def check_columns(frame: Any, columns: Any, name: str) -> list[Hashable]:
    """One column name or several, as a list. ``None`` gives an empty list."""
    if columns is None:
        return []
    single = isinstance(columns, str | bytes) or not isinstance(columns, Iterable)
    if single or (isinstance(columns, tuple) and columns in list(frame.columns)):
        columns = [columns]
    elif isinstance(columns, pd.Series | pd.DataFrame):
        raise InputError(f"{name} takes column names, not the columns themselves. Pass a list.")
    found = [check_column(frame, column, name) for column in columns]
    repeated = [column for column in dict.fromkeys(found) if found.count(column) > 1]
    if repeated:
        raise InputError(
            f"{name} names {list_names(repeated)} more than once. List each column once."
        )
    return found


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only one of privnb's extras installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtra(
            f"This needs privnb's {extra!r} extra, privnb[{extra}], which brings "
            f'{module.split(".")[0]}. In a clone of privnb, run: pip install ".[{extra}]"'
        ) from error

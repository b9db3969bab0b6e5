"""Which data a result is about, so that a finding on one table is never read as one on another.

All is kept beside the results and not in them, so that no view, file or pickle holds any of it.
"""

import functools
import hashlib
import inspect
import os
import secrets
import weakref
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from privnb._io._saving import as_path, digest_of
from privnb._reporting._made import (
    Origin,
    Subject,
    as_made,
    has_origin,
    note_made,
    origin_of,
    tables_made,
)
from privnb._reporting._release import CheckedRelease
from privnb._reporting._report import Report

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_CELLS_AT_ONCE = 20_000  # more would slow calls whose results never reach a dossier
_FIRST_ROWS = 20

_names: weakref.WeakKeyDictionary[object, str] = weakref.WeakKeyDictionary()
_subjects: weakref.WeakKeyDictionary[object, dict[str, list[Subject]]] = weakref.WeakKeyDictionary()


def _hash_numbers(numbers: np.ndarray) -> np.ndarray:
    """Fractions count to seven digits, since a reader of text may miss the last one."""
    with np.errstate(over="ignore"):
        rounded = np.where(numbers == np.floor(numbers), numbers, numbers.astype(np.float32))
    return np.where(np.isnan(numbers), 0, pd.util.hash_array(rounded + 0.0))


def _hash_dates(dates: pd.DatetimeIndex) -> np.ndarray:
    return np.where(dates.isna(), 0, pd.util.hash_array(dates.as_unit("us").array.asi8))


def _hash_cells(column: pd.Series) -> np.ndarray:
    """A number or a date equals its text, since a file may give back either for the other."""
    if column.dtype.kind in "iuf":
        return _hash_numbers(column.to_numpy(dtype=float, na_value=np.nan))
    if isinstance(column.array, pd.arrays.DatetimeArray):
        return _hash_dates(pd.DatetimeIndex(column))
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists in cells
        codes, values = pd.factorize(np.array([*map(ascii, column)], dtype=object))
    texts = [*map(str, values.tolist())]
    try:
        hashes = _hash_numbers(np.array([*map(float, texts)]))
    except ValueError:
        try:
            hashes = _hash_dates(pd.to_datetime(texts, format="ISO8601", utc=True))
        except (ValueError, OverflowError):
            # Python's own hash is the quickest, and no fingerprint outlives the process.
            hashes = np.array([*map(hash, texts)]).view(np.uint64)
    return np.append(hashes, np.uint64(0))[codes]


def _hash_table(table: pd.DataFrame) -> str:
    digest = hashlib.sha256()
    for name, column in table.items():
        digest.update(ascii(str(name)).encode())
        digest.update(_hash_cells(column).tobytes())
    return digest.hexdigest()


def _published(data: Any) -> Any:
    if isinstance(data, CheckedRelease):
        return data._published_data()
    return getattr(data, "data", data) if isinstance(data, Report) else data


def fingerprint(data: Any) -> str | None:
    """What is equal for equal tables, whatever their index, and for a file and its copy.

    Any other object equals only itself. Never show one: a guess could be tested against it.

    >>> table = pd.DataFrame({"age": [31, 52]})
    >>> fingerprint(table) == fingerprint(table.astype(float)) != fingerprint(table + 1)
    True
    """
    data = _published(data)
    # No cell may make a call fail here: a private answer, above all, raises nothing about data.
    with suppress(Exception):
        if isinstance(data, pd.DataFrame):
            return _hash_table(data)
        if isinstance(data, str | os.PathLike):
            return digest_of(as_path(data))
        return _names.setdefault(data, secrets.token_hex(16))
    return None


def _resembles_a_release(table: pd.DataFrame) -> bool:
    alike = [each for each in tables_made() if each.shape == table.shape]
    starts = {fingerprint(each.head(_FIRST_ROWS)) for each in alike}
    return bool(starts) and fingerprint(table.head(_FIRST_ROWS)) in starts


def _subject(given: Any) -> Subject:
    """Take a fingerprint now, unless the data is large and it can wait until it is asked for.

    It can for a table as privnb made it, whose copy never changes, and for one that is no release.
    """
    data = _published(given)
    if isinstance(data, pd.DataFrame) and data.size > _CELLS_AT_ONCE:
        copy = as_made(data)
        if copy is not None or not _resembles_a_release(data):
            table = weakref.ref(data if copy is None else copy)
            return lambda: fingerprint(table())
    taken = fingerprint(data)
    return lambda: taken


def about(
    *parameters: str,
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Have a function's report remember which data these arguments were."""

    def decorate(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
            report = function(*arguments, **options)
            given = signature.bind(*arguments, **options).arguments
            _subjects[report] = {
                name: [*map(_subject, data if isinstance(data, list | tuple) else [data])]
                for name, data in given.items()
                if name in parameters
            }
            return report

        return call

    return decorate


def subjects_of(report: object, *parameters: str) -> list[str | None]:
    """The fingerprints of the arguments that ``about`` noted, or of some of them."""
    noted = _subjects.get(report, {})
    return [each() for name in parameters or noted for each in noted.get(name, ())]


def note_derived(
    table: pd.DataFrame,
    method: str,
    source: pd.DataFrame,
    altered: Iterable[Hashable] = (),
    **figures: Any,
) -> pd.DataFrame:
    """As ``note_made``, for a table whose rows are those of ``source``, some columns altered."""
    earlier = origin_of(source) if has_origin(source) else None
    shape = tuple(source.columns), figures, tuple(altered), len(source)
    return note_made(table, Origin(method, *shape, _subject(source), earlier))

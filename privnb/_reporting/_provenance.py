"""Which data a result is about, so that a finding on one table is never read as one on another.

All is kept beside the results and not in them, so that no view, file or pickle holds any of it.
"""

import functools
import hashlib
import inspect
import os
import secrets
import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
import pandas as pd

from privnb._io._saving import as_path, digest_of
from privnb._reporting._release import CheckedRelease
from privnb._reporting._report import Report

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
Subject = Callable[[], str | None]  # gives a fingerprint, or None if the data is unknown

_CELLS_AT_ONCE = 200_000  # more would slow calls whose results never reach a dossier


@dataclass(frozen=True)
class Origin:
    """How a plain DataFrame was made: by ``method``, from a table with these ``columns``.

    ``figures`` are settings that may be shown, such as k or eps, and never a seed or key.
    """

    method: str
    columns: tuple[Hashable, ...]
    figures: Mapping[str, Any]
    altered: tuple[Hashable, ...] = ()
    rows: int | None = None
    source: Subject = lambda: None
    earlier: "Origin | None" = None


_names: weakref.WeakKeyDictionary[object, str] = weakref.WeakKeyDictionary()
_subjects: weakref.WeakKeyDictionary[object, dict[str, list[Subject]]] = weakref.WeakKeyDictionary()
_made: dict[int, tuple[str | None, Origin | None]] = {}  # by id, as a DataFrame has no hash


def _hash_cells(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return pd.util.hash_array(column.to_numpy(dtype=float, na_value=np.nan) + 0.0)
    if isinstance(column.array, pd.arrays.DatetimeArray):
        return pd.util.hash_array(column.array.as_unit("us").asi8)
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists in cells
        codes, values = pd.factorize(np.array([*map(ascii, column)], dtype=object))
    # Python's own hash is the quickest, and no fingerprint outlives the process.
    return np.array([*map(hash, map(str, values.tolist())), 0])[codes]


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


def _subject(given: Any) -> Subject:
    """Take a fingerprint now, or of a large table when it is asked for, if that is still there."""
    data = _published(given)
    if isinstance(data, pd.DataFrame) and (data is not given or data.size > _CELLS_AT_ONCE):
        table = weakref.ref(data)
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


def _sample_fingerprint(table: pd.DataFrame) -> str | None:
    return f"{len(table)} {fingerprint(table.iloc[:: 1 + table.size // _CELLS_AT_ONCE])}"


def note_made(table: pd.DataFrame, origin: Origin | None = None) -> pd.DataFrame:
    """Remember a table as privnb hands it over, and return it."""
    if id(table) not in _made:
        weakref.finalize(table, _made.pop, id(table), None)
    _made[id(table)] = _sample_fingerprint(table), origin
    return table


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


def has_origin(table: pd.DataFrame) -> bool:
    """Whether it is known how this table, as it now is, was made."""
    return _made.get(id(table), (None, None))[1] is not None and not was_edited(table)


def origin_of(table: pd.DataFrame) -> Origin:
    return cast("Origin", _made[id(table)][1])


def was_edited(table: pd.DataFrame) -> bool:
    """Whether a table that privnb made has changed. Of a large one, some rows are compared."""
    return id(table) in _made and _made[id(table)][0] != _sample_fingerprint(table)

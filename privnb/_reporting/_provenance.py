"""Which data a result is about, so that a finding on one table is never read as one on another."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from privnb._reporting._release import unwrap_release

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Beside the reports and not in them, so that no view or pickle of one holds a fingerprint.
_subjects: WeakKeyDictionary[object, tuple[str | None, ...]] = WeakKeyDictionary()


def _hash_cells(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return pd.util.hash_array(column.to_numpy(dtype=float, na_value=np.nan) + 0.0)
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists in cells
        codes, values = pd.factorize(column.map(str))
    texts = np.array([*map(ascii, values.astype(str).tolist()), ""], dtype=object)
    return pd.util.hash_array(texts, categorize=False)[codes]


def fingerprint(data: Any) -> str | None:
    """A digest of a table's names and cells, whatever its index; None for anything else.

    It is for comparing, and never for showing: a guess at the data could be tested against it.

    >>> table = pd.DataFrame({"age": [31, 52]})
    >>> fingerprint(table) == fingerprint(table.astype(float)) != fingerprint(table + 1)
    True
    """
    data = unwrap_release(data)
    if not isinstance(data, pd.DataFrame):
        return None
    digest = hashlib.sha256()
    for name, column in data.items():
        digest.update(ascii(str(name)).encode())
        digest.update(_hash_cells(column).tobytes())
    return digest.hexdigest()


def about(
    *parameters: str,
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Have a function's report remember the fingerprints of these arguments."""

    def decorate(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
            report = function(*arguments, **options)
            given = signature.bind(*arguments, **options).arguments
            _subjects[report] = tuple(fingerprint(given.get(name)) for name in parameters)
            return report

        return call

    return decorate


def subjects_of(report: object) -> tuple[str | None, ...]:
    """The fingerprints that ``about`` took. None stands for data that cannot be recognised."""
    return _subjects.get(report, (None,))

"""The released sampling weight. An exact one can give away its stratum or its owner."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import column_of, distinct_codes
from privnb.errors import InputError
from privnb.table._core._keys import KeyCounts
from privnb.table._kanon._recoding import Recoding
from privnb.table._kanon._typed._column import ClassMembers
from privnb.table._kanon._typed._debts import round_keeping_total

_MOST_LEVELS = 20
_LEAST_ROWS = 30  # of an estimate whose standard error can be trusted
_CLEARLY = 2.0  # standard errors


def class_weights(keys: KeyCounts, recoding: Recoding, dtype: Any) -> pd.Series:
    """By key, the mean weight of its class as a reader sees it, in a numeric ``dtype``."""
    classes = recoding.as_read()[0]
    members = ClassMembers.of(keys, np.where(recoding.class_of_key < 0, -1, classes))
    rows = np.bincount(members.classes, members.rows)
    means = np.bincount(members.classes, members.mass) / rows
    if dtype.kind in "iu":
        means = round_keeping_total(means, rows)
    return pd.Series(means[classes]).astype(dtype)


def _move(numbers: np.ndarray, exact: np.ndarray, averaged: np.ndarray) -> float:
    """How far the weighted mean moves, in its standard errors."""
    numbers = numbers / max(np.abs(numbers).max(), 1e-300)
    errors = numbers - np.average(numbers, weights=exact)
    spread = np.linalg.norm(errors * (exact / exact.sum()))
    return float(abs(np.average(errors, weights=averaged)) / spread) if spread > 1e-12 else 0.0


def _largest_move(column: pd.Series, exact: np.ndarray, averaged: np.ndarray) -> float:
    """That of a column's mean or, if it has few values, of their shares."""
    filled, moves = column.notna().to_numpy(), [0.0]
    if column.dtype.kind in "iuf":
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
        if (filled := np.isfinite(numbers)).sum() >= _LEAST_ROWS:
            moves.append(_move(numbers[filled], exact[filled], averaged[filled]))
    codes = distinct_codes(column)[filled]
    if len(counts := np.bincount(codes)) <= _MOST_LEVELS:
        for code in np.flatnonzero(counts >= _LEAST_ROWS):
            moves.append(_move((codes == code) * 1.0, exact[filled], averaged[filled]))
    return max(moves)


def moved_estimates(
    data: pd.DataFrame, names: Iterable[Hashable], exact: np.ndarray, averaged: np.ndarray
) -> dict[Hashable, float]:
    """The columns whose weighted estimates the averaging clearly moved, and by how many errors."""
    moves = {}
    for name in names:
        with suppress(InputError):  # lists and the like
            moves[name] = _largest_move(column_of(data, name), exact, averaged)
    return {name: move for name, move in moves.items() if move > _CLEARLY}

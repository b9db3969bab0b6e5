"""What both kinds of typed column are made from, and what they give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from privnb._data._codes import distinct_codes, group_representatives
from privnb.table._core._keys import KeyCounts
from privnb.table._kanon._recoding import RecodedColumn
from privnb.table._kanon._typed._line import in_type


class ClassMembers(NamedTuple):
    """The keys that are released, ``kept``, and by each its class, its rows and its ``mass``."""

    kept: np.ndarray
    classes: np.ndarray
    rows: np.ndarray
    mass: np.ndarray

    @classmethod
    def of(cls, keys: KeyCounts, class_of_key: np.ndarray) -> "ClassMembers":
        kept = np.flatnonzero(class_of_key >= 0)
        return cls(kept, class_of_key[kept], keys.rows[kept], keys.mass()[kept])

    def mean_by_row(self, amounts: np.ndarray) -> np.ndarray:
        """By class, the mean over its rows of an amount for each key."""
        return np.bincount(self.classes, amounts * self.rows) / np.bincount(self.classes, self.rows)


@dataclass(frozen=True, eq=False, kw_only=True)
class TypedColumn(RecodedColumn):
    """A column of means, if ``averaged``, or else of values that the classes hold.

    Means may have ``lost_outliers``. Rare values may have been ``merged`` into common ones, or
    else ``placeholder`` names what it shows for them.
    """

    averaged: bool = False
    lost_outliers: bool = False
    merged: bool = False
    placeholder: str | None = None


def typed_column(
    codes: np.ndarray,
    values: np.ndarray,
    dtype: Any,
    penalties: np.ndarray,
    estimate: Callable[[np.ndarray], np.ndarray],
    **notes: Any,
) -> TypedColumn:
    """Class i gets ``values[codes[i]]``. Values that the type cannot tell apart become one."""
    column = in_type(values, dtype)
    same = distinct_codes(column)
    labels = column.iloc[group_representatives(same, same.max() + 1)]
    array: Any = labels.to_numpy() if isinstance(labels.dtype, np.dtype) else labels.array
    return TypedColumn(same[codes], array, penalties, estimate, **notes)

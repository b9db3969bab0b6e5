"""A column's distinct values. Writing each once keeps equal cells equal, and the others apart."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_codes, group_representatives
from privnb.errors import InputError

INVISIBLE = re.compile(r"[\s\ufeff\u200b]*")


@dataclass(frozen=True, eq=False)
class FactorizedColumn:
    """Row i holds ``values.iloc[codes[i]]``, or is missing where its code is ``len(values)``."""

    name: str
    codes: np.ndarray
    values: pd.Series

    @classmethod
    def of(cls, column: pd.Series) -> "FactorizedColumn":
        if isinstance(column.dtype, pd.SparseDtype):
            column = column.sparse.to_dense()
        if column.dtype.kind == "f":  # Arrow tells NaN from null, and text tells -0.0 from 0.0
            width = getattr(column.dtype, "numpy_dtype", column.dtype)
            column = pd.Series(column.to_numpy(width, na_value=np.nan) + 0, name=column.name)
        filled = column.notna().to_numpy()
        present = column[filled]
        if isinstance(present.dtype, pd.CategoricalDtype):
            present = present.astype(present.cat.categories.dtype)
        try:
            numbers = distinct_codes(present)
        except InputError:  # lists and dicts cannot be compared
            numbers = np.arange(len(present))
        count = int(numbers.max(initial=-1)) + 1
        codes = np.full(len(column), count)
        codes[filled] = numbers
        return cls(str(column.name), codes, present.iloc[group_representatives(numbers, count)])

    @cached_property
    def texts(self) -> list[str]:
        """Each value in full, as pandas would read it back."""
        values = self.values
        if values.dtype.kind == "M" and not isinstance(values.dtype, pd.ArrowDtype):
            # pandas writes the year 79 with two digits, and that reads back as 1979.
            return [_with_a_full_year(text) for text in values.astype(str).tolist()]
        if values.dtype.kind == "f":
            return list(map(str, values.to_numpy()))
        return list(map(str, values.tolist()))

    def by_row(self, written: list[Any], missing: Any) -> np.ndarray:
        """Spread what is written for each value over the rows that hold it."""
        return np.fromiter([*written, missing], object, len(written) + 1)[self.codes]

    @property
    def blank(self) -> np.ndarray:
        """The rows in which a reader sees nothing."""
        if self.values.dtype.kind not in "OSU":
            return np.asarray(self.codes == len(self.values))
        return np.array([*map(bool, map(INVISIBLE.fullmatch, self.texts)), True])[self.codes]


def _with_a_full_year(text: str) -> str:
    year, _, rest = text.partition("-")
    return text if len(year) not in (1, 2, 3) else f"{year:0>4}-{rest}"


def blank_rows(columns: list[FactorizedColumn]) -> np.ndarray:
    return np.logical_and.reduce([column.blank for column in columns])

"""A formula's terms as the columns of a matrix, the same for both tables."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb.errors import InputError
from privnb.table._compare._columns import Holders
from privnb.table._compare._terms import Factor
from privnb.table._hierarchy._labels import RARE

_MOST_TERMS = 500
_MOST_CELLS = 6 * 10**7  # statsmodels makes several copies
_FACTOR = re.compile(r"f(\d+)(?:\[([TSHD]\.)?(\d+)\]|(\[\w+\]|[.^]\w+))?")


def _order_levels(
    factor: Factor, kept: Sequence[np.ndarray], holders: Holders
) -> tuple[np.ndarray, np.ndarray]:
    """The levels in use, the reference first, and which of all the levels may be named.

    The reference is the first level that is common and on both sides. If each side chose its own,
    the same term would mean two things.
    """
    column = factor.column
    size = len(column.levels or ())
    common = holders.count(np.where(kept[0], column.cells[0], np.nan), size) >= holders.k
    raw, released = (
        np.bincount(cells[rows].astype(np.intp), minlength=size) > 0
        for cells, rows in zip(column.cells, kept, strict=True)
    )
    choices = [*np.flatnonzero(common & released)[:1], *np.flatnonzero(common)[:1]]
    if not choices:
        raise InputError(
            f"No value of {column.name!r} is held by {holders.k} people, so its terms would each "
            "describe somebody. Take it out of the formula or, if it holds numbers, convert it."
        )
    if factor.coding != "Treatment":  # every level has its place, so each must be fit to show
        if not common[raw].all():
            raise InputError(
                f"Under {holders.k} people hold a value of {column.name!r}, which this coding "
                "would describe. Leave the coding out, or merge the value in both tables."
            )
        return np.flatnonzero(raw | released), common
    reference = choices[0] if factor.reference is None else factor.reference
    if not common[reference]:
        raise InputError(
            f"Under {holders.k} people hold the reference level of {column.name!r}. Choose another."
        )
    used = np.flatnonzero(raw | released)
    return np.append(reference, used[used != reference]), common


class Design:
    """The terms of both fits. patsy sees only names and levels that were made up here."""

    def __init__(
        self,
        terms: Sequence[tuple[str, ...]],
        factors: Mapping[str, Factor],
        kept: Sequence[np.ndarray],
        holders: Holders,
    ) -> None:
        import patsy

        self._columns = [factor.column for factor in factors.values()]
        self._factors = list(factors.values())
        self._kept = kept
        self._levels = {
            at: _order_levels(factor, kept, holders)
            for at, factor in enumerate(factors.values())
            if factor.column.levels is not None
        }
        places = {code: at for at, code in enumerate(factors)}
        sizes = {at: len(order) for at, (order, _) in self._levels.items()}
        count = sum(
            np.prod([max(sizes.get(places[code], 1) - 1.0, 1) for code in term]) for term in terms
        )
        if count > min(_MOST_TERMS, _MOST_CELLS / max(rows.sum() for rows in kept)):
            widest = [self._columns[at].name for at in sorted(sizes, key=sizes.__getitem__)[-1:]]
            raise InputError(
                f"The formula has about {count:,.0f} coefficients, too many to compare on this "
                f"table. Use fewer terms{''.join(f', or fewer values of {n!r}' for n in widest)}."
            )
        lookups = {code: patsy.LookupFactor(f"f{at}") for code, at in places.items()}
        model = patsy.ModelDesc([], [patsy.Term([lookups[code] for code in t]) for t in terms])
        self._info = None
        if factors:
            self._info = patsy.incr_dbuilder(model, lambda: iter([self._data(0, np.arange(0))]))

    def _data(self, side: int, rows: np.ndarray) -> dict[str, Any]:
        import patsy.builtins

        data: dict[str, Any] = {}
        for at, column in enumerate(self._columns):
            data[f"f{at}"] = cells = column.cells[side][rows]
            factor = self._factors[at]
            if factor.basis is not None:
                data[f"f{at}"] = factor.basis(cells)
            if at in self._levels:
                order = pd.Index(self._levels[at][0])
                places = order.get_indexer(cells.astype(np.intp))
                data[f"f{at}"] = patsy.builtins.C(
                    pd.Categorical.from_codes(places, order), getattr(patsy, factor.coding)
                )
        return data

    def matrix(self, side: int) -> np.ndarray:
        import patsy

        rows = np.flatnonzero(self._kept[side])
        if self._info is None or not len(rows):
            return np.ones((len(rows), len(self.names())))
        keep_all = patsy.NAAction(NA_types=[])
        built = patsy.build_design_matrices([self._info], self._data(side, rows), keep_all)
        return np.asarray(built[0])

    def names(self) -> list[str | None]:
        """Each term's name as statsmodels gives it, or None if that would quote a rare value."""

        def rename(term: str) -> str | None:
            parts = []
            for at, contrast, level, suffix in _FACTOR.findall(term):
                column = self._columns[int(at)]
                if not level or column.levels is None:
                    parts.append(f"{column.name}{f'[{level}]' if level else suffix}")
                elif self._levels[int(at)][1][int(level)] and column.levels:
                    parts.append(f"{column.name}[{contrast}{column.levels[int(level)]}]")
                else:
                    return None
            return ":".join(parts) or term

        return [*map(rename, self._info.column_names)] if self._info else ["Intercept"]

    def references(self) -> list[str]:
        return [
            f"{(self._columns[at].levels or ())[order[0]]!r} for {self._columns[at].name}"
            for at, (order, _) in self._levels.items()
            if self._factors[at].coding == "Treatment"
        ]

    def regrouped(self) -> list[Hashable]:
        """The factors to which the release gives values of its own."""
        found = []
        for at, (order, _) in self._levels.items():
            column = self._columns[at]
            if any((column.levels or ())[level] != RARE for level in order[order >= column.known]):
                found.append(column.name)
        return found

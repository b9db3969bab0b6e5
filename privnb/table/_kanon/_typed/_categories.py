"""A category for each class: one that it holds, and never a rare one."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._data._codes import Domain
from privnb.table._core._keys import CodedColumn
from privnb.table._hierarchy._labels import RARE
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._hierarchy._rare_values._pools import pools_of
from privnb.table._kanon._typed._column import ClassMembers, TypedColumn, typed_column
from privnb.table._kanon._typed._debts import choose_members
from privnb.table._kanon._typed._stand_ins import nearest

_NUMBERS = ("integer", "floating", "mixed-integer-float")


class _Choices(NamedTuple):
    """By code, which of the ``values`` it counts as. The last two are for rare and missing."""

    of_code: np.ndarray
    values: list[Any]


def _unused_code(domain: Domain, dtype: Any) -> Any:
    """What stands for the rare ones among numeric codes: -1, unless that is taken or unsigned."""
    code = np.iinfo(f"u{dtype.itemsize}").max if dtype.kind == "u" else -1
    taken = {*domain.values.tolist()}
    while code in taken:
        code -= 1
    return code


def _choices(holders: ValueHolders, dtype: Any) -> _Choices:
    """Common values are themselves. A rare one is a neighbour on its scale, a prefix or unnamed."""
    domain, common = holders.domain, holders.common
    values: list[Any] = domain.values[common].tolist()
    of_code, unnamed = np.where(common, np.cumsum(common) - 1, -2), None
    if domain.kind != "category":
        if common.any():
            of_code = nearest(np.flatnonzero(common), np.arange(len(common)))
    elif domain.values.inferred_type in _NUMBERS:
        unnamed = _unused_code(domain, dtype)
    elif any(isinstance(value, str) for value in domain.values):
        pools, unnamed = pools_of(holders), RARE
        prefixes = [label for label in pools.pooled if label != RARE]
        places = {label: len(values) + at for at, label in enumerate(prefixes)}
        pooled = np.array([places.get(label, -2) for label in pools.pooled], dtype=np.intp)
        of_code[~common] = pooled[pools.of_code[: len(common)][~common] - len(values)]
        values += prefixes
    values += [unnamed, None]
    return _Choices(np.append(of_code, -1) % len(values), values)


def _spread(chosen: np.ndarray, covers: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Share each choice's rows evenly among the codes that it ``covers``."""
    by_choice = np.bincount(chosen, rows, covers.max() + 1)
    return by_choice[covers] / np.bincount(covers)[covers]


def as_members(
    column: CodedColumn, members: ClassMembers, holders: ValueHolders, dtype: Any
) -> TypedColumn:
    """Choose among each class's values, so that the column keeps its shares."""
    domain, codes = column.domain, column.codes[members.kept]
    of_code, values = _choices(holders, dtype)
    unnamed, missing = len(values) - 2, len(values) - 1
    allowed = np.zeros(len(values), dtype=bool)
    allowed[of_code[:-1]] = holders.enough_by(of_code[:-1])
    allowed[missing] = not holders.few_missing
    chosen = choose_members(members.classes, of_code[codes], members.mass, allowed)
    chosen[chosen < 0] = unnamed if (of_code == unnamed).any() else missing

    own = np.append(holders.common, True)
    right = own[codes] & (of_code[codes] == chosen[members.classes])
    # A rare value that counts as a common one is seen nowhere in the release.
    covers = np.where(own | (of_code >= holders.common.sum()), of_code, len(values))
    estimate = partial(_spread, chosen, covers[: domain.size])
    used, of_class = np.unique(chosen, return_inverse=True)
    shown = pd.Series([values[each] for each in used], dtype=object).to_numpy()
    placeholder = None
    if unnamed in used:
        placeholder = "missing" if values[unnamed] is None else str(values[unnamed])
    penalties = members.mean_by_row(~right)
    merged = bool((~own & (of_code < holders.common.sum()))[codes].any())
    return typed_column(
        of_class, shown, dtype, penalties, estimate, placeholder=placeholder, merged=merged
    )

"""What is public about each column: its name, its type and any domain that the user gives."""

import itertools
import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column
from privnb._data._column_names import reads_as_identifier
from privnb._data._person_name import Rank, rank_of, reads_as_person_key, reads_as_row_label
from privnb.dp._core._person import PrivacyUnit
from privnb.dp._core._tokens import MISSING, Token, is_collection, loosen_token, token_of, tokenize
from privnb.dp._synthetic._axes import ColumnAxis, axis_for
from privnb.errors import InputError

_MOST_COLUMNS = 200
_MOST_VALUES = 4_096


@dataclass(frozen=True)
class ColumnSpec:
    """One column. ``listed`` or ``ends`` is its given domain; with neither it must be found."""

    name: Hashable
    dtype: Any
    axis: ColumnAxis | None
    listed: list[Token] | None = None
    ends: tuple[float, float] | None = None

    @property
    def searched(self) -> bool:
        return self.listed is None and self.ends is None and self.dtype.kind != "b"

    @property
    def may_be_missing(self) -> bool:
        if self.listed is not None and MISSING not in self.listed:
            return False
        return not (isinstance(self.dtype, np.dtype) and self.dtype.kind in "biu")


def _column_dtype(dtype: Any) -> Any:
    """Take sparse integers as nullable, since pandas turns their gaps into numbers."""
    if isinstance(dtype, pd.SparseDtype) and dtype.kind in "biu" and pd.isna(dtype.fill_value):
        return pd.array(np.empty(0, dtype.subtype)).dtype
    return dtype


def plain_dtype(dtype: Any) -> Any:
    """The type of the values themselves. pandas infers that of categories from the data."""
    if isinstance(dtype, pd.CategoricalDtype):
        return np.dtype(object)
    return dtype.subtype if isinstance(dtype, pd.SparseDtype) else dtype


def _check_values(name: Hashable, dtype: Any, given: Any) -> list[Token]:
    values = list(itertools.islice(given, _MOST_VALUES + 1))
    if len(values) > _MOST_VALUES:
        raise InputError(
            f"The domain of {name!r} is too large: it lists over {_MOST_VALUES:,} values, and "
            "noise would swamp them. Group them, or give numbers as a (low, high) tuple."
        )
    present = [value for value in values if token_of(value) != MISSING]
    if not present:
        raise InputError(f"The domain of {name!r} lists no value. List some, or drop the column.")
    kind = plain_dtype(dtype)
    try:
        with warnings.catch_warnings(action="ignore"):
            typed = pd.Series(present, dtype=kind)
        codes, tokens = tokenize(typed)
        found = [tokens[code] for code in codes]
        changed = [*map(loosen_token, map(token_of, present))] != [*map(loosen_token, found)]
        if MISSING in found or (changed and kind.kind in "biu"):
            raise ValueError
    except (TypeError, ValueError, OverflowError, NotImplementedError):
        raise InputError(
            f"The domain of {name!r} lists a value that a column of type {kind} cannot hold. "
            "Correct the list, or convert the column."
        ) from None
    return [*dict.fromkeys(found), *([MISSING] if len(present) < len(values) else [])]


def _check_range(
    name: Hashable, dtype: Any, axis: ColumnAxis | None, given: tuple[Any, ...]
) -> tuple[float, float]:
    if axis is None:
        raise InputError(
            f"The domain of {name!r} is a tuple, which means a range, but the column is of type "
            f"{dtype}. Give its values as a list, or convert it to numbers or dates."
        )
    try:
        low, high = map(axis.point_of, given)
        if not low < high:
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"The range of {name!r} must be (low, high): two finite values of type {dtype}, the "
            "lower first. To name its possible values, use a list."
        ) from None
    if (ends := axis.narrow_range(low, high)) is None:
        raise InputError(
            f"A column of type {dtype} can hold no value in the range of {name!r}. Widen the "
            "range, or convert the column."
        )
    return ends


def densify(spec: ColumnSpec, column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, pd.SparseDtype):
        return column
    if isinstance(spec.dtype, pd.SparseDtype):
        return column.sparse.to_dense()
    return pd.Series(list(column), dtype=spec.dtype)


def _check_spec(name: Hashable, dtype: Any, given: Any) -> ColumnSpec:
    axis = axis_for(plain_dtype(dtype) if isinstance(dtype, pd.SparseDtype) else dtype)
    if given is None:
        return ColumnSpec(name, dtype, axis)
    if isinstance(given, tuple):
        return ColumnSpec(name, dtype, axis, ends=_check_range(name, dtype, axis, given))
    if not is_collection(given):
        raise InputError(f"The domain of {name!r} must be a list of values or a (low, high) tuple.")
    return ColumnSpec(name, dtype, axis, listed=_check_values(name, dtype, given))


def _may_be_an_answer(name: Hashable, dtype: Any) -> bool:
    """Whether it is a bare role: ``student`` may be yes or no, and a text ``subject`` a topic."""
    rank, kind = rank_of(name) or (None, "")
    return rank == Rank.ROLE and not (kind == "subject" and dtype.kind in "iuf")


def _refuse_a_doubtful_person(frame: pd.DataFrame, name: Hashable) -> None:
    """Taken for the person, a yes or no makes two people of a table. Only its values would tell."""
    dtype = frame[name].dtype if name in frame else frame.index.get_level_values(name).dtype
    if _may_be_an_answer(name, dtype):
        raise InputError(
            f"{name!r} may say whose row it is, or hold an answer such as yes or no, and looking "
            f"would not be private. Pass person={name!r} if it is the first. If not, pass "
            "person=False where each row is a person, or name the right column with person=."
        )


def _is_identifier(name: Hashable, dtype: Any) -> bool:
    """Tell an id by name. One that is kept in doubt is harmless, as ids are too rare to show."""
    if _may_be_an_answer(name, dtype):
        return False
    numbers = (dtype.kind in "iuf" and reads_as_person_key(name)) or (
        dtype.kind in "iu" and reads_as_row_label(name)
    )
    return numbers or reads_as_identifier(name)


def check_column_specs(
    frame: pd.DataFrame, domain: Any, unit: PrivacyUnit
) -> tuple[list[ColumnSpec], list[Hashable]]:
    """Return the columns to synthesise, and those left out for their names. It reads no value."""
    if not isinstance(domain, Mapping | None):
        raise InputError(
            'domain must be a dict such as {"sex": ["F", "M"], "age": (0, 100)}, not a '
            f"{type(domain).__name__}."
        )
    given = {check_column(frame, name, "domain"): each for name, each in (domain or {}).items()}
    person, guessed = unit.person, unit.guessed
    if guessed:
        _refuse_a_doubtful_person(frame, person)
    if person is not None and person in given and not guessed:
        raise InputError(
            f"{person!r} says whose row it is, so it is left out. Take it from domain."
        )
    dtypes = dict(zip(frame.columns, map(_column_dtype, frame.dtypes), strict=True))
    others = [name for name in frame.columns if person is None or guessed or name != person]
    left_out = [
        name
        for name in others
        if name not in given
        and (_is_identifier(name, dtypes[name]) or (guessed and name == person))
    ]
    names = [name for name in others if name not in left_out]
    if not names:
        raise InputError(
            "No column is left to synthesise once identifiers are left out. To keep a column "
            "whose name reads as one, name it in domain."
        )
    if len(names) > _MOST_COLUMNS:
        raise InputError(
            f"The domain is too large: {len(names):,} columns, where the most is {_MOST_COLUMNS}. "
            "Every column takes a share of eps, so select those that you need."
        )
    return [_check_spec(name, dtypes[name], given.get(name)) for name in names], left_out

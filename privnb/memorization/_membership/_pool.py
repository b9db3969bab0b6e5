"""Members and outsiders as one set of rows, in the form that the model takes."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_codes, group, text_codes
from privnb._data._people import (
    check_person,
    owner_codes,
    person_column,
    with_blanks_apart,
)
from privnb._data._person_key import find_person
from privnb._reporting._notices import count_of
from privnb.errors import InputError

FEWEST_PEOPLE = 10
_HELD_OUT = 0.25


@dataclass(frozen=True, eq=False)
class Pool:
    """Every array has an entry for each row, members first.

    Rows that are equal in X and y share a code in ``records``, and one person's rows share a code
    in ``people``. ``labels`` has the index of each set as it was given, or its positions.
    """

    X: Any
    y: np.ndarray
    is_member: np.ndarray
    records: np.ndarray
    people: np.ndarray
    labels: tuple[pd.Index, pd.Index]
    person: Hashable | None

    def features(self, rows: np.ndarray) -> Any:
        """A copy of some rows, so that a step that works in place spoils nothing."""
        if isinstance(self.X, list):
            return [self.X[row] for row in rows]
        return self.X.take(rows) if isinstance(self.X, pd.DataFrame | pd.Series) else self.X[rows]

    def people_in(self, rows: np.ndarray) -> np.ndarray:
        """For each person, whether one of their rows is among these."""
        return np.bincount(self.people, rows) > 0

    def equal_pairs(self, rows: np.ndarray) -> int:
        copies = np.bincount(self.records[rows])
        return int((copies * (copies - 1)).sum() // 2)

    def _only(self, rows: np.ndarray) -> "Pool":
        return replace(
            self,
            X=self.features(np.flatnonzero(rows)),
            y=self.y[rows],
            is_member=self.is_member[rows],
            records=group([self.records[rows]])[0],
            people=group([self.people[rows]])[0],
        )

    def with_few_outsiders(self, for_each_member: int, rng: np.random.Generator) -> "Pool":
        """The members, and a random sample of the outsiders if there are more than so many."""
        members, outsiders = (np.unique(self.people[s]) for s in (self.is_member, ~self.is_member))
        if len(outsiders) <= for_each_member * len(members):
            return self
        kept = rng.permutation(outsiders)[: for_each_member * len(members)]
        return self._only(self.is_member | np.isin(self.people, kept))

    def _oversampled(self) -> bool:
        """Whether two members are equal far more often than two outsiders are."""
        inside, outside = self.is_member, ~self.is_member
        by_chance = (self.equal_pairs(outside) + 1) * (inside.sum() / outside.sum()) ** 2
        return self.equal_pairs(inside) > 2 * by_chance

    def split_afresh(self, rows: np.ndarray, rng: np.random.Generator) -> "Pool":
        """These rows alone, with a random quarter of their people as the outsiders."""
        pool = self._only(rows)
        if pool.people.max() + 1 == len(pool.y) and self._oversampled():
            pool = replace(pool, people=pool.records)
        people = pool.people.max() + 1
        return replace(pool, is_member=(rng.permutation(people) >= _HELD_OUT * people)[pool.people])


def _read_pair(pair: Any, name: str) -> tuple[Any, np.ndarray]:
    from scipy.sparse import issparse

    if not (isinstance(pair, tuple | list) and len(pair) == 2):
        raise InputError(f"{name} must be a pair, (X, y), as you would pass them to fit.")
    X, y = pair
    if issparse(X):
        X = X.tocsr()
    elif hasattr(X, "to_pandas"):
        X = X.to_pandas()
    elif isinstance(X, list | tuple) and all(isinstance(row, str | bytes | dict) for row in X):
        X = list(X)
    elif not isinstance(X, pd.DataFrame | pd.Series):
        X = np.asarray(X, dtype=None if hasattr(X, "dtype") else object)
    y = np.asarray(y.toarray() if issparse(y) else y)
    shape = (len(X),) if isinstance(X, list) else X.shape
    if not shape or y.ndim not in (1, 2) or shape[0] != len(y):
        raise InputError(f"{name} must be (X, y), with one outcome in y for each row of X.")
    if len(y) < FEWEST_PEOPLE:
        raise InputError(
            f"{name} has {count_of(len(y), 'row')}. Pass {FEWEST_PEOPLE} at the very least, and "
            "some hundreds for a useful answer."
        )
    if missing := int(pd.isna(y).sum()):
        raise InputError(f"y of {name} lacks {count_of(missing, 'value')}. Drop those rows.")
    return X, y[:, 0] if y.shape[1:] == (1,) else y


def _concat_frames(one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Categories that differ between the sets would come out as text, which boosters refuse."""
    both = pd.concat([one, other])
    for name, dtype in one.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and both[name].dtype != dtype:
            new = pd.Index(both[name].dropna().unique()).difference(dtype.categories, sort=False)
            both[name] = pd.Categorical(both[name], dtype.categories.append(new), dtype.ordered)
    return both


def _stack(one: Any, other: Any) -> Any:
    from scipy.sparse import issparse, vstack

    if isinstance(one, pd.DataFrame) and isinstance(other, pd.DataFrame):
        if set(one.columns) == set(other.columns):
            return _concat_frames(one, other)
    elif isinstance(one, pd.Series) and isinstance(other, pd.Series):
        return pd.concat([one, other])
    elif isinstance(one, list) and isinstance(other, list):
        return one + other
    elif issparse(one) and issparse(other):
        if one.shape[1] == other.shape[1]:
            return vstack([one, other], format="csr")
    elif type(one) is type(other) is np.ndarray and one.shape[1:] == other.shape[1:]:
        return np.concatenate([one, other])
    raise InputError(
        "members and outsiders must be of one type and have the same columns, in X and in y. "
        "Prepare the outsiders exactly as you prepared the training rows."
    )


def _record_codes(values: Any) -> np.ndarray:
    """A code for each row, the same for equal rows."""
    if hasattr(values, "indptr"):
        values = values.copy()
        values.sum_duplicates()
        values.eliminate_zeros()
        ends = zip(values.indptr[:-1], values.indptr[1:], strict=True)
        values = [values.indices[a:b].tobytes() + values.data[a:b].tobytes() for a, b in ends]
    elif isinstance(values, np.ndarray):
        rows = values.reshape(len(values), -1)
        numeric = values.dtype.kind in "biuf"
        values = [row.tobytes() for row in rows] if numeric else rows.tolist()
    if isinstance(values, list):
        keys = [row if isinstance(row, str | bytes) else repr(row) for row in values]
        return text_codes(np.array(keys, dtype=object))[0]
    columns = (column for _, column in pd.DataFrame(values).items())
    return group(distinct_codes(c.map(repr) if c.dtype == object else c) for c in columns)[0]


def _people(X: Any, sizes: list[int], person: Any) -> tuple[Hashable | None, np.ndarray]:
    """The name of the person's key, if it has one, and a code from 0 for each row's person."""
    ids = name = None
    if isinstance(person, tuple | list) and all(np.ndim(each) == 1 for each in person):
        if [len(each) for each in person] != sizes:
            raise InputError("person must be (members' ids, outsiders' ids), with one id a row.")
        ids = pd.Series([each for side in person for each in side])
    elif isinstance(X, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(X)
        name = check_person(frame, person)
        if name is None and frame.columns.is_unique:
            # An index with no name often starts again from 0 among the outsiders.
            name = find_person(frame if any(X.index.names) else frame.reset_index(drop=True))
        name = None if name is False else name
        ids = None if name is None else person_column(frame, name)
    elif person is not None and person is not False:
        raise InputError("X has no named columns. Pass person=(members' ids, outsiders' ids).")
    if ids is None:
        return None, np.arange(sum(sizes))
    return name, group([with_blanks_apart(owner_codes(ids))])[0]


def pool_rows(members: Any, outsiders: Any, person: Any) -> Pool:
    sides = _read_pair(members, "members"), _read_pair(outsiders, "outsiders")
    X, y = map(_stack, *sides)
    sizes = [len(outcomes) for _, outcomes in sides]
    first, second = (
        rows.index if isinstance(rows, pd.DataFrame | pd.Series) else pd.RangeIndex(len(outcomes))
        for rows, outcomes in sides
    )
    person, people = _people(X, sizes, person)
    return Pool(
        X=X,
        y=y,
        is_member=np.repeat([True, False], sizes),
        records=group([_record_codes(X), _record_codes(y)])[0],
        people=people,
        labels=(first, second),
        person=person,
    )

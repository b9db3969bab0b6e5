"""Writing a partition's released rows, from one plan for the whole table or one for its block."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._data._codes import Domain, column_of
from privnb.errors import CheckFailed
from privnb.table._core._frames import build_release, drop_unused_categories
from privnb.table._core._keys import CodedColumn, KeyCounts
from privnb.table._core._roles import ColumnRoles
from privnb.table._dask._counting import WEIGHT, Counts, KeyCounter, places_in, rows_of
from privnb.table._dask._source import people_in
from privnb.table._hierarchy._labels import lone_labels
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._kanon._recoding import RecodedColumn, write_labels
from privnb.table._kanon._request import KanonRequest
from privnb.table._kanon._search import plan_release
from privnb.table._kanon._typed._check import check_class_weights
from privnb.table._kanon._typed._column import typed_column
from privnb.table._kanon._wording import plan_notices
from privnb.table._verify import InputColumn

TEXT = pd.StringDtype("pyarrow")
_WITH_MISSING = {"O": TEXT, "i": pd.Int64Dtype(), "u": pd.UInt64Dtype(), "b": pd.BooleanDtype()}


def changed_input() -> CheckFailed:
    return CheckFailed(
        "The release was withheld, because the input is no longer the one that was checked. Its "
        "files changed, or it is computed at random: persist it, and call kanon again."
    )


def plain_type(dtype: Any) -> Any:
    """Categories would name values of rows that were left out, so a release has none."""
    if isinstance(dtype, pd.CategoricalDtype):
        values = dtype.categories
        return _WITH_MISSING.get(values.dtype.kind, values.dtype)
    return drop_unused_categories(pd.Series(dtype=dtype)).dtype


def _as_text(column: RecodedColumn, domain: Domain) -> RecodedColumn:
    if column.labels is not None:
        return column
    return replace(column, labels=np.array(lone_labels(domain, np.arange(domain.size)), object))


class Outline(NamedTuple):
    """What the client may see of a search. ``ordered`` is by sensitive column."""

    types: dict[Hashable, Any]
    notices: list[str]
    ordered: list[bool]


class KeyLabels(NamedTuple):
    """``raw`` and ``released`` have a row for each key, and ``kept`` says if it is released."""

    raw: pd.DataFrame
    released: dict[Hashable, pd.Series]
    kept: np.ndarray
    outline: Outline


@dataclass(frozen=True)
class Labeller:
    """What a worker needs in order to search, and to write released rows."""

    roles: ColumnRoles
    request: KanonRequest
    counter: KeyCounter

    def plain(self, name: Hashable, column: pd.Series) -> pd.Series:
        dtype = self.counter.types.dtypes[name]
        if isinstance(dtype, pd.CategoricalDtype):
            return column.astype(object).astype(plain_type(dtype)).reset_index(drop=True)
        return drop_unused_categories(column)

    def _holders(self, keys: KeyCounts, column: CodedColumn, whole: Counts) -> ValueHolders:
        if (name := column.domain.name) in whole:
            alone = replace(self.counter, qi=[name], sensitive=(), weighted=False)
            keys = alone.keys_of(whole[name], {})[0]
            column = keys.qi[0]
        return ValueHolders(keys, column, self.request.guarantee.k)

    def _as_values(self, column: RecodedColumn, domain: Domain) -> RecodedColumn:
        """A block has no row from which to copy a value that only other blocks hold."""
        if column.labels is not None:
            return column
        used, codes = np.unique(column.codes, return_inverse=True)
        values = np.append(domain.values.to_numpy(dtype=object), np.array([None]))[used]
        dtype = self.request.dtypes[domain.name]
        return typed_column(codes, values, dtype, column.penalties, column.estimate)

    def _check_weights(self, table: pd.DataFrame, released: list[pd.Series]) -> None:
        """``released`` has the quasi-identifiers of the rows of ``table``, then their weights."""
        qi = pd.DataFrame(dict(enumerate(released[:-1])))
        check_class_weights(qi, list(qi), released[-1], table[WEIGHT].sum(), rows_of(table))

    def labels(self, table: pd.DataFrame, counts: Counts | None = None) -> KeyLabels:
        """Search. ``counts`` describe the whole input, if ``table`` is only a block of it."""
        keys, key_of_row = self.counter.keys_of(table, counts or {})
        overall = self.counter.overall(counts, self.request.guarantee.distance) if counts else None
        # A block may cut its own ranges, but (rare) must mean the same in all of them.
        whole = {d.name: counts[d.name] for _, d in keys.qi if counts and not d.is_ranged}
        holders = [self._holders(keys, column, whole) for column in keys.qi]
        plan = plan_release(keys, self.roles, self.request, overall, holders)
        recoding, typed = plan.recoding, self.request.output == "typed"
        if counts:  # another block may generalise a column that this one leaves alone
            domains, spell = (
                [domain for _, domain in keys.qi],
                self._as_values if typed else _as_text,
            )
            recoding = replace(recoding, columns=[*map(spell, recoding.columns, domains)])
        released = write_labels(table, keys, key_of_row, recoding, np.arange(len(table)))
        for (name, text), column in zip(released.items(), recoding.columns, strict=True):
            as_it_came = typed or column.labels is None
            released[name] = self.plain(name, text) if as_it_came else text.astype(TEXT)
        kept = recoding.class_of_key[key_of_row] >= 0
        for name in self.roles.qi:
            held = whole.get(name, table)
            source = InputColumn(column_of(held, name), rows_of(held), people_in(held))
            plan.check_column(released[name][kept].rename(name), source)
        if self.roles.weights is not None:
            released[self.roles.weights] = plan.weights.iloc[key_of_row].reset_index(drop=True)
            self._check_weights(table[kept], [each[kept] for each in released.values()])
        types = {name: column.dtype for name, column in released.items()}
        ordered = [each.ordered for each in plan.overall[: len(self.roles.sensitive)]]
        outline = Outline(types, plan_notices(plan), ordered)
        return KeyLabels(table[self.roles.qi], released, kept, outline)

    def block(self, frame: pd.DataFrame, counts: Counts) -> tuple[pd.DataFrame, Outline]:
        """Search a block, and write its released rows."""
        labels = self.labels(frame, counts)
        return _write_rows(frame, labels, np.arange(len(frame))), labels.outline


def _write_rows(frame: pd.DataFrame, labels: KeyLabels, places: np.ndarray) -> pd.DataFrame:
    order = np.flatnonzero(labels.kept[places])
    changed = {name: column.iloc[places[order]] for name, column in labels.released.items()}
    return build_release(frame, order, list(frame.columns), changed)


def label_partition(frame: pd.DataFrame, labels: KeyLabels) -> pd.DataFrame:
    """Write a partition's released rows, from the labels of the whole table."""
    places = places_in(labels.raw, frame) if len(frame) else np.zeros(0, np.intp)
    if (places < 0).any():
        raise changed_input()
    return _write_rows(frame, labels, places)

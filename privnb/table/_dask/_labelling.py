"""Writing a partition's released rows, from one plan for the whole table or one for its block."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import column_of
from privnb.errors import CheckFailed
from privnb.table._cells import Cells, Coded
from privnb.table._columns import Columns
from privnb.table._dask._counting import (
    Counts,
    Tally,
    cells_of,
    overall_from,
    places_in,
    rows_of,
)
from privnb.table._dask._source import Schema, people_in
from privnb.table._hierarchy._rare_values._check import check_rare_values
from privnb.table._hierarchy._rare_values._holders import Holders
from privnb.table._kanon._anonymize import released_rows, without_traces
from privnb.table._kanon._recoding import Recoded, lone_labels
from privnb.table._kanon._search import Plan, plan
from privnb.table._request import Request
from privnb.table._verify import Source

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
    return without_traces(pd.Series(dtype=dtype)).dtype


def _as_text(column: Recoded, plan: Plan, at: int) -> Recoded:
    if column.labels is not None:
        return column
    domain = plan.cells.qi[at].domain
    return replace(column, labels=np.array(lone_labels(domain, np.arange(domain.size)), object))


@dataclass(frozen=True)
class Labels:
    """``raw`` and ``released`` have a row for each cell, and ``kept`` says if it is released."""

    raw: pd.DataFrame
    released: pd.DataFrame
    kept: np.ndarray
    notices: list[str]
    ordered: list[bool]


@dataclass(frozen=True)
class Labeller:
    columns: Columns
    request: Request
    tally: Tally
    schema: Schema

    def plain(self, column: pd.Series) -> pd.Series:
        dtype = self.schema.meta.dtypes[column.name]
        if isinstance(dtype, pd.CategoricalDtype):
            return column.astype(object).astype(plain_type(dtype)).reset_index(drop=True)
        return without_traces(column)

    def _holders(self, cells: Cells, column: Coded, whole: Counts) -> Holders:
        if (name := column.domain.name) in whole:
            alone = replace(self.tally, qi=[name], sensitive=())
            cells = cells_of(whole[name], alone, self.schema, {})[0]
            column = cells.qi[0]
        return Holders(cells, column, self.request.guarantee.k)

    def labels(self, table: pd.DataFrame, counts: Counts | None = None) -> Labels:
        """Search. ``counts`` describe the whole input, if ``table`` is only a block of it."""
        cells, cell_of_row = cells_of(table, self.tally, self.schema, counts or {})
        distance = self.request.guarantee.distance
        overall = overall_from(counts, self.tally, self.schema, distance) if counts else None
        # A block may cut its own ranges, but (rare) must mean the same in all of them.
        whole = {d.name: counts[d.name] for _, d in cells.qi if counts and not d.is_ranged}
        holders = [self._holders(cells, column, whole) for column in cells.qi]
        planned = plan(cells, self.columns, self.request, overall, holders)
        recoded = planned.recoding.columns
        if counts:  # another block may generalise a column that this one leaves alone
            recoded = [_as_text(column, planned, at) for at, column in enumerate(recoded)]
        only_qi = replace(
            planned,
            columns=replace(self.columns, released=self.columns.qi),
            recoding=replace(planned.recoding, columns=recoded),
        )
        released = released_rows(table, cell_of_row, only_qi, np.arange(len(table)))
        for name, column in zip(self.columns.qi, recoded, strict=True):
            labels = column_of(released, name).rename(name)
            released[name] = self.plain(labels) if column.labels is None else labels.astype(TEXT)
        kept = planned.recoding.class_of_cell[cell_of_row] >= 0
        for name in self.request.labelled_here(self.columns):
            held = whole.get(name, table)
            source = Source(column_of(held, name), rows_of(held), people_in(held))
            check_rare_values(column_of(released, name)[kept], source, self.request.guarantee.k)
        ordered = [each.ordered for each in planned.overall[: len(self.columns.sensitive)]]
        return Labels(table[self.columns.qi], released, kept, planned.notices, ordered)

    def _rows(self, frame: pd.DataFrame, labels: Labels, places: np.ndarray) -> pd.DataFrame:
        kept = labels.kept[places]
        rows, released = frame[kept], labels.released.take(places[kept])
        columns: dict[Hashable, pd.Series] = {
            name: column_of(released if name in self.columns.qi else rows, name)
            for name in frame.columns
        }
        plain = [column.reset_index(drop=True) for column in columns.values()]
        return pd.DataFrame(dict(enumerate(plain))).set_axis(frame.columns, axis=1)

    def partition(self, frame: pd.DataFrame, labels: Labels) -> pd.DataFrame:
        places = places_in(labels.raw, frame) if len(frame) else np.zeros(0, np.intp)
        if (places < 0).any():
            raise changed_input()
        return self._rows(frame, labels, places)

    def block(self, frame: pd.DataFrame, counts: Counts) -> tuple[pd.DataFrame, Labels]:
        """The block's released rows, and its labels without their rows."""
        labels = self.labels(frame, counts)
        rows = self._rows(frame, labels, np.arange(len(frame)))
        return rows, outline(labels)


def outline(labels: Labels) -> Labels:
    """What the client may see: types and notices, in frames that share no memory with the rows."""
    types = pd.DataFrame({at: pd.Series(dtype=t) for at, t in enumerate(labels.released.dtypes)})
    types.columns = labels.released.columns
    return replace(labels, raw=types, released=types, kept=np.zeros(0, bool))

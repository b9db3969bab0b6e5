"""Tables of counts: each partition counts its cells, and the counts are added on the workers."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces, by_homes
from privnb._data._codes import Domain, classes_of, column_of, encode, examples, totals
from privnb._data._secrets import encode_secret
from privnb.table._cells import Cells, Coded
from privnb.table._dask._source import (
    PERSON,
    Schema,
    empty_table,
    joined,
    people_in,
    portable,
)
from privnb.table._diversity import Overall, overall_of
from privnb.table._quasi import encode_quasi, reads_as_code

ROWS, WEIGHT = "privnb: rows", "privnb: weight"
MOST_CELLS = 1_000_000  # in one task, which then needs under 1 GB

Counts = Mapping[Hashable, pd.DataFrame]
Encoder = Callable[[pd.Series], tuple[np.ndarray, Domain]]


def rows_of(table: pd.DataFrame) -> np.ndarray:
    """How many rows each row stands for, whether or not it has been counted yet."""
    return table[ROWS].to_numpy() if ROWS in table else np.ones(len(table), np.int64)


def total_rows(table: pd.DataFrame) -> int:
    return int(rows_of(table).sum())


@dataclass(frozen=True)
class Tally:
    """Counts the cells of one frame, or of several, raw or counted.

    With ``most_people``, a cell keeps only so many, and one more for the blank id. That still
    decides exactly whether any union of cells has that many people.
    """

    qi: Sequence[Hashable]
    sensitive: Sequence[Hashable] = ()
    by_person: bool = False
    most_people: int | None = None
    weighted: bool = False

    @property
    def keys(self) -> list[Hashable]:
        return [*self.qi, *self.sensitive, *[PERSON] * self.by_person]

    @property
    def meta(self) -> pd.DataFrame:
        names = [*self.keys, ROWS, *[WEIGHT] * self.weighted]
        return pd.DataFrame(columns=pd.Index(names, tupleize_cols=False))

    def __call__(self, *frames: pd.DataFrame) -> pd.DataFrame:
        frame = joined(*frames) if len(frames) > 1 else frames[0]
        if not len(frame):
            return self.meta
        cells, count = classes_of(frame, self.keys)
        table = portable(frame[self.keys].take(examples(cells, count)))
        table[ROWS] = totals(cells, count, rows_of(frame))
        if self.weighted:
            table[WEIGHT] = np.bincount(cells, frame[WEIGHT].to_numpy(), count)
        return self._capped(table) if self.by_person and self.most_people else table

    def _capped(self, table: pd.DataFrame) -> pd.DataFrame:
        cells, count = classes_of(table, [*self.qi, *self.sensitive])
        place = pd.Series(cells).groupby(cells).cumcount().to_numpy()
        kept, rows = place <= self.most_people, table[ROWS].to_numpy()
        surplus = totals(cells[~kept], count, rows[~kept])
        table[ROWS] = rows + surplus[cells] * (place == 0)
        return table[kept].reset_index(drop=True)


def _held(pieces: Pieces) -> tuple[Pieces, int]:
    """The pieces that are not empty, kept on the workers, and their total length."""
    pieces = pieces.keep()
    lengths = pieces.map(len).collect()
    if not sum(lengths):
        raise empty_table()
    return Pieces(part for part, n in zip(pieces.parts, lengths, strict=True) if n), sum(lengths)


def counted(frames: Pieces, tally: Tally, most: int | None = None) -> Pieces:
    """The table of cells: one piece if it has up to ``most``, else several of whole classes."""
    most = most or MOST_CELLS
    pieces, cells = _held(frames.map(tally))
    if cells > most:
        count = -(-cells // MOST_CELLS)
        regrouped = pieces.regrouped(tally.meta, partial(by_homes, tally.qi, count), count)
        pieces, cells = _held(regrouped.map(tally))
    return pieces.reduce(tally).keep() if cells <= most else pieces


def _extremes(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    codes, domain = encode(schema.restored(table.iloc[:, 0]))
    last = len(domain.values) - 1
    ranged = domain.is_ranged and not reads_as_code(domain.name)
    return table[(codes == 0) | (codes >= last)] if ranged else table


@dataclass(frozen=True)
class ColumnCounts:
    """Counts each column's values by itself. Of ``spanned`` numbers and dates, only the ends."""

    schema: Schema
    tally: Tally
    spanned: Sequence[Hashable] = ()

    def of(self, cells: Pieces) -> Pieces:
        return cells.map(self._split).reduce(self._merged).keep()

    def _split(self, table: pd.DataFrame) -> Counts:
        return self._merged(dict.fromkeys([*self.tally.sensitive, *self.spanned], table))

    def _merged(self, *parts: Counts) -> Counts:
        alone = replace(self.tally, sensitive=(), weighted=False)
        merged = {n: replace(alone, qi=[n])(*(part[n] for part in parts)) for n in parts[0]}
        return merged | {name: _extremes(merged[name], self.schema) for name in self.spanned}


def coded_beside(
    schema: Schema, known: pd.Series, column: pd.Series, encoder: Encoder = encode
) -> tuple[np.ndarray, Coded]:
    """The codes of ``known``, and ``column`` coded in the same domain."""
    both = pd.concat([known, portable(column.to_frame()).iloc[:, 0]], ignore_index=True)
    codes, domain = encoder(schema.restored(both.rename(column.name)))
    return codes[: len(known)], Coded(codes[len(known) :], domain)


def cells_of(
    table: pd.DataFrame, tally: Tally, schema: Schema, counts: Counts
) -> tuple[Cells, np.ndarray]:
    """The engine's cells, and each row's. Columns in ``counts`` get the whole input's domain."""

    def coded(name: Hashable, encoder: Encoder) -> Coded:
        column = column_of(table, name)
        if name in counts:
            return coded_beside(schema, counts[name].iloc[:, 0], column, encoder)[1]
        return Coded(*encoder(schema.restored(column)))

    return Cells(
        tuple(coded(name, encode_quasi) for name in tally.qi),
        tuple(coded(name, encode_secret) for name in tally.sensitive),
        people_in(table) if tally.by_person else None,
        rows_of(table),
        table[WEIGHT].to_numpy() if tally.weighted else None,
    ).merged()


def overall_from(counts: Counts, tally: Tally, schema: Schema, distance: str) -> list[Overall]:
    alone = replace(tally, qi=(), weighted=False)
    each = (cells_of(counts[n], replace(alone, sensitive=[n]), schema, {}) for n in tally.sensitive)
    views = zip(*(overall_of(cells, distance) for cells, _ in each), strict=True)
    return [whole for view in views for whole in view]


def places_in(known: pd.DataFrame, frame: pd.DataFrame) -> np.ndarray:
    """For each row of ``frame``, a row of ``known`` that is equal on all its columns, or -1."""
    names = list(known.columns)
    cells, count = classes_of(frame, names)
    distinct = portable(frame[names].take(examples(cells, count)))
    classes, count = classes_of(joined(known, distinct), names)
    place = np.full(count, -1)
    place[classes[: len(known)]] = np.arange(len(known))
    return place[classes[len(known) :]][cells]

"""Tables of counts: each partition counts its keys, and the counts are added on the workers."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces, partition_of
from privnb._data._codes import Domain, classes_of, column_of, encode, group_representatives, totals
from privnb._data._secrets import encode_secret
from privnb.table._core._diversity import Overall, overall_distributions
from privnb.table._core._keys import CodedColumn, KeyCounts, encode_quasi, reads_as_code
from privnb.table._dask._source import (
    PERSON,
    concat_pieces,
    empty_table,
    people_in,
    portable,
    restore_type,
)

ROWS, WEIGHT = "privnb: rows", "privnb: weight"
MOST_KEYS = 1_000_000  # in one task, which then needs under 1 GB

Counts = Mapping[Hashable, pd.DataFrame]
Encoder = Callable[[pd.Series], tuple[np.ndarray, Domain]]


def rows_of(table: pd.DataFrame) -> np.ndarray:
    """How many rows each row stands for, whether or not it has been counted yet."""
    return table[ROWS].to_numpy() if ROWS in table else np.ones(len(table), np.int64)


def total_rows(table: pd.DataFrame) -> int:
    return int(rows_of(table).sum())


@dataclass(frozen=True, eq=False)
class KeyCounter:
    """Counts the keys of one frame, or of several, raw or counted.

    ``types`` is the input without its rows. With ``most_people``, a key keeps only so many, and one
    more for the blank id. That still decides exactly whether any union of keys has that many.
    """

    types: pd.DataFrame
    qi: Sequence[Hashable]
    sensitive: Sequence[Hashable] = ()
    by_person: bool = False
    most_people: int | None = None
    weighted: bool = False

    @property
    def names(self) -> list[Hashable]:
        """The columns that make up a key."""
        names = [*self.qi, *self.sensitive]
        return [*names, PERSON] if self.by_person else names

    @property
    def meta(self) -> pd.DataFrame:
        amounts = [ROWS, WEIGHT] if self.weighted else [ROWS]
        return pd.DataFrame(columns=pd.Index([*self.names, *amounts], tupleize_cols=False))

    def __call__(self, *frames: pd.DataFrame) -> pd.DataFrame:
        frame = concat_pieces(*frames) if len(frames) > 1 else frames[0]
        if not len(frame):
            return self.meta
        keys, count = classes_of(frame, self.names)
        table = portable(frame[self.names].take(group_representatives(keys, count)))
        table[ROWS] = totals(keys, count, rows_of(frame))
        if self.weighted:
            table[WEIGHT] = np.bincount(keys, frame[WEIGHT].to_numpy(), count)
        return self._cap_people(table) if self.by_person and self.most_people else table

    def _cap_people(self, table: pd.DataFrame) -> pd.DataFrame:
        keys, count = classes_of(table, [*self.qi, *self.sensitive])
        place = pd.Series(keys).groupby(keys).cumcount().to_numpy()
        kept, rows = place <= self.most_people, table[ROWS].to_numpy()
        surplus = totals(keys[~kept], count, rows[~kept])
        table[ROWS] = rows + surplus[keys] * (place == 0)
        if self.weighted:
            weights = table[WEIGHT].to_numpy()
            table[WEIGHT] = weights + np.bincount(keys, weights * ~kept)[keys] * (place == 0)
        return table[kept].reset_index(drop=True)

    def by_column(self, tables: Pieces, spanned: Sequence[Hashable] = ()) -> Pieces:
        """Count each sensitive column by itself; and the ``spanned``, if ranged only their ends."""
        merge, names = partial(self._add_up, spanned), [*self.sensitive, *spanned]
        return tables.map(partial(dict.fromkeys, names)).map(merge).reduce(merge).keep()

    def _add_up(self, spanned: Sequence[Hashable], *parts: Counts) -> Counts:
        alone = replace(self, sensitive=(), weighted=False)
        counts = {n: replace(alone, qi=[n])(*(part[n] for part in parts)) for n in parts[0]}
        for name in spanned:
            codes, domain = encode(restore_type(self.types, counts[name].iloc[:, 0]))
            if domain.is_ranged and not reads_as_code(domain.name):
                counts[name] = counts[name][(codes == 0) | (codes >= len(domain.values) - 1)]
        return counts

    def encode_beside(
        self, known: pd.Series, column: pd.Series, encoder: Encoder = encode
    ) -> tuple[np.ndarray, CodedColumn]:
        """Give the codes of ``known``, and ``column`` coded in the same domain."""
        both = pd.concat([known, portable(column.to_frame()).iloc[:, 0]], ignore_index=True)
        codes, domain = encoder(restore_type(self.types, both.rename(column.name)))
        return codes[: len(known)], CodedColumn(codes[len(known) :], domain)

    def keys_of(self, table: pd.DataFrame, counts: Counts) -> tuple[KeyCounts, np.ndarray]:
        """As ``count_keys``. Columns in ``counts`` get the whole input's domain."""

        def encode_column(name: Hashable, encoder: Encoder) -> CodedColumn:
            column = column_of(table, name)
            if name in counts:
                return self.encode_beside(counts[name].iloc[:, 0], column, encoder)[1]
            return CodedColumn(*encoder(restore_type(self.types, column)))

        return KeyCounts(
            tuple(encode_column(name, encode_quasi) for name in self.qi),
            tuple(encode_column(name, encode_secret) for name in self.sensitive),
            people_in(table) if self.by_person else None,
            rows_of(table),
            table[WEIGHT].to_numpy() if self.weighted else None,
        ).merge_equal()

    def overall(self, counts: Counts, distance: str) -> list[Overall]:
        """As ``overall_distributions``, from the counts ``by_column``."""
        alone = replace(self, qi=(), weighted=False)
        each = (replace(alone, sensitive=[n]).keys_of(counts[n], {}) for n in self.sensitive)
        views = zip(*(overall_distributions(keys, distance) for keys, _ in each), strict=True)
        return [whole for view in views for whole in view]


def _keep_filled(pieces: Pieces) -> tuple[Pieces, int]:
    """The pieces that are not empty, kept on the workers, and their total length."""
    pieces = pieces.keep()
    lengths = pieces.map(len).collect()
    if not sum(lengths):
        raise empty_table()
    return Pieces(part for part, n in zip(pieces.parts, lengths, strict=True) if n), sum(lengths)


def count_partitions(frames: Pieces, counter: KeyCounter, most: int | None = None) -> Pieces:
    """The table of keys: one piece if it has up to ``most``, else several of whole classes."""
    most = most or MOST_KEYS
    pieces, keys = _keep_filled(frames.map(counter))
    if keys > most:
        count = -(-keys // MOST_KEYS)
        regrouped = pieces.repartition(
            counter.meta, partial(partition_of, counter.qi, count), count
        )
        pieces, keys = _keep_filled(regrouped.map(counter))
    return pieces.reduce(counter).keep() if keys <= most else pieces


def places_in(known: pd.DataFrame, frame: pd.DataFrame) -> np.ndarray:
    """For each row of ``frame``, a row of ``known`` that is equal on all its columns, or -1."""
    names = list(known.columns)
    keys, count = classes_of(frame, names)
    distinct = portable(frame[names].take(group_representatives(keys, count)))
    classes, count = classes_of(concat_pieces(known, distinct), names)
    place = np.full(count, -1)
    place[classes[: len(known)]] = np.arange(len(known))
    return place[classes[len(known) :]][keys]

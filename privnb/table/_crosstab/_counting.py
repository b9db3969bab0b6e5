"""Counting people and amounts in every cell. Pieces that share no person are counted apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any, Protocol

import numpy as np
import pandas as pd

from privnb._data._codes import encode, group, group_representatives, text_codes
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.table._crosstab._labels import Side, texts_of
from privnb.table._crosstab._layout import Layout
from privnb.table._crosstab._search._measure import NO_ONE

_LARGEST_AMOUNT = 1e250
_MANTISSA_BITS = 53
_FRACTION_BITS = 1126  # every float is a whole multiple of 2**-1126


@dataclass(frozen=True, eq=False)
class Records:
    """The ``by`` columns, the amounts, and a number for each row's person: 0 for a blank id."""

    columns: Sequence[pd.Series]
    amounts: pd.Series | None
    people: np.ndarray | None


class Gather(Protocol):
    """Runs ``count`` on each piece's `Records`, then ``merge`` and ``finish`` where they lie."""

    def __call__(
        self, count: Callable[..., Any], merge: Callable[..., Any], finish: Callable[..., Any], /
    ) -> Any: ...


LabelCounts = list[tuple[pd.Series, np.ndarray]]


def count_labels(records: Records) -> LabelCounts:
    """For each column, its values and the people who hold each."""
    found = []
    for column in records.columns:
        codes, domain = encode(column)
        alike, count = text_codes(np.array(texts_of(domain), dtype=object))
        codes = held = alike[codes]
        if records.people is not None and len(codes):
            known = records.people != 0
            pairs = group([codes[known], pd.factorize(records.people[known])[0]])
            held = codes[known][group_representatives(*pairs)]
        values = column.iloc[group_representatives(codes, count)].reset_index(drop=True)
        found.append((values, np.bincount(held, minlength=count)))
    return found


def merge_labels(*pieces: LabelCounts) -> LabelCounts:
    merged = []
    for parts in zip(*pieces, strict=True):
        filled = [values for values, _ in parts if len(values)] or [parts[0][0]]
        values = pd.concat(filled, ignore_index=True)
        codes, domain = encode(values)
        people = np.bincount(codes, np.concatenate([held for _, held in parts]), domain.size)
        merged.append((values.iloc[group_representatives(codes, domain.size)], people))
    return merged


@dataclass(frozen=True, eq=False)
class Tally:
    """Figures by cell. Each row with a blank id is one of the ``people``, but is not ``known``.

    ``contributors`` have an amount, and ``largest`` holds the two greatest of theirs, without
    sign. ``mass`` adds up all of those, and ``blank_mass`` the rows with no id. ``member`` and
    ``contributor`` name someone in the cell. ``exact`` is the sum, in units of 2**-1126.
    ``extremes`` holds the greatest amount of any row, and the least, negated.
    ``nonzero`` counts the known people whose amount is not 0. The rest count rows: with no amount,
    with 0, and with any other amount but 1.
    """

    people: np.ndarray
    known: np.ndarray
    member: np.ndarray
    contributors: np.ndarray
    known_contributors: np.ndarray
    nonzero: np.ndarray
    contributor: np.ndarray
    largest: np.ndarray
    extremes: np.ndarray
    mass: np.ndarray
    blank_mass: np.ndarray
    exact: np.ndarray
    without_amount: np.ndarray
    zeros: np.ndarray
    beyond_flags: np.ndarray

    @classmethod
    def empty(cls, cells: int) -> "Tally":
        arrays: dict[str, Any] = {field.name: np.zeros(cells, np.int64) for field in fields(cls)}
        arrays |= {name: np.full(cells, NO_ONE) for name in ("member", "contributor")}
        arrays |= {name: np.zeros(cells) for name in ("mass", "blank_mass")}
        arrays["extremes"] = np.full((2, cells), -np.inf)
        return cls(**arrays | {"largest": np.zeros((2, cells)), "exact": np.zeros(cells, object)})

    @property
    def sums(self) -> np.ndarray:
        """Rounded once, so that neither the order of the rows nor partitions leave a trace."""
        return np.array([float(Fraction(each, 1 << _FRACTION_BITS)) for each in self.exact])

    @property
    def whole_sums(self) -> list[int]:
        return [each >> _FRACTION_BITS for each in self.exact]


def merge_tallies(*pieces: Tally) -> Tally:
    merged = {}
    for field in fields(Tally):
        parts = [getattr(piece, field.name) for piece in pieces]
        if field.name == "largest":
            merged[field.name] = np.sort(np.concatenate(parts), axis=0)[:-3:-1]
        elif field.name in ("member", "contributor", "extremes"):
            merged[field.name] = np.max(parts, axis=0)
        else:
            merged[field.name] = np.sum(parts, axis=0)
    return Tally(**merged)


def _split_amounts(amounts: pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The amounts as floats, and exactly: as whole numbers, and the bits to shift each by."""
    floats = amounts.to_numpy(dtype=float, na_value=np.nan)
    size = np.nanmax(np.abs(floats), initial=0)
    if size > _LARGEST_AMOUNT:
        raise InputError(
            f"{list_names([amounts.name])} holds infinite amounts, which have no sum. Make them "
            f"missing, with df[{amounts.name!r}].replace([np.inf, -np.inf], np.nan)."
        )
    if amounts.dtype.kind in "iu" and size < 2**63:
        return floats, amounts.fillna(0).to_numpy(np.int64), np.full(len(floats), _FRACTION_BITS)
    mantissas, exponents = np.frexp(np.nan_to_num(floats))
    wholes = np.ldexp(mantissas, _MANTISSA_BITS).astype(np.int64)
    return floats, wholes, exponents + (_FRACTION_BITS - _MANTISSA_BITS)


def _add_exactly(into: np.ndarray, cells: np.ndarray, wholes: np.ndarray, bits: np.ndarray) -> None:
    groups, count = group([cells, bits])
    high, low = np.zeros((2, count), np.int64)
    np.add.at(high, groups, wholes >> 32)
    np.add.at(low, groups, wholes & (2**32 - 1))
    one = group_representatives(groups, count)
    sums = ((high.astype(object) << 32) + low.astype(object)) << bits[one].astype(object)
    np.add.at(into, cells[one], sums)


def _add_two_largest(largest: np.ndarray, cells: np.ndarray, sizes: np.ndarray) -> None:
    np.maximum.at(largest[0], cells, sizes)
    is_top = sizes == largest[0, cells]
    tied = np.bincount(cells[is_top], minlength=largest.shape[1]) > 1
    np.maximum.at(largest[1], cells, np.where(is_top & ~tied[cells], 0, sizes))


def _owners(
    codes: list[np.ndarray], people: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """By row: whether its person is known, their name in every piece, and their code here.

    A row with no id is named by its labels, which is enough where it is alone in a cell.
    """
    mixed = np.zeros(len(codes[0]), np.uint64)
    for each in codes:
        mixed = pd.util.hash_array(mixed + each.astype(np.uint64) + np.uint64(1))
    names = mixed.view(np.int64) | 1
    if people is None:
        return np.ones(len(names), bool), names, None
    known = people != 0
    apart = np.where(known, pd.factorize(people)[0], len(names) + np.arange(len(names)))
    return known, np.where(known, people, names), apart


def count_cells(sides: Sequence[Side], layout: Layout, records: Records) -> Tally:
    tally, size = Tally.empty(len(layout)), len(layout)
    codes = [side.codes_of(column) for side, column in zip(sides, records.columns, strict=True)]
    if not (rows := len(codes[0])):
        return tally
    known, names, people = _owners(codes, records.people)
    amounts = None if records.amounts is None else _split_amounts(records.amounts)
    for columns, grid in layout.groupings.items():
        of_row = np.broadcast_to(grid[tuple(codes[column] for column in columns)], rows)
        pairs, count = (np.arange(rows), rows) if people is None else group([of_row, people])
        one = group_representatives(pairs, count)
        cells, is_known, name = of_row[one], known[one], names[one]
        np.add.at(tally.people, cells, 1)
        np.add.at(tally.known, cells[is_known], 1)
        np.maximum.at(tally.member, cells, name)
        if amounts is None:
            continue
        floats, wholes, bits = amounts
        _add_exactly(tally.exact, of_row, wholes, bits)
        np.fmax.at(tally.extremes[0], of_row, floats)
        np.fmax.at(tally.extremes[1], of_row, -floats)
        np.add.at(tally.without_amount, of_row[np.isnan(floats)], 1)
        np.add.at(tally.zeros, of_row[floats == 0], 1)
        np.add.at(tally.beyond_flags, of_row[(np.abs(floats) > 0) & (floats != 1)], 1)
        gives = np.bincount(pairs, ~np.isnan(floats), count) > 0
        sizes = np.abs(np.bincount(pairs, np.nan_to_num(floats), count))
        np.add.at(tally.contributors, cells[gives], 1)
        np.add.at(tally.known_contributors, cells[gives & is_known], 1)
        np.add.at(tally.nonzero, cells[(sizes > 0) & is_known], 1)
        np.maximum.at(tally.contributor, cells[gives], name[gives])
        _add_two_largest(tally.largest, cells[is_known], sizes[is_known])
        tally.mass[:] += np.bincount(cells, sizes * is_known, size)
        tally.blank_mass[:] += np.bincount(cells, sizes * ~is_known, size)
    return tally

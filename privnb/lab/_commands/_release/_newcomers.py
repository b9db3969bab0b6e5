"""Which rows of a table belong to people who are in no earlier release.

A table's release has no tokens, so its people cannot keep their labels. Each is released once.
"""

import base64
import hashlib
import hmac
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from privnb._data._people import person_ids
from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb.errors import InputError

_BLOCK = 2**14
_ALL_NEW = "If this file has only people who are in no earlier release, add --all-new."


def _cipher(secret: bytes) -> AESSIV:
    return AESSIV(hmac.digest(secret, b"\xfethe marks of rows", "sha512"))


@dataclass(frozen=True, eq=False)
class RowMarks:
    """Keyed digests of each row's id, with 0 for none, and of its other cells."""

    ids: np.ndarray
    cells: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "RowMarks":
        return RowMarks(self.ids[rows], self.cells[rows])

    def without_ids(self) -> "RowMarks":
        return RowMarks(np.zeros_like(self.ids), self.cells)

    def sealed(self, secret: bytes) -> str:
        """Encrypted, since how often a mark repeats would tell whose it is."""
        pairs = np.column_stack([self.ids, self.cells])[np.lexsort([self.ids, self.cells])]
        return base64.b64encode(
            _cipher(secret).encrypt(pairs.astype("<u8").tobytes(), None)
        ).decode()

    @classmethod
    def unsealed(cls, texts: Sequence[str], secret: bytes) -> "RowMarks":
        try:
            parts = [_cipher(secret).decrypt(base64.b64decode(text), None) for text in texts]
        except (InvalidTag, ValueError):
            raise InputError(
                "The last run's record is damaged. Restore it from a backup."
            ) from None
        pairs = np.frombuffer(b"".join(parts), "<u8").reshape(-1, 2)
        return cls(pairs[:, 0], pairs[:, 1])


def _digests(table: pd.DataFrame, purpose: bytes, secret: bytes) -> np.ndarray:
    """One for each row, whatever types its cells were read as this month."""
    start = hashlib.blake2s(key=hmac.digest(secret, b"\xfe" + purpose, "sha256"), digest_size=8)
    columns = [person_ids(column) for _, column in table.items()] or [np.full(len(table), None)]
    digests = bytearray()
    with Progress("Marking the rows", total=len(table)) as progress:
        for at in range(0, len(table), _BLOCK):
            for row in zip(*(each[at : at + _BLOCK] for each in columns), strict=True):
                state = start.copy()
                state.update(ascii(row).encode())
                digests += state.digest()
            progress.advance(_BLOCK)
    return np.frombuffer(digests, "<u8")


def _as_any_program_saves(column: pd.Series) -> pd.Series:
    """Fractions to eight digits: a spreadsheet drops the last ones, which is no change."""
    if column.dtype.kind != "f":
        return column
    codes, values = pd.factorize(column)
    short = [each if each.is_integer() else float(f"{each:.8g}") for each in map(float, values)]
    return pd.Series(np.array([*short, np.nan])[codes], column.index)


def mark_rows(
    table: pd.DataFrame, id_column: Hashable | None, columns: Sequence[Hashable], secret: bytes
) -> RowMarks:
    ids = np.zeros(len(table), np.uint64)
    if id_column is not None:
        known = pd.notna(person_ids(table[id_column]))
        ids[known] = _digests(table.loc[known, [id_column]], b"row id", secret)
    cells = {name: _as_any_program_saves(each) for name, each in table[list(columns)].items()}
    return RowMarks(ids, _digests(pd.DataFrame(cells, table.index), b"row cells", secret))


def _paired(marks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which marks have a partner among the others, each of which serves once."""
    series = pd.Series(marks)
    partners = series.map(pd.Series(others).value_counts()).fillna(0)
    return np.asarray(series.groupby(marks).cumcount() < partners)


def refuse_unsteady_ids(now: RowMarks, before: RowMarks, name: str, numbers_rows: bool) -> None:
    """Refuse to go by a guessed id that may have passed to other people, as row numbers do."""
    pairs, earlier = now.ids ^ now.cells, before.ids ^ before.cells
    back = np.isin(before.ids, now.ids) & (before.ids != 0)
    changed = back & ~_paired(earlier, pairs)
    moved = np.isin(before.cells[changed], now.cells[~_paired(pairs, earlier)])
    if 2 * changed.sum() > back.sum() or (numbers_rows and moved.any()):
        otherwise = f"If it only numbers the rows, add --no-person. {_ALL_NEW}"
        if pd.Index(before.ids[before.ids != 0]).has_duplicates:  # rows must not pass for people
            otherwise = "If these are other people, use --new-series -o FOLDER."
        raise InputError(
            f"{count_of(int(changed.sum()), 'released row')} had the same {name!r} and other "
            f"values. If it stays with a person, add person={name!r} --skip-returning, and only "
            f"new people are released. {otherwise}"
        )


def refuse_repeated_rows(now: RowMarks, before: RowMarks) -> None:
    """Hold ``--all-new`` to its word. Common rows recur by chance, but not all the unique ones."""
    cells, counts = np.unique(before.cells, return_counts=True)
    again = np.isin(cells[counts == 1], now.cells)
    if again.sum() > max(len(again) / 2, 10):
        raise InputError(
            f"This file has {count_of(int(again.sum()), 'row')} of an earlier release, so its "
            "people are not all new. Leave out --all-new."
        )


def find_newcomers(now: RowMarks, before: RowMarks) -> tuple[np.ndarray, int]:
    """Which rows are new people's, and how many are new or changed rows of released people."""
    pairs, earlier = now.ids ^ now.cells, before.ids ^ before.cells
    fresh = ~_paired(pairs, earlier)
    returning = np.isin(now.ids, before.ids) & (now.ids != 0)
    untraced = ~_paired(earlier, pairs) & (before.ids == 0)  # changed or gone, with no id to tell
    new = fresh & ~returning
    if new.any() and not before.ids.any() and untraced.any():
        raise InputError(
            f"{count_of(int(untraced.sum()), 'released row')} changed or went, and no id says "
            "whose, so the same people could be released twice. Give a file that has the earlier "
            f"rows as they were, and the new ones. {_ALL_NEW}"
        )
    if new.any() and before.ids.any() and not returning.any():
        raise InputError(
            "Nobody in this file has the id of a released person, so the ids may have changed and "
            f"the same people would be released twice. Use the same ids as last time. {_ALL_NEW}"
        )
    if untraced.any():
        new &= (now.ids != 0) & ~np.isin(now.cells, before.cells[untraced])
    if len(np.unique(before.cells)) >= 0.99 * len(before.cells):  # so a match is no accident
        new &= ~np.isin(now.cells, before.cells[~_paired(earlier, pairs)])  # under another id
    return new, int((fresh & ~new).sum())

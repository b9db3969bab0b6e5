"""Two views of a column: all its values as possible ids, and a sample of whole people."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._codes import distinct_codes
from privnb._data._people import person_ids
from privnb._data._roles._profile import Profile
from privnb._data._texts import distinct_texts, matching
from privnb._data._values import BLANKS
from privnb._data._variable_labels import head_of, label_of, topic_of
from privnb.study._structure._behaviour import (
    fixedness,
    holders_of,
    is_once_a_person,
    sample_people,
)

_SAMPLED = 400
_LONGEST_ID = 80
_NEARLY_ALL = 0.9
# Ids that need only lower case, or to lose their zeros. Arrow does both at once.
_DIGITS = r"^0*[1-9][0-9]*$"
_PLAIN = r"^(?:[!-~]*[A-Za-z_/:#][!-~]*|[0-9]+-[0-9-]+|[A-Za-z][ -~]*[0-9A-Za-z])$"
_WHOLE = re.compile(r"-?\d{1,18}", re.A)
_FRACTION = re.compile(r"-?\d*\.\d+", re.A)
_TOKEN = re.compile(r"[a-z]{0,8}[-_]?[\da-f-]{16,}")


def as_whole_numbers(cells: pd.Series) -> pd.Series | None:
    """The column as integers, if it holds numbers and none has a fraction."""
    if cells.dtype.kind in "iu":
        return cells
    if cells.dtype.kind != "f":
        return None
    numbers = cells.to_numpy(dtype=float, na_value=np.nan)
    blank = np.isnan(numbers)
    if not (blank | (np.abs(numbers) < 2.0**63) & (numbers == np.rint(numbers))).all():
        return None
    return pd.Series(pd.arrays.IntegerArray(np.where(blank, 0, numbers).astype(np.int64), blank))


def canonical_ids(texts: pa.Array) -> pa.Array:
    """As ``person_ids`` gives them, without a loop over millions of ordinary ids."""
    digits = matching(texts, _DIGITS)
    blank = pc.is_in(texts, pa.array([*BLANKS, "None"], texts.type)).to_numpy(zero_copy_only=False)
    odd = pa.array(~(digits | matching(texts, _PLAIN)) | blank)
    ids = pc.ascii_lower(texts)
    if digits.any():
        ids = pc.if_else(digits, pc.ascii_ltrim(ids, "0"), ids)
    others = person_ids(pd.Series(texts.filter(odd).to_pylist(), dtype=object))
    return pc.replace_with_mask(ids, odd, pa.array(others, texts.type)) if len(others) else ids


class Column:
    """One column of one table, examined on demand."""

    def __init__(self, table: str, name: Hashable, cells: pd.Series) -> None:
        self.table, self.name, self.cells = table, name, cells
        self.place = (table, name)

    @cached_property
    def _whole(self) -> pd.Series | None:
        cells = self.cells
        if (
            isinstance(cells.dtype, pd.CategoricalDtype)
            and cells.dtype.categories.dtype.kind != "O"
        ):
            cells = pd.Series(np.asarray(cells))
        return as_whole_numbers(cells)

    @cached_property
    def _encoded(self) -> tuple[np.ndarray, pa.Array]:
        if self._whole is None and self.cells.dtype.kind in "fmM":  # no ids, but may be counted
            codes, values = pd.factorize(self.cells)
            return codes.astype(np.int32), pa.array(values).cast(pa.large_string())
        if self._whole is None:
            codes, texts = distinct_texts(self.cells)
        else:
            codes, values = pd.factorize(self._whole)
            texts = pa.array(np.asarray(values)).cast(pa.large_string())
        ids = canonical_ids(texts)
        if ids.null_count:
            filled = ids.is_valid().to_numpy(zero_copy_only=False)
            codes = np.append(np.where(filled, np.cumsum(filled) - 1, -1), -1)[codes]
        return codes.astype(np.int32), ids.drop_null()

    @property
    def codes(self) -> np.ndarray:
        """Each row's place in ``ids``, or -1 for a blank."""
        return self._encoded[0]

    @property
    def ids(self) -> pa.Array:
        """The id of each different cell. Two spellings of one id are both here."""
        return self._encoded[1]

    @cached_property
    def filled(self) -> int:
        return int((self.codes >= 0).sum())

    @property
    def is_unique(self) -> bool:
        """Whether it tells the rows apart, but for a few duplicates and blanks."""
        return self.may_hold_ids and len(self.ids) >= _NEARLY_ALL * len(self.cells)

    @cached_property
    def sample(self) -> list[str]:
        """Some of the different ids."""
        count = len(self.ids)
        chosen = np.random.default_rng(0).choice(count, min(count, _SAMPLED), replace=False)
        return list(dict.fromkeys(self.ids.take(chosen).to_pylist()))

    def _mostly(self, pattern: re.Pattern[str]) -> bool:
        return sum(bool(pattern.fullmatch(each)) for each in self.sample) > 0.8 * len(self.sample)

    @cached_property
    def may_hold_ids(self) -> bool:
        """Whether it holds whole numbers or short text."""
        if self._whole is None:
            if self.cells.dtype.kind not in "OSU":
                return False
            some = self.cells.iloc[:: len(self.cells) // 5_000 + 1].dropna().iloc[:100]
            if not all(isinstance(cell, Hashable) for cell in some):
                return False
            if len(some) and np.median([len(str(cell)) for cell in some]) > _LONGEST_ID:
                return False
        return len(self.ids) > 0 and not self._mostly(_FRACTION)

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """The different ids in order, if they are mostly whole numbers."""
        if not self._mostly(_WHOLE):
            return None
        whole = self.ids.filter(pa.array(matching(self.ids, f"^{_WHOLE.pattern}$")))
        return np.sort(whole.cast(pa.int64()).to_numpy())

    @cached_property
    def is_wordy(self) -> bool:
        """Whether its values are words, without digits."""
        return self._mostly(re.compile(r"\D+"))

    @cached_property
    def holds_tokens(self) -> bool:
        """Whether its values are UUIDs or hashes."""
        return self._mostly(_TOKEN)


def shared_codes(columns: Sequence[Column]) -> tuple[list[np.ndarray], pa.Array]:
    """Each column's rows as codes that agree where the ids do, -1 if blank, and each code's id."""
    encoded = pa.concat_arrays([column.ids for column in columns]).dictionary_encode()
    ends = np.cumsum([len(column.ids) for column in columns])
    parts = np.split(encoded.indices.to_numpy(), ends[:-1])
    pairs = zip(parts, columns, strict=True)
    return [
        np.append(part, np.int32(-1))[column.codes] for part, column in pairs
    ], encoded.dictionary


class Observed:
    """What a sample of whole people shows about one column."""

    def __init__(self, column: Column, people: np.ndarray | None) -> None:
        self.column, self.name, cells = column, column.name, column.cells
        whose = np.arange(len(cells)) if people is None else people
        self.rows = sample_people(whose, int(cells.count()))
        self.people = whose[self.rows]
        self.cells = cells.take(self.rows).reset_index(drop=True)
        self.profile = Profile(self.name, self.cells, None if people is None else self.people)
        topic = head_of(topic_of(label_of(cells, self.name)))
        self.called: Hashable = f"{self.name} {topic}" if topic else self.name

    @cached_property
    def holds_containers(self) -> bool:
        if self.cells.dtype == object:
            return not all(issubclass(kind, Hashable) for kind in set(map(type, self.column.cells)))
        kind = getattr(self.cells.dtype, "pyarrow_dtype", None)
        return kind is not None and kind.num_fields > 0

    @cached_property
    def codes(self) -> np.ndarray:
        if self.profile.is_text:
            return Column("", self.name, self.cells).codes
        return np.where(self.cells.isna(), -1, distinct_codes(self.cells))

    @cached_property
    def kappa(self) -> float:
        found = fixedness(self.codes, self.people)
        return float(is_once_a_person(self.codes, self.people)) if found is None else found

    @cached_property
    def has_repeats(self) -> bool:
        """Whether anybody has two filled cells."""
        return fixedness(self.codes, self.people) is not None

    @cached_property
    def holders(self) -> np.ndarray:
        return holders_of(self.codes, self.people)

    @property
    def is_exclusive(self) -> bool:
        """Whether nearly every value is one person's alone."""
        return len(self.holders) > 0 and bool((self.holders == 1).mean() >= 0.9)

    @property
    def floats(self) -> np.ndarray:
        return np.asarray(self.profile.column.to_numpy(dtype=float, na_value=np.nan))

    @property
    def is_whole(self) -> bool:
        return len(self.profile.numbers) > 0 and self.profile.is_whole

"""A table reduced to its keys and their frequencies, which is all that the algorithms read.

A key is a distinct combination of quasi-identifier values, as in sdcMicro. Here it also has the
sensitive values and the person, where those are counted.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb._data._codes import Domain, column_of, encode, group, group_representatives, totals
from privnb._data._column_names import terms, words, words_but_numbers
from privnb._data._people import NOBODY, class_sizes
from privnb._data._secrets import encode_secret
from privnb._threads import by_column

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?", re.A)
_CODES = re.compile("zip(code)?|postal(code)?|postcode|plz|fips|code|icd|dx|diagnosis")
_MEASURES = terms(
    "age ages year years yrs month months week weeks wks day days hours hrs minutes time date "
    "duration distance dist km miles lines length size weight bmi income pay wage cost price "
    "percent pct rate n count total mean"
)
_LINKS = terms("at since from until before after per")
_MOST_DIAGNOSES = 40  # claims number theirs, as dx1 to dx40


class CodedColumn(NamedTuple):
    """One column, as a code for each key or row."""

    codes: np.ndarray
    domain: Domain

    def take(self, positions: np.ndarray) -> "CodedColumn":
        return CodedColumn(self.codes[positions], self.domain)


@dataclass(frozen=True, eq=False)
class KeyCounts:
    """Keys, with the number of ``rows`` that have each and the sum of their sampling ``weights``.

    They are sorted by value, so nothing computed from them depends on the order of the rows.
    Counts of different people or values do not add up, which is why both are part of a key.
    ``person`` and ``household`` are ``NOBODY`` where the id is blank.
    """

    qi: tuple[CodedColumn, ...]
    sensitive: tuple[CodedColumn, ...]
    person: np.ndarray | None
    rows: np.ndarray
    weights: np.ndarray | None = None
    household: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: np.ndarray) -> "KeyCounts":
        return KeyCounts(
            tuple(column.take(positions) for column in self.qi),
            tuple(column.take(positions) for column in self.sensitive),
            None if self.person is None else self.person[positions],
            self.rows[positions],
            None if self.weights is None else self.weights[positions],
            None if self.household is None else self.household[positions],
        )

    def beside_qi(self) -> list[np.ndarray]:
        """The rest of each key, as codes from 0: its sensitive values, person and household."""
        codes = [column.codes for column in self.sensitive]
        return codes + [ids + 1 for ids in (self.person, self.household) if ids is not None]

    def merge_equal(
        self, alike: Iterable[np.ndarray] | None = None
    ) -> tuple["KeyCounts", np.ndarray]:
        """Add up equal keys. Also gives where each key went.

        Codes that are ``alike`` take the place of the quasi-identifiers, of which one is kept.
        """
        qi = alike or (column.codes for column in self.qi)
        into, count = group(chain(qi, self.beside_qi()))
        weights = None if self.weights is None else np.bincount(into, self.weights, count)
        distinct = self.take(group_representatives(into, count))
        return replace(distinct, rows=totals(into, count, self.rows), weights=weights), into

    def classes(self) -> tuple[np.ndarray, int]:
        """Number each key's equivalence class, and count the classes. They are sorted runs."""
        starts = np.any([np.diff(codes, prepend=-1) != 0 for codes, _ in self.qi], axis=0)
        return np.cumsum(starts) - 1, int(starts.sum())

    def one_class(self) -> tuple[np.ndarray, int]:
        """As ``classes``, with the whole table taken as one."""
        return np.zeros(len(self), dtype=np.intp), 1

    def sizes(self, classes: np.ndarray, count: int) -> np.ndarray:
        """Count each class's people, blank ids aside; or its rows, if there are no ids."""
        if self.person is None:
            return totals(classes, count, self.rows)
        return class_sizes(classes, count, self.person)

    def people(self, among: np.ndarray | slice = slice(None)) -> int:
        """How many people have a row in the chosen keys. A row with a blank id counts as one."""
        if self.person is None:
            return int(self.rows[among].sum())
        people = self.person[among]
        blank = people == NOBODY
        return int(np.count_nonzero(np.bincount(people[~blank])) + self.rows[among][blank].sum())

    def mass(self) -> np.ndarray:
        """What each key counts for in means and shares: its weight, or else its rows."""
        return self.rows.astype(float) if self.weights is None else self.weights

    def rows_by_value(self, column: CodedColumn) -> np.ndarray:
        return totals(column.codes, column.domain.size, self.rows)


def reads_as_amount(name: Hashable) -> bool:
    """Whether the name is that of a measure, whatever thing its last word names.

    >>> [reads_as_amount(name) for name in ("years_in_job", "cd4_at_dx", "age_group_code")]
    [True, True, False]
    """
    *before, last = words_but_numbers(name) or [""]
    if last in ("code", "type", "category", "status") and before[-1:] != ["of"]:
        return False
    return not (_MEASURES | _LINKS).isdisjoint(before)


def reads_as_code(name: Hashable) -> bool:
    """Whether numbers under this name are categories, as postal codes and diagnoses are.

    >>> [reads_as_code(name) for name in ("Postal Code", "icd9", "邮编", "zip_population")]
    [True, True, True, False]
    >>> [reads_as_code(name) for name in ("dx2", "dx70_2018", "age_at_diagnosis")]
    [True, False, False]
    """
    if str(name).endswith(("邮编", "编码", "代码")):
        return True
    found, last = words(name), "".join(words_but_numbers(name)[-1:])
    if last == "dx":  # climate records count the days over 70 degrees in dx70
        numbers = [word for word in found[found.index(last) :] if word.isdecimal()]
        if numbers and len(numbers[0]) < 4 and int(numbers[0]) > _MOST_DIAGNOSES:
            return False
    return bool(_CODES.fullmatch(last)) and not reads_as_amount(name)


def _as_dates(codes: np.ndarray, domain: Domain) -> tuple[np.ndarray, Domain]:
    zoned = set()
    for value in domain.values:
        if not (found := isinstance(value, str) and _ISO.fullmatch(value)):
            return codes, domain
        zoned.add(bool(found[1]))
    if len(zoned) != 1:
        return codes, domain
    try:
        order = replace(domain, kind="date").points.argsort(kind="stable")
    except ValueError:  # such as 30 February
        return codes, domain
    recode = np.append(np.argsort(order), len(order)).astype(np.int32)
    return recode[codes], replace(domain, kind="date", values=domain.values.take(order))


def encode_quasi(column: pd.Series) -> tuple[np.ndarray, Domain]:
    """Encode a quasi-identifier by meaning: ISO text is dates, and codes are categories.

    >>> columns = {"born": ["1980-05-17"], "zip": [47677], "age": [45]}
    >>> [encode_quasi(pd.Series(values, name=name))[1].kind for name, values in columns.items()]
    ['date', 'category', 'number']
    """
    codes, domain = encode(column)
    if domain.kind == "number" and reads_as_code(column.name):
        return codes, replace(domain, kind="category")
    return _as_dates(codes, domain) if domain.kind == "category" else (codes, domain)


def count_keys(
    frame: pd.DataFrame,
    qi: Sequence[Hashable],
    sensitive: Sequence[Hashable] = (),
    people: np.ndarray | None = None,
    *,
    weights: np.ndarray | None = None,
    households: np.ndarray | None = None,
) -> tuple[KeyCounts, np.ndarray]:
    """Count the frame's keys, and give the key of each of its rows.

    >>> keys, key_of_row = count_keys(pd.DataFrame({"age": [41, 30, 41]}), ["age"])
    >>> keys.rows.tolist(), key_of_row.tolist()
    ([1, 2], [1, 0, 1])
    """
    coded = by_column(encode_quasi, [column_of(frame, name) for name in qi], len(frame))
    return KeyCounts(
        tuple(CodedColumn(*each) for each in coded),
        tuple(CodedColumn(*encode_secret(column_of(frame, name))) for name in sensitive),
        people,
        np.ones(len(frame), dtype=np.int64),
        weights,
        households,
    ).merge_equal()

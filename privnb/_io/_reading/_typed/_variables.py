"""One variable of a statistics package as a column: its value labels and its missing codes.

Labels become plain text, as in a CSV export. The order of their codes is arbitrary, and t would be
measured along it. A missing code is never a number, and never merges with another.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._values import MISSING_MARK, value_text
from privnb._io._reading._typed._missing_codes import non_answers, sentinels
from privnb._io._reading._typed._times import to_times

_MOST_SCALE_POINTS = 11  # 0 to 10


@dataclass(frozen=True)
class StoredVariable:
    """What the file says of a column. ``missing`` has the ranges that it declares missing."""

    package: str
    storage: str
    display: str
    labels: Mapping[Any, str]
    missing: Sequence[tuple[Any, Any]]

    def is_tag(self, value: Any) -> bool:
        """Whether it is one of Stata's and SAS's ``.a`` to ``.z``, which arrive as letters."""
        return isinstance(value, str) and self.storage != "string"

    def declares_missing(self, value: Any) -> bool:
        return self.is_tag(value) or any(low <= value <= high for low, high in self.missing)

    def spell(self, value: Any) -> str:
        return f".{value}" if self.is_tag(value) else value_text(value)


def decode(cells: pd.Series, variable: StoredVariable) -> tuple[pd.Series, pd.Series | None]:
    """The column and, if its blanks would not tell them apart, the missing code of each row."""
    is_text = variable.storage == "string"
    if is_text:
        cells = cells.mask(cells == "")
    if not (variable.labels or variable.missing) and (is_text or cells.dtype.kind in "if"):
        return cells if is_text else _to_measurement(cells, variable), None
    places, distinct = pd.factorize(cells)
    values = distinct.tolist()
    labels = {
        code: text.strip()
        for code, text in variable.labels.items()
        if pd.notna(code) and text.strip() not in ("", variable.spell(code))
    }
    missing = set(filter(variable.declares_missing, {*values, *labels})) | non_answers(labels)
    answers = {code: text for code, text in labels.items() if code not in missing}
    unlabelled = {*values} - missing - answers.keys()
    guessed = set() if is_text else sentinels(answers, unlabelled)
    if is_text or _holds_answers({*values}, answers.keys() - guessed, missing, variable):
        return _spread(_spell_apart(values, labels, missing, variable), places), None

    codes = [value for value in values if value in missing or value in guessed]
    column = _to_measurement(cells.mask(cells.isin(codes)), variable)
    kinds_of_blank = len(codes) + bool((places < 0).any())
    if kinds_of_blank < 2 and guessed.isdisjoint(codes):
        return column, None
    reasons = dict(zip(codes, _spell_apart(codes, labels, codes, variable), strict=True))
    return column, _spread([reasons.get(value) for value in values], places)


def _holds_answers(
    values: set[Any], labelled: set[Any], missing: set[Any], variable: StoredVariable
) -> bool:
    """Whether the numbers are codes for answers, rather than a measurement."""
    given = values - missing
    if len(labelled) > len(given - labelled) and (labelled & given or not given):
        return True
    # A short scale loses little as text, and its missing codes can then stay in the column.
    is_time = to_times(pd.Series([0.0]), variable.package, variable.display) is not None
    return len(given) <= _MOST_SCALE_POINTS and not is_time and len(values & missing) > 1


def _spell_apart(
    values: list[Any], labels: Mapping[Any, str], missing: Collection[Any], variable: StoredVariable
) -> list[str]:
    """Each value's text. Those that share a label have their code after it."""
    texts = {code: labels.get(code) or variable.spell(code) for code in [*labels, *values]}
    while len(set(texts.values())) < len(texts):
        uses = Counter(texts.values())
        texts = {
            code: f"{text} ({variable.spell(code)})" if uses[text] > 1 else text
            for code, text in texts.items()
        }
    return [texts[value] + (MISSING_MARK if value in missing else "") for value in values]


def _spread(texts: Sequence[str | None], places: np.ndarray) -> pd.Series:
    return pd.Series(texts).reindex(places).reset_index(drop=True)


def _to_measurement(cells: pd.Series, variable: StoredVariable) -> pd.Series:
    numbers = cells.astype(float)
    if (times := to_times(numbers, variable.package, variable.display)) is not None:
        return times
    if variable.storage == "float":
        if numbers.abs().max() >= 2**24:  # ids may have been rounded, which this type tells
            return numbers.astype(np.float32)
        places, distinct = pd.factorize(numbers.to_numpy(np.float32))
        numbers = pd.Series(np.append(distinct.astype(str).astype(float), np.nan)[places])  # 1.1
    if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all():
        return numbers.astype(np.int64)
    return numbers

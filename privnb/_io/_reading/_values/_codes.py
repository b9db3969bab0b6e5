"""Codes that look like numbers. As numbers, different codes would merge and audits look safe."""

import re
from collections.abc import Hashable
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from privnb._data._column_names import Vocabulary, words
from privnb._io._reading._values._cells import Shapes
from privnb._io._reading._values._numbers import in_plain_notation

# Names under which 250.1 is a code, even if no 250.10 is there to merge with.
_CLASSIFICATIONS = Vocabulary("icd* dsm* code codigo version 编码 代码 コード код")
_CODE_NAMES = Vocabulary(
    "id key no ref cd dx diag* proc procedure* operation* surgery cause condition disease "
    "section chapter clause paragraph article item question category class classification ward "
    "room account release build firmware ver wbs sku isco* nace* naics* sic soc occupation "
    "industry dewey 诊断"
)
_MEASUREMENTS = Vocabulary(
    "age weight wt height length width depth size area volume mass dose dosage amount cost* price* "
    "pay paid fee* charge* income salary wage* total sum mean avg average median score* rate ratio "
    "percent pct share prob* level temp temperature time duration delay days hours years count "
    "distance speed pressure glucose cholesterol conc* measure* reading balance kg lb lbs mg cm mm"
)
_DIAGNOSES = Vocabulary("diagnos*")
_SURELY_CODES = Vocabulary("icd* dsm* dx")
_ICD9 = re.compile(r"11?1(\.11?)?")
_OUTLINE = re.compile(r"11?(\.11?)?")
_FLOAT_DIGITS = 15


def written_as_codes(shapes: Shapes) -> bool:
    """Leading zeros, a telephone number, or more digits than a float holds."""
    return shapes.any_holds(r"^\+1{7,}$|^-?1{16,}$") or shapes.has_zero("11", 0)


def are_codes(name: Hashable, shapes: Shapes, decimal: str, numbers: pd.Series) -> bool:
    """Whether a column that reads as these numbers must stay text all the same."""
    if not shapes.any_holds("[^1]"):
        return False
    if _loses_digits(shapes, decimal, numbers):
        return True
    subject = re.split(r" (?:at|since|after|before|to|per) ", " ".join(words(name)))[0] or name
    if subject in _SURELY_CODES and _merges(shapes, numbers):
        return True
    if name in _MEASUREMENTS:
        return False
    if shapes.any_holds("^1+[eE]1+$"):  # programs write 1e+02 or 1.0E2
        like_labels = not shapes.any_holds("[-+.,]") and shapes.any_holds("E|11e")
        if like_labels or _merges(shapes, numbers):
            return True
    if not str(name).isascii():  # `words` keeps none of another script
        subject = name
    classified = subject in _CLASSIFICATIONS
    named = classified or subject in _CODE_NAMES or words(name)[-1:] == ["number"]
    like_icd9 = _like_icd9(shapes)
    listed = classified or (like_icd9 and subject in _DIAGNOSES)
    if listed and not shapes.any_holds(r"[^1.]|\.1{5}") and (numbers % 1 > 0).any():  # as in 250.1
        return True
    return (named or like_icd9 or _like_outline(shapes)) and _merges(shapes, numbers)


def _like_icd9(shapes: Shapes) -> bool:
    """Three digits, of which a leading zero may be lost, and then one digit or two."""
    if not shapes.all_fit(_ICD9) or not shapes.any_holds(r"\.11"):
        return False
    return len(shapes.rows_of("111")) >= 0.75 * len(shapes.rows_of("1"))


def _like_outline(shapes: Shapes) -> bool:
    """Numbered as sections are, where 1.10 comes after 1.9, and there is no 1.05 or 1.50."""
    if not shapes.all_fit(_OUTLINE):
        return False
    parts = np.concatenate(
        [shapes.digits(shapes.rows_of(rf"1{{{n}}}\.11"), n + 1, n + 3) for n in (1, 2)]
    )
    counted = np.unique(parts)
    return len(counted) > 0 and np.array_equal(counted, np.arange(10, 10 + len(counted)))


def _merges(shapes: Shapes, numbers: pd.Series) -> bool:
    return bool(pc.count_distinct(shapes.cells).as_py() > numbers.nunique())


def _loses_digits(shapes: Shapes, decimal: str, numbers: pd.Series) -> bool:
    """Whether numbers that differ, and not only in spelling, became the same float."""
    longest = max(shape.lower().partition("e")[0].count("1") for shape in shapes.distinct.values())
    extreme = shapes.any_holds("[eE][-+]?111")
    if longest <= _FLOAT_DIGITS and not extreme:
        return False
    values = numbers.to_numpy(float)
    if extreme and np.isinf(values[shapes.rows_of(".*1")]).any():
        return True
    ordered = np.sort(values)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeated):
        return False
    rows = np.flatnonzero(numbers.isin(repeated))
    twins = in_plain_notation(shapes, decimal).take(rows).unique()
    distinct = len(np.unique(repeated))
    return len(twins) > distinct and len(set(map(Decimal, twins.to_pylist()))) > distinct

"""The user's own hierarchies: reading ARX's files, and checking that each is a tree."""

import csv
import io
import os
import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import Domain, distinct_counts, group_representatives, text_codes
from privnb._data._values import is_missing, value_text
from privnb._io._saving import PathLike, as_path
from privnb._reporting._notices import count_of
from privnb.errors import InputError
from privnb.table._hierarchy._labels import ANY, ValueFinder
from privnb.table._hierarchy._tree import Tree

_HEADING = re.compile(r"level[ _-]?\d+", re.I)
_ARX_MISSING = "NULL"


def _split(text: str) -> list[list[str]]:
    """By the first separator that gives every line the same number of fields, two or more."""
    for separator in ";\t,|":
        lines = [line for line in csv.reader(io.StringIO(text), delimiter=separator) if line]
        if len({len(line) for line in lines}) == 1 and len(lines[0]) > 1:
            return lines
    return []


def read_hierarchy(path: PathLike) -> pd.DataFrame:
    """Read a hierarchy file as ARX writes it: a line for each value, then its ever wider labels.

    Parameters
    ----------
    path : a file whose separator is a semicolon, a tab, a comma or a bar; a header is optional.

    Returns
    -------
    DataFrame : for ``hierarchies=``, which also takes the path. Everything stays text, so postal
        codes keep their zeros; an empty field is a missing value.

    Examples
    --------
    >>> file = getfixture("tmp_path") / "job.csv"
    >>> _ = file.write_text("cook;kitchen;*\\nnurse;ward;*\\n")
    >>> read_hierarchy(file)
      level0   level1 level2
    0   cook  kitchen      *
    1  nurse     ward      *
    """
    file = as_path(path)
    try:
        lines = _split(file.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or "it is not UTF-8 text"
        raise InputError(
            f"Cannot read the hierarchy {str(file)!r}: {cause}. Give the path of a UTF-8 CSV file."
        ) from None
    if not lines:
        raise InputError(
            f"The lines of {str(file)!r} do not all have the same number of fields, two or more. "
            "Give each value a line, with one label for every level."
        )
    ends_differently = lines[0][-1] != ANY and {line[-1] for line in lines[1:]} == {ANY}
    if ends_differently or all(map(_HEADING.fullmatch, lines[0][1:])):
        del lines[0]
    fields = [[field or None for field in line] for line in lines]
    return pd.DataFrame(fields, dtype=object).add_prefix("level")


def as_hierarchy(given: Any, column: Hashable) -> pd.DataFrame:
    """A frame, a file or a list of rows, as a frame with the raw value first."""
    if isinstance(given, str | os.PathLike):
        given = read_hierarchy(given)
    elif isinstance(given, list | np.ndarray) and all(np.ndim(row) == 1 for row in given):
        given = pd.DataFrame([list(row) for row in given], dtype=object)
    if not isinstance(given, pd.DataFrame) or given.empty:
        raise InputError(
            f"The hierarchy of {column!r} must be a DataFrame or a CSV file, with one row for each "
            "value and one column for each level, the raw value first."
        )
    return given


def _refusal(domain: Domain, fault: str, fix: str) -> InputError:
    return InputError(f"The hierarchy of {domain.name!r} {fault}. {fix}")


def _rows_of_values(domain: Domain, listed: Sequence[Any]) -> np.ndarray:
    finder = ValueFinder(listed)
    found = [finder.find(value) for value in domain.values]
    if domain.has_missing:
        found.append(finder.find(None) or finder.find(_ARX_MISSING))
    if lacking := sum(not places for places in found):
        blank = domain.has_missing and not found[-1]
        raise _refusal(
            domain,
            f"lacks {count_of(lacking, 'value')} that the column holds"
            + (", counting the missing value" if blank else ""),
            "Add a row for each" + (", with an empty first cell for missing." if blank else "."),
        )
    rows = np.array([places[0] for places in found])
    repeats = max(len(listed) - len(set(finder.texts)), sum(len(places) > 1 for places in found))
    if repeats:
        raise _refusal(domain, f"lists {count_of(repeats, 'value')} again", "List each value once.")
    if alike := len(rows) - len(set(rows)):
        raise _refusal(
            domain,
            f"cannot tell {count_of(alike, 'value')} from another, as the column mixes types",
            "Give the column one type, with .astype(str).",
        )
    return rows


def fitted_tree(domain: Domain, given: Any) -> Tree:
    """Check the user's hierarchy against the column, and add a root if it has none."""
    listed, *levels = (column.tolist() for _, column in as_hierarchy(given, domain.name).items())
    rows = _rows_of_values(domain, listed)
    texts = [[None if is_missing(x) else value_text(x) for x in level] for level in levels]
    holes = sum(
        None in above and not is_missing(value)
        for value, *above in zip(listed, *texts, strict=True)
    )
    if holes:
        raise _refusal(
            domain,
            f"has an empty label above {count_of(holes, 'value')}",
            "Fill every level, repeating a label where it does not widen.",
        )
    if not texts or len(set(texts[-1])) > 1:
        texts.append([ANY] * len(listed))

    nodes, labels, leaves = [np.arange(domain.size)], [np.empty(0)], [np.ones(domain.size)]
    below = np.arange(len(listed))
    for level, names in enumerate(np.array(texts, dtype=object), start=1):
        of_row = text_codes(names)[0]
        if torn := int((distinct_counts(below, 0, of_row)[below] > 1).sum()):
            raise _refusal(
                domain,
                f"is not a tree: a label of level {level - 1} has several parents, which affects "
                f"{count_of(torn, 'value')}",
                "Give each label one parent.",
            )
        used, of_code = np.unique(of_row[rows], return_inverse=True)
        nodes.append(of_code)
        labels.append(names[rows[group_representatives(of_code, len(used))]])
        leaves.append(np.bincount(of_row)[used])
        below = of_row
    return Tree(domain, np.array(nodes, dtype=np.int32), labels, leaves)

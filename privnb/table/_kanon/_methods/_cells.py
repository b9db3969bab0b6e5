"""Local suppression: blank single cells until every class has k people.

A blank is read as a value, so a class is as large as it looks to a reader. Finding the fewest
blanks is NP-hard: see Meyerson and Williams (2004), "On the complexity of optimal k-anonymity".
"""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from privnb._data._codes import Domain, group, group_representatives
from privnb._reporting._notices import inflect, list_names, percent
from privnb.errors import InputError
from privnb.table._core._keys import KeyCounts
from privnb.table._hierarchy._tree import extremes
from privnb.table._kanon._method import Method, RecodingProblem
from privnb.table._kanon._methods._cells_rows import sort_people, split_keys
from privnb.table._kanon._methods._cells_skew import failing_keys, mend_skewed
from privnb.table._kanon._recoding import Recoding, as_blanks

MOST_COLUMNS = 100
_MOST_BANDS = 12  # a column of numbers or dates with more values than this can be banded
_MOSTLY = 0.5
_NEARLY_ALL = 0.8
_PERIODS = {"decade": 3652, "year": 365, "quarter": 91, "month": 30, "day": 1}


def _shared_codes(keys: KeyCounts, classes: np.ndarray) -> np.ndarray:
    """By column and key, the code that its whole class has; -1 if they differ, or it is missing."""
    classes, count = group([classes])
    shown = np.empty((len(keys.qi), len(keys)), dtype=np.int32)
    for line, (codes, domain) in zip(shown, keys.qi, strict=True):
        low, high = extremes(classes, count, codes)
        line[:] = np.where((low == high) & (low < len(domain.values)), low, -1)[classes]
    return shown


def _choose_blanks(problem: RecodingProblem) -> np.ndarray:
    from privnb.table._kanon._methods._cells_search import search_classes

    keys = problem.keys
    shown = _shared_codes(keys, search_classes(keys, problem.guarantee))
    if not problem.guarantee.reads_values:
        return shown
    shown = mend_skewed(problem, shown)
    # Classes that turn out to have the same values are one, which may fail where each one passed.
    fewer = _shared_codes(keys, group(shown + 1)[0])
    return shown if failing_keys(problem, fewer).any() else fewer


def _band_width(domain: Domain, codes: np.ndarray, rows: np.ndarray) -> float | str | None:
    """A round width that puts most rows in about five bands, if the column can have one."""
    if domain.kind not in ("number", "date") or len(domain.values) <= _MOST_BANDS:
        return None
    reached = np.cumsum(np.bincount(codes, rows)[: len(domain.values)])
    low, high = domain.points[np.searchsorted(reached, reached[-1] * np.array([0.05, 0.95]))]
    if domain.kind == "date":
        days = (np.datetime64(str(high)[:10]) - np.datetime64(str(low)[:10])).astype(int)
        return next((name for name, span in _PERIODS.items() if 2 * span <= days), "day")
    if not 0 < (rough := float(high) / 5 - float(low) / 5) < np.inf:
        return None
    power = int(np.floor(np.log10(rough)))
    width = max(w for lead in (1, 2, 5) if (w := float(f"{lead}e{power}")) <= rough * 1.001)
    return int(width) if 1 <= width < 1e15 else width


def _ways_to_keep(keys: KeyCounts, shares: dict[Hashable, float]) -> str:
    """Say that columns lose most of their cells, and what to type to keep more."""
    found = {d.name: _band_width(d, codes, keys.rows) for codes, d in keys.qi if d.name in shares}
    widths = {name: width for name, width in found.items() if width is not None}
    least, them = percent(min(shares.values())), inflect(len(shares), "it", "them")
    text = f"Blanking takes {least}{inflect(len(shares), '', ' or more')} of the values of "
    text += f"{list_names(list(shares))}. "
    if widths:
        keep = "" if keys.person is None else ", with the person column in `keep=`"
        text += f"Make bands first: `df = df.priv.generalize(widths={widths!r})`{keep}. "
    if others := [name for name in found if name not in widths]:
        text += f"Merge values of {list_names(others)} first, with `df.priv.generalize`. "
    return text + f"Or put fewer columns in `qi=`, or let `method='mondrian'` coarsen {them}."


def _with_verdict(keys: KeyCounts, recoding: Recoding) -> Recoding:
    """Refuse to empty a column that could have been coarsened, and tell of other heavy losses."""
    rows = np.bincount(recoding.class_of_key, keys.rows)
    heavy, emptied = {}, False
    for (codes, domain), column in zip(keys.qi, recoding.columns, strict=True):
        present = keys.rows[codes < len(domain.values)].sum()
        if (share := float(column.penalties @ rows) / max(present, 1)) > _MOSTLY:
            heavy[domain.name] = share
            emptied |= share >= _NEARLY_ALL and len(domain.values) > _MOST_BANDS
    if not heavy:
        return recoding
    advice = _ways_to_keep(keys, heavy)
    if emptied:
        return replace(recoding, refusal=f"method='cells' would lose too much. {advice}")
    return replace(recoding, notices=(advice,))


def _recode(problem: RecodingProblem) -> Recoding:
    keys = problem.keys
    if len(keys.qi) > MOST_COLUMNS:
        raise InputError(
            f"method='cells' searches at most {MOST_COLUMNS} quasi-identifiers, and there are "
            f"{len(keys.qi):,}. List in qi= only those that others may know, or use "
            "method='mondrian'."
        )
    read = keys if problem.guarantee.reads_values else replace(keys, sensitive=())
    searched, into = sort_people(read)
    shown = _choose_blanks(replace(problem, keys=searched))[:, into]
    classes, count = group(shown + 1)
    by_class = shown[:, group_representatives(classes, count)]
    columns = [as_blanks(*pair, keys.rows, classes) for pair in zip(keys.qi, by_class, strict=True)]
    return _with_verdict(keys, Recoding(classes, columns))


METHOD = Method(
    "cells",
    _recode,
    "local suppression of single cells, with a blank counted as a value",
    no_hierarchies="blanks cells",
    no_dask="chooses among equal rows",
    split_keys=split_keys,
)

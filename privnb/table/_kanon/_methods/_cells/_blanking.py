"""Local suppression: blank single cells until every class has k people.

A blank is read as a value, so a class is as large as it looks to a reader. Finding the fewest
blanks is NP-hard: see Meyerson and Williams (2004), "On the complexity of optimal k-anonymity".
"""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from privnb._data._codes import Domain, group, group_representatives, positions_by_group
from privnb._reporting._notices import list_names, percent
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.table._core._keys import KeyCounts
from privnb.table._hierarchy._tree import extremes
from privnb.table._kanon._method import LocalSteps, Method, RecodingProblem
from privnb.table._kanon._methods._cells._rows import sort_people, split_keys
from privnb.table._kanon._methods._cells._skew import failing_keys, mend_skewed
from privnb.table._kanon._recoding import Recoding, as_blanks

MOST_COLUMNS = 100
_FEW_VALUES = 10
_MOSTLY = 0.5
_NEARLY_ALL = 0.8
_PERIODS = {"day": 1, "month": 30, "quarter": 91, "year": 365}


def _shared_codes(keys: KeyCounts, classes: np.ndarray) -> np.ndarray:
    """By column and key, the code that its whole class has; -1 if they differ, or it is missing."""
    classes, count = group([classes])
    shown = np.empty((len(keys.qi), len(keys)), dtype=np.int32)
    for line, (codes, domain) in zip(shown, keys.qi, strict=True):
        low, high = extremes(classes, count, codes)
        line[:] = np.where((low == high) & (low < len(domain.values)), low, -1)[classes]
    return shown


def _choose_blanks(problem: RecodingProblem) -> np.ndarray:
    from privnb.table._kanon._methods._cells._search import search_classes

    keys = problem.keys
    shown = _shared_codes(keys, search_classes(keys, problem.guarantee))
    if not problem.guarantee.reads_values:
        return shown
    shown = mend_skewed(problem, shown)
    # Classes that turn out to have the same values are one, which may fail where each one passed.
    fewer = _shared_codes(keys, group(shown + 1)[0])
    return shown if failing_keys(problem, fewer).any() else fewer


def _is_detailed(rows_by_value: np.ndarray) -> bool:
    """Whether a column has many values, its long tail aside."""
    return bool(np.sort(rows_by_value)[-_FEW_VALUES:].sum() < 0.85 * rows_by_value.sum())


def _band_width(domain: Domain, rows_by_value: np.ndarray) -> float | str | None:
    """A round width that puts most rows in a few bands, if the column can have one."""
    if domain.kind not in ("number", "date"):
        return None
    reached = np.cumsum(rows_by_value)
    low, high = domain.points[np.searchsorted(reached, reached[-1] * np.array([0.05, 0.95]))]
    if domain.kind == "date":
        days = (np.datetime64(str(high)[:10]) - np.datetime64(str(low)[:10])).astype(int)
        return next((name for name, span in _PERIODS.items() if days <= 8 * span), "decade")
    if not 0 < (least := float(high) / 7 - float(low) / 7) < np.inf:
        return None
    power = int(np.floor(np.log10(least)))
    width = min(w for lead in (1, 2, 5, 10) if (w := float(f"{lead}e{power}")) >= least)
    return int(width) if 1 <= width < 1e15 else width


def _ways_to_keep(widths: dict[Hashable, float | str | None], by_person: bool) -> str:
    """What to type to lose less. ``widths`` has the detailed columns, with None if not bandable."""
    ways = []
    # Without its person column, the banded table would have its rows counted as people.
    keep = ", keep=PERSON" if by_person else ""
    if bands := {name: width for name, width in widths.items() if width is not None}:
        ways.append(f"make bands first, with `df = df.priv.generalize(widths={bands!r}{keep})`")
    if others := [name for name in widths if name not in bands]:
        line = f"df = df.priv.generalize(merge=...{keep})"
        ways.append(f"merge values of {list_names(others)} first, with `{line}`")
    fewer = "list fewer columns in `qi=`, or use `method='mondrian'`."
    if not ways:
        return f"To keep more, {fewer}"
    person = ", where PERSON is the person column's name" if by_person else ""
    return f"To keep more, {', and '.join(ways)}{person}. Or {fewer}"


def _with_verdict(keys: KeyCounts, recoding: Recoding) -> Recoding:
    """Refuse to empty a column that could have been coarsened, and tell of other heavy losses."""
    class_rows = np.bincount(recoding.class_of_key, keys.rows)
    shares, widths = {}, {}
    for raw, column in zip(keys.qi, recoding.columns, strict=True):
        rows = keys.rows_by_value(raw)[: len(raw.domain.values)]
        if (share := float(column.penalties @ class_rows) / max(rows.sum(), 1)) > _MOSTLY:
            shares[raw.domain.name] = share
            if _is_detailed(rows):
                widths[raw.domain.name] = _band_width(raw.domain, rows)
    if not shares:
        return recoding
    ends = dict.fromkeys(percent(end(shares.values())) for end in (min, max))
    loss = f"{' to '.join(ends)} of the values of {list_names(list(shares))}"
    advice = _ways_to_keep(widths, keys.person is not None)
    if any(shares[name] >= _NEARLY_ALL for name in widths):
        return replace(recoding, refusal=f"method='cells' would blank {loss}. {advice}")
    return replace(recoding, notices=(f"Blanked {loss}. {advice}",))


def _shown(problem: RecodingProblem) -> np.ndarray:
    """By column and key, the code that is shown, or -1 for a blank."""
    keys = problem.keys
    if len(keys.qi) > MOST_COLUMNS:
        raise InputError(
            f"method='cells' searches at most {MOST_COLUMNS} quasi-identifiers, and there are "
            f"{len(keys.qi):,}. List in qi= only those that others may know, or use "
            "method='mondrian'."
        )
    read = keys if problem.guarantee.reads_values else replace(keys, sensitive=())
    searched, into = sort_people(read)
    return _choose_blanks(replace(problem, keys=searched))[:, into]


def _as_recoding(keys: KeyCounts, classes: np.ndarray, shown: np.ndarray) -> Recoding:
    by_class = shown[:, group_representatives(classes, classes.max() + 1)]
    columns = [as_blanks(*pair, keys.rows, classes) for pair in zip(keys.qi, by_class, strict=True)]
    return _with_verdict(keys, Recoding(classes, columns))


def _recode(problem: RecodingProblem) -> Recoding:
    shown = _shown(problem)
    return _as_recoding(problem.keys, group(shown + 1)[0], shown)


def _divide(problem: RecodingProblem, parts: np.ndarray) -> np.ndarray:
    classes = np.empty_like(parts)
    with Progress("Choosing cells to blank", total=len(parts)) as progress:
        for part in positions_by_group(parts):
            classes[part] = group(_shown(replace(problem, keys=problem.keys.take(part))) + 1)[0]
            progress.advance(len(part))
    return classes


def _label(problem: RecodingProblem, classes: np.ndarray) -> Recoding:
    return _as_recoding(problem.keys, classes, _shared_codes(problem.keys, classes))


METHOD = Method(
    "cells",
    _recode,
    "local suppression of single cells, with a blank counted as a value",
    no_hierarchies="blanks cells",
    no_dask="chooses among equal rows",
    local=LocalSteps(_divide, _label),
    split_keys=split_keys,
)

"""Generalisation (global recoding): replace each value by a wider label that is still true."""

from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_count, check_option, check_positive, check_seed
from privnb._data._codes import Domain, column_of, encode
from privnb._data._roles._profile import RARE
from privnb._data._values import value_text
from privnb._reporting._notices import list_names, warn
from privnb.errors import InputError
from privnb.table._core._keys import encode_quasi
from privnb.table._core._roles import check_table
from privnb.table._hierarchy._automatic import column_tree
from privnb.table._hierarchy._given import fitted_tree
from privnb.table._hierarchy._labels import lone_label, lone_labels, prefix_label, range_label
from privnb.table._masking._releasing import Microdata, as_labels, by_column, unpack_categories

_MONTHS = {"day": 0, "month": 1, "quarter": 3, "year": 12, "decade": 120}
_EXACT_IN_A_FLOAT = 2**52

_Labels = list[str | None]


def generalize(
    df: Any,
    levels: Mapping[Hashable, int] | None = None,
    *,
    widths: Mapping[Hashable, float | str] | None = None,
    prefixes: Mapping[Hashable, int] | None = None,
    hierarchies: Mapping[Hashable, Any] | None = None,
    keep: Any = None,
    person: Hashable | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Coarsen whole columns by as much as you say, and shuffle the rows.

    This promises nothing by itself: audit the result, or let `kanon` find how much is needed.
    Other columns pass through, but for identifiers and those whose rare values single people out.
    Missing stays missing, unless a hierarchy says otherwise. See Sweeney (2002), "Achieving
    k-anonymity privacy protection using generalization and suppression".

    Parameters
    ----------
    df : a DataFrame, or a `Release`.
    levels : by column, a level of its hierarchy; 0 is the raw value. Without one of your own in
        ``hierarchies``, it is ``privnb.table.hierarchy(df[column])``.
    widths : by column, the width of aligned intervals; for dates ``"day"``, ``"month"``,
        ``"quarter"``, ``"year"`` or ``"decade"``. Intervals of fractions share their ends.
    prefixes : by column, how many leading characters to keep.
    hierarchies : by column, a DataFrame or a file, as in `kanon`.
    keep : columns to release as they are, even if they name people or single them out.
    person : the column or index level that says whose row it is, as in `kanon`.
    seed : repeats the shuffle. Whoever knows it can undo the shuffle.

    Returns
    -------
    DataFrame : the shuffled rows, with labels in the generalised columns.

    Examples
    --------
    >>> person = pd.DataFrame({"age": [34], "zip": ["02139"]})
    >>> person.priv.generalize(widths={"age": 10}, prefixes={"zip": 3})
            age    zip
    0  [30, 39]  021**
    """
    source, df = df, check_table(df)
    rng = check_seed(seed)
    levels = by_column(levels, "levels", "{'age': 2}")
    hierarchies = by_column(hierarchies, "hierarchies", "{'age': table}")
    if unused := [name for name in hierarchies if name not in levels]:
        raise InputError(
            f"hierarchies has {list_names(unused)}, but levels does not. Give its level."
        )
    table = Microdata(source, keep, person)
    recodings: list[tuple[str, Mapping[Any, Any], Callable[..., _Labels]]] = [
        ("levels", levels, partial(_label_by_level, hierarchies, table.people)),
        ("widths", by_column(widths, "widths", "{'age': 10}"), _label_by_interval),
        ("prefixes", by_column(prefixes, "prefixes", "{'zip': 3}"), _label_by_prefix),
    ]
    masked, hardly_masked = {}, []
    for argument, settings, label in recodings:
        for given, setting in settings.items():
            name = check_column(df, given, argument)
            if name in masked:
                raise InputError(
                    f"{name!r} is in more than one of levels, widths and prefixes. Choose one."
                )
            column = column_of(df, name)
            if argument == "widths":
                codes, domain = encode(unpack_categories(column))
            else:
                codes, domain = encode_quasi(column)
            labels = [*label(domain, codes, setting), None]
            masked[name] = as_labels(labels, codes)
            values = len(domain.values)
            if values > 1 and 2 * len(set(labels[:values])) > values:
                hardly_masked.append(name)
    if not masked:
        raise InputError(
            "Say what to generalise, as in widths={'age': 10}, prefixes={'zip': 3} or "
            "levels={'job': 1}. To have it chosen for you, use kanon(k)."
        )
    # A prefix that tells most phone numbers from the others still names their owners.
    names, notices = table.screen_columns(masked.keys() - table.find_identifiers(hardly_masked))
    release = table.release(rng.permutation(len(df)), masked, names)
    warn(*notices)
    return release


def _label_by_level(
    hierarchies: Mapping[Any, Any],
    people: np.ndarray | None,
    domain: Domain,
    codes: np.ndarray,
    level: Any,
) -> _Labels:
    level = check_count(level, "level", least=0)
    if domain.name in hierarchies:
        tree = fitted_tree(domain, hierarchies[domain.name])
    else:
        tree = column_tree(codes, domain, RARE, people)
    if level > tree.height:
        raise InputError(
            f"The hierarchy of {domain.name!r} has no level {level}. Use 0 to {tree.height}."
        )
    if level == 0:
        return lone_labels(domain, np.arange(domain.size))
    return list(tree.labels[level][tree.nodes[level]])


def _label_by_prefix(domain: Domain, _: np.ndarray, keep: Any) -> _Labels:
    keep = check_count(keep, "prefix", least=0)
    return [
        prefix_label(text, keep) if len(text) > keep else lone_label(text)
        for text in map(value_text, domain.values)
    ]


def _label_by_interval(domain: Domain, _: np.ndarray, width: Any) -> _Labels:
    if not len(domain.values):
        return []
    if domain.kind == "date":
        period = check_option(width, f"widths[{domain.name!r}]", _MONTHS)
        return _label_by_period(domain, _MONTHS[period])
    if domain.kind != "number":
        raise InputError(
            f"widths needs numbers or dates, which {domain.name!r} does not hold. Convert it with "
            "pd.to_numeric or pd.to_datetime, or use prefixes= or levels=."
        )
    step = Fraction(repr(check_positive(width, "width")))  # as typed, so that 0.3 is 3 * 0.1
    numbers = domain.values.to_numpy(dtype=float)
    finite = np.isfinite(numbers)
    if step.denominator == 1 and finite.all() and not (numbers % 1).any():
        starts = [int(value) // int(step) * int(step) for value in domain.values]
        names = {start: range_label(start, start + int(step) - 1) for start in set(starts)}
        return [names[start] for start in starts]

    if np.abs(numbers[finite]).max(initial=0) >= _EXACT_IN_A_FLOAT * float(step):
        raise InputError(f"The width for {domain.name!r} is too fine for its numbers. Widen it.")
    # Float division can be out by one, so the edges as they will be written decide.
    near = np.unique(np.floor(numbers[finite] / float(step)).astype(np.int64)[:, None] + [-1, 0, 1])
    lows, highs = ([float(steps * step) for steps in ends.tolist()] for ends in (near, near + 1))
    labels = list(map(range_label, lows, highs))
    places = np.searchsorted(lows, numbers, side="right") - 1
    return [
        labels[place] if is_finite else value_text(number)
        for place, is_finite, number in zip(places.tolist(), finite.tolist(), numbers, strict=True)
    ]


def _label_by_period(domain: Domain, months: int) -> _Labels:
    """Label calendar periods, on the clock of the column's time zone; days if ``months`` is 0."""
    try:
        moments = pd.DatetimeIndex(domain.values)
        clock = moments.tz_localize(None).to_numpy()
        if months:
            since_1970 = clock.astype("M8[M]").astype(np.int64)
            starts, places = np.unique(since_1970 // months * months, return_inverse=True)
            edges = np.array([starts, starts + months]).astype("M8[M]")
        else:
            starts, places = np.unique(clock.astype("M8[D]"), return_inverse=True)
            edges = np.array([starts, starts + np.timedelta64(1, "D")])
        first, beyond = (
            pd.DatetimeIndex(edge.astype("M8[s]"))
            .tz_localize(moments.tz, np.ones(len(edge), dtype=bool), "shift_forward")
            .as_unit(moments.unit)
            for edge in edges
        )
        whole_days = moments.tz is None and (clock == clock.astype("M8[D]")).all()
        last = beyond - np.timedelta64(1, "D" if whole_days else moments.unit)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"The dates of {domain.name!r} mix time zones or lie at the end of pandas' calendar. "
            "Convert them with pd.to_datetime(..., utc=True, errors='coerce')."
        ) from None
    labels = [range_label(*ends) for ends in zip(first, last, strict=True)]
    return [labels[place] for place in places]

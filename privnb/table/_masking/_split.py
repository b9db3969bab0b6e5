"""Splitting (Anatomy): exact quasi-identifiers in one table, sensitive values in another."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_count, check_seed
from privnb._data._codes import column_of, group, group_representatives
from privnb._data._people import NOBODY
from privnb._data._scan import identifiers_in
from privnb._data._secrets import encode_secret
from privnb._data._values import canonical_text
from privnb._reporting._notices import count_of, warn
from privnb.errors import CheckFailed, Infeasible, InputError
from privnb.table._core._roles import check_named, check_table
from privnb.table._masking._releasing import Microdata

_GROUP, _COUNT = "group", "count"


def split(
    df: Any,
    sensitive: Hashable,
    l: int,
    *,
    keep: Any = None,
    person: Hashable | None = None,
    seed: int | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Publish two tables, linked only by groups that each hold ``l`` or more different values.

    Whoever finds a person's row can guess their value with chance at most ``1 / l``, which is
    checked before the tables are returned. Who is in the table is not hidden, and an attacker who
    knows how other columns go with the value, as a cost does with a diagnosis, does better.
    Identifiers and rare text are left out. See Xiao and Tao (2006), "Anatomy: simple and effective
    privacy preservation".

    Parameters
    ----------
    df : a DataFrame, or a `Release`.
    sensitive : the one column to cut loose. A blank is no value, and spellings that differ only
        in case or outer spaces are one.
    l : the fewest different values in a group.
    keep : columns to release even if they look like identifiers.
    person : as in `kanon`. It is dropped, and nobody may have two rows: the value that their groups
        have in common would be theirs.
    seed : repeats the grouping. It helps to undo it, so do not publish it.

    Returns
    -------
    tuple of two DataFrames : every row's other columns, exact, and its ``"group"``; then
        ``"group"``, the sensitive value and its ``"count"``.

    Raises
    ------
    Infeasible
        If one value fills more than ``1 / l`` of the filled cells. The message gives the largest l.

    Examples
    --------
    >>> ward = pd.DataFrame({"age": [23, 27, 35, 59], "illness": ["flu", "flu", "gout", "HIV"]})
    >>> rows, values = ward.priv.split("illness", 2)
    >>> list(rows.columns), list(values.columns), values["group"].tolist()
    (['age', 'group'], ['group', 'illness', 'count'], [1, 1, 2, 2])
    """
    source, df = df, check_table(df)
    if isinstance(sensitive, list) and len(sensitive) == 1:
        (sensitive,) = sensitive
    sensitive, l = check_column(df, sensitive, "sensitive"), check_count(l, "l")
    rng = check_seed(seed)
    named = check_named(df, None, [sensitive], person, keep)
    if sensitive in named.keep and not identifiers_in(column_of(df, sensitive)):
        raise InputError(
            f"{sensitive!r} cannot be in both sensitive and keep. Take it out of keep."
        )
    if _GROUP in list(df.columns) or sensitive == _COUNT:
        taken = _COUNT if sensitive == _COUNT else _GROUP
        raise InputError(f"split adds a column named {taken!r}. Rename yours first.")
    table = Microdata(source, named.keep, named.person)
    _refuse_several_rows(table)
    names, notices = table.screen_columns([sensitive], exact=True)
    others = [name for name in names if name not in named.sensitive]
    if not others:
        raise InputError("No column is left for the first table. Name those to release in keep=.")

    secret = column_of(df, sensitive)
    codes, domain = encode_secret(secret)
    blank = len(domain.values)
    groups = _deal_into_groups(codes, blank, _count_groups(codes[codes < blank], sensitive, l), rng)

    order = rng.permutation(len(df))
    rows = table.release(order, {}, others)
    rows[_GROUP] = groups[order]
    # In order of value, and each value spelt once, or a row could be told from its neighbours.
    pairs, count = group([groups, codes])
    shown = group_representatives(pairs, count)
    spelt = {sensitive: secret.mask(codes == blank)} if domain.values.dtype == object else {}
    values = table.release(
        group_representatives(codes, domain.size)[codes[shown]], spelt, [sensitive]
    )
    values.insert(0, _GROUP, groups[shown])
    values[_COUNT] = np.bincount(pairs)
    _check_diversity(rows[_GROUP], values, l)
    warn(*notices)
    return rows, values


def _refuse_several_rows(table: Microdata) -> None:
    people = table.people
    if people is None or np.bincount(people[people != NOBODY]).max(initial=0) < 2:
        return
    frame = "df" if table.person in list(table.df.columns) else "df.reset_index()"
    raise InputError(
        f"By {table.person!r}, some people have several rows, and the value common to their groups "
        f"would be theirs. Keep one row each, with {frame}.drop_duplicates({table.person!r}), or "
        "use kanon. If each row is a different person, pass person=False."
    )


def _count_groups(filled: np.ndarray, sensitive: Hashable, l: int) -> int:
    if not len(filled):
        raise InputError(f"{sensitive!r} is blank in every row. Name another column.")
    commonest = int(np.bincount(filled).max())
    if commonest * l > len(filled):
        raise Infeasible(
            f"l={l} allows one value of {sensitive!r} at most {count_of(len(filled) // l, 'row')}, "
            f"but the commonest has {commonest:,}. Use l={len(filled) // commonest}."
        )
    return len(filled) // l


def _deal_into_groups(
    codes: np.ndarray, values: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Line the rows up by value and deal them out, as cards are, to ``count`` groups.

    No value has more than ``count`` rows, so none comes round to the same group twice. The rows
    of a value are in random order, so a group says nothing of which of its rows has which value.
    Blanks, whose code is ``values``, are dealt last.
    """
    shuffled = rng.permutation(len(codes))
    places = np.append(rng.permutation(values), values)
    line = shuffled[np.argsort(places[codes[shuffled]], kind="stable")]
    groups = np.empty(len(codes), dtype=np.int64)
    groups[line] = (rng.permutation(count) + 1)[np.arange(len(codes)) % count]
    return groups


def _check_diversity(groups: pd.Series, values: pd.DataFrame, l: int) -> None:
    """Check l-diversity by plain pandas, on the tables being returned."""
    values = values.set_axis([_GROUP, "value", _COUNT], axis=1)
    sizes = values.groupby(_GROUP)[_COUNT].sum()
    codes, spellings = pd.factorize(values["value"])
    meanings = pd.factorize(np.array([*map(canonical_text, spellings), None], dtype=object))[0]
    filled = values.assign(value=meanings[codes]).query("value >= 0")
    by_group = filled.groupby([_GROUP, "value"], sort=False)[_COUNT].sum().groupby(level=0)
    diverse = (by_group.max() * l <= by_group.sum()).sum() == len(sizes)
    if not (diverse and sizes.equals(groups.value_counts().sort_index())):
        raise CheckFailed(
            f"The tables were withheld, because their check found a group that breaks l={l}. This "
            "is a fault in privnb: please report it."
        )

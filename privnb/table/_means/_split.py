"""Splitting (Anatomy): exact quasi-identifiers in one table, sensitive values in another."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_count, check_frame, check_seed
from privnb._data._codes import column_of, encode, examples
from privnb._data._people import owner_codes
from privnb._data._roles import identifiers_among, repeating
from privnb._notices import counted, listed, warn
from privnb.errors import CheckFailed, Infeasible, InputError
from privnb.table._columns import Named, check_named
from privnb.table._means._releasing import released

_GROUP, _COUNT = "group", "count"


def split(
    df: pd.DataFrame,
    sensitive: Hashable,
    l: int,
    *,
    keep: Any = None,
    person: Hashable | None = None,
    seed: int | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Publish two tables, linked only by groups that each hold ``l`` or more different values.

    The first has every row's other columns, exact, and its ``"group"``. The second has
    ``"group"``, the sensitive value and its ``"count"``. Whoever finds a person's row can guess
    their value with chance at most ``1 / l``, which is checked before the tables are returned.
    Who is in the table is not hidden, and an attacker who knows how other columns go with the
    value, as a cost does with a diagnosis, does better. Identifiers are dropped. See Xiao and Tao
    (2006), "Anatomy: simple and effective privacy preservation".

    Parameters
    ----------
    sensitive : the one column to cut loose. Missing counts as a value.
    l : the fewest different values in a group.
    keep : columns to release even if they look like identifiers.
    person : the column that says whose row it is. It is dropped, and nobody may have two rows:
        the value that their groups have in common would be theirs.
    seed : repeats the grouping. It helps to undo it, so do not publish it.

    Raises
    ------
    Infeasible
        If one value fills more than ``1 / l`` of the rows. The message gives the largest l.

    Examples
    --------
    >>> ward = pd.DataFrame({"age": [23, 27, 35, 59], "illness": ["flu", "flu", "gout", "HIV"]})
    >>> rows, values = ward.priv.split("illness", 2)
    >>> list(rows.columns), list(values.columns), values["group"].tolist()
    (['age', 'group'], ['group', 'illness', 'count'], [1, 1, 2, 2])
    """
    check_frame(df)
    if isinstance(sensitive, list) and len(sensitive) == 1:
        (sensitive,) = sensitive
    sensitive, l = check_column(df, sensitive, "sensitive"), check_count(l, "l")
    rng = check_seed(seed)
    named = check_named(df, None, [sensitive], person, keep)
    if sensitive in named.keep:
        raise InputError(
            f"{sensitive!r} cannot be in both sensitive and keep. Take it out of keep."
        )
    if _GROUP in list(df.columns) or sensitive == _COUNT:
        taken = _COUNT if sensitive == _COUNT else _GROUP
        raise InputError(f"split adds a column named {taken!r}. Rename yours first.")
    others, notices = _other_columns(df, named)

    codes, domain = encode(column_of(df, sensitive))
    commonest = int(np.bincount(codes).max())
    if commonest * l > len(df):
        raise Infeasible(
            f"l={l} allows one value of {sensitive!r} at most {counted(len(df) // l, 'row')}, but "
            f"the commonest has {commonest:,}. Use l={len(df) // commonest}."
        )
    groups = _groups(codes, domain.size, len(df) // l, rng)

    order = rng.permutation(len(df))
    rows = released(df, order, names=others)
    rows[_GROUP] = groups[order]
    # In order of value, and each value spelt once, or a row could be told from its neighbours.
    by_group = np.lexsort((codes, groups))
    values = released(df, examples(codes, domain.size)[codes[by_group]], names=[sensitive])
    values.insert(0, _GROUP, groups[by_group])
    values[_COUNT] = 1
    _check(rows[_GROUP], values, l)
    warn(*notices)
    return rows, values


def _other_columns(df: pd.DataFrame, named: Named) -> tuple[list[Hashable], list[str]]:
    if named.person is not None and np.bincount(owner_codes(column_of(df, named.person))).max() > 1:
        raise InputError(
            "Some people have several rows, and the value common to their groups would be "
            f"theirs. Keep one row each, with df.drop_duplicates({named.person!r}), or use kanon."
        )
    person = [] if named.person is None else [named.person]
    unnamed = [name for name in named.every if name not in {*named.sensitive, *named.keep, *person}]
    guessed = identifiers_among(df, unnamed)
    others = [*named.keep, *(name for name in unnamed if name not in guessed)]
    if not others:
        raise InputError("No column is left for the first table. Name those to release in keep=.")
    notices = []
    if guessed:
        notices.append(f"Dropped {listed(guessed)} as identifiers; `keep=` retains a column.")
    if not person and (repeats := repeating(df, guessed | identifiers_among(df, named.keep))):
        notices.append(
            f"Values of {listed(repeats)} repeat. The promise fails for a person with several "
            f"rows: pass `person={repeats[0]!r}` to have that checked."
        )
    return others, notices


def _groups(codes: np.ndarray, values: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Line the rows up by value and deal them out, as cards are, to ``count`` groups.

    No value has more than ``count`` rows, so none comes round to the same group twice. The rows
    of a value are in random order, so a group says nothing of which of its rows has which value.
    """
    shuffled = rng.permutation(len(codes))
    line = shuffled[np.argsort(rng.permutation(values)[codes[shuffled]], kind="stable")]
    groups = np.empty(len(codes), dtype=np.int64)
    groups[line] = (rng.permutation(count) + 1)[np.arange(len(codes)) % count]
    return groups


def _check(groups: pd.Series, values: pd.DataFrame, l: int) -> None:
    """By plain pandas, on the tables being returned."""
    values = values.set_axis([_GROUP, "value", _COUNT], axis=1)
    counts = values.groupby([_GROUP, "value"], dropna=False, observed=True, sort=False)[
        _COUNT
    ].sum()
    by_group = counts.groupby(level=0)
    sizes = by_group.sum()
    if not (
        sizes.equals(groups.value_counts().sort_index()) and (by_group.max() * l <= sizes).all()
    ):
        raise CheckFailed(
            f"The tables were withheld, because their check found a group that breaks l={l}. This "
            "is a fault in privnb: please report it."
        )

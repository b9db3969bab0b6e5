"""Data swapping: exchange values between rows, so that no row need be anyone's."""

from collections.abc import Hashable
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns, check_seed, check_share
from privnb._data._codes import classes_of, column_of, encode
from privnb._reporting._notices import count_of, list_names, warn
from privnb.errors import InputError
from privnb.table._core._roles import check_table
from privnb.table._masking._columns import unpack_categories
from privnb.table._masking._releasing import Microdata, note_masked


def swap(
    df: Any,
    columns: Any,
    *,
    within: Any = None,
    ranks: float | None = None,
    keep: Any = None,
    person: Hashable | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Deal the values of ``columns`` out among the rows again, and shuffle the rows.

    Each column keeps exactly its values, and loses its link to the columns that stay. There is no
    formal guarantee: a rare value still shows that its owner is in the table, and a row may draw
    its own. Other columns are screened as in `generalize`. See Dalenius and Reiss (1982),
    "Data-swapping: a technique for disclosure control", and Moore (1996), "Controlled data-swapping
    techniques for masking public use microdata sets".

    Parameters
    ----------
    df : a DataFrame, or a `Release`.
    columns : the columns to move. They move together, so links among them are kept.
    within : swap only among rows that agree in these columns, which keeps the links to them.
    ranks : a share, such as 0.05. Each column, of numbers or dates, is then swapped by itself,
        with a partner at most that share of the ranks away, which roughly keeps correlations.
        Missing values stay where they are.
    keep, person : as in `generalize`.
    seed : repeats the swap. Whoever knows it can undo the swap, and a warning says so.

    Returns
    -------
    DataFrame : the shuffled rows, with the values swapped.

    Examples
    --------
    >>> staff = pd.DataFrame({"job": ["cook", "cook", "vet", "vet"], "pay": [20, 22, 50, 58]})
    >>> staff["age"] = [25, 61, 33, 48]
    >>> staff.priv.swap("pay", within="job").groupby("job")["pay"].sum().to_dict()
    {'cook': 42, 'vet': 108}
    """
    source, df = df, check_table(df)
    columns, within = check_columns(df, columns, "columns"), check_columns(df, within, "within")
    if not columns:
        raise InputError("columns is empty. Name the columns to swap.")
    if both := [name for name in columns if name in within]:
        raise InputError(f"{list_names(both)} cannot be in both columns and within. Choose one.")
    rng = check_seed(seed)
    table = Microdata(source, keep, person)
    groups = classes_of(df, within)[0] if within else np.zeros(len(df), dtype=np.intp)

    if ranks is None:
        rows = np.empty(len(df), dtype=np.intp)
        rows[np.argsort(groups, kind="stable")] = _argsort_with_random_ties(groups, rng)
        donors = dict.fromkeys(columns, rows)
        stuck = np.bincount(groups)[groups] == 1
    else:
        share = Fraction(repr(check_share(ranks, "ranks", zero=False)))
        donors, stuck = {}, np.zeros(len(df), dtype=bool)
        for name in columns:
            donors[name], alone = _rank_swap(column_of(df, name), groups, share, rng)
            stuck |= alone

    names, notices = table.screen_columns(columns)
    if moved := table.find_identifiers(columns):  # a name that moved still says who is in the table
        notices.append(f"Swapped, but still likely to name people: {list_names(moved)}.")
    if ranks is None and {*columns, *within}.issuperset(names):
        notices.append("No other column stayed behind, so this only reordered the rows.")
    if stuck.any():
        notices.append(
            f"{count_of(int(stuck.sum()), 'row')} had nobody to swap with and kept their values. "
            "Use larger groups" + ("." if ranks is None else ", or raise ranks.")
        )
    if seed is not None:
        notices.append(
            "Whoever knows the seed can undo this swap. Leave it out for a real release."
        )
    swapped = {name: column_of(df, name).iloc[rows] for name, rows in donors.items()}
    release = table.release(rng.permutation(len(df)), swapped, names)
    warn(*notices)
    return note_masked(release, "swap", df, swapped, seeded=seed is not None)


def _argsort_with_random_ties(keys: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shuffled = rng.permutation(len(keys))
    return shuffled[np.argsort(keys[shuffled], kind="stable")]


def _rank_swap(
    column: pd.Series, groups: np.ndarray, share: Fraction, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Find each row's donor, and whether no other row was within its reach.

    The ranks of a group are cut into blocks, from a random start, and paired off inside each.
    """
    codes, domain = encode(column)
    if domain.kind == "category":
        codes, domain = encode(unpack_categories(column))
    if domain.kind == "category":
        raise InputError(
            f"ranks needs values in an order, which {column.name!r} lacks. Leave it out."
        )
    rows = _argsort_with_random_ties(groups * domain.size + codes, rng)
    rows = rows[codes[rows] < len(domain.values)]
    owner = groups[rows]
    sizes, size_of_group = np.unique(np.bincount(owner), return_inverse=True)
    reach = np.array([min(int(share * size), size - 1) for size in sizes.tolist()], dtype=int)
    # Blocks of an even length leave nobody over.
    length = np.maximum((reach + 1) // 2 * 2, 1)[size_of_group]
    rank = np.arange(len(rows)) - np.searchsorted(owner, owner)
    block = (rank + (2 * rng.integers(np.maximum(length // 2, 1)))[owner]) // length[owner]
    blocks = np.cumsum((np.diff(block, prepend=-1) != 0) | (rank == 0))

    mixed = rows[_argsort_with_random_ties(blocks, rng)]
    place = np.arange(len(rows)) - np.searchsorted(blocks, blocks)
    second = np.flatnonzero(place % 2)
    donors, alone = np.arange(len(codes)), np.zeros(len(codes), dtype=bool)
    donors[mixed[second]], donors[mixed[second - 1]] = mixed[second - 1], mixed[second]
    alone[rows] = length[owner] == 1
    return donors, alone

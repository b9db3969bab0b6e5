"""Post-randomisation (PRAM): change categories at random, keeping their shares."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns, check_seed, check_share
from privnb._data._codes import column_of, distinct_counts, encode, group, group_representatives
from privnb._data._column_names import household_columns
from privnb._data._people import NOBODY, person_codes, with_blanks_apart
from privnb._data._sums import dot
from privnb._data._values import MISSING_MARK
from privnb._reporting._notices import list_names, percent, warn
from privnb.errors import InputError
from privnb.table._core._roles import check_table
from privnb.table._masking._releasing import Microdata, note_masked

_FEWEST_HOUSEHOLDS = 20  # fewer may be kinds of household
_NEARLY = 0.75
_FIXED = 0.95  # the share of households whose members agree, since surveys have slips


def pram(
    df: Any,
    columns: Any,
    change: float = 0.2,
    *,
    keep: Any = None,
    person: Hashable | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Change some categories at random, so that any one may be false while their shares hold.

    This is invariant PRAM: some values move to another category, and each is then drawn again from
    the categories that it may have come from. So each category keeps its expected count, and a rare
    one changes more often than a common one. Links to other columns weaken. There is no formal
    guarantee: most values stay true. For one, use `perturb`. Other columns are screened as in
    `generalize`. See Gouweleeuw and others (1998), "Post randomisation for statistical disclosure
    control: theory and implementation".

    Parameters
    ----------
    df : a DataFrame, or a `Release`.
    columns : the columns to change, each by itself. Types and missing values stay.
    change : the share of a column's cells that end up different, on average. Where one category
        has most of the rows, fewer do, or nothing would be left of the others.
    keep, person : as in `generalize`. A value that a person's rows repeat is drawn once, as is
        one that a household shares, or the commonest answer would give it back.
    seed : repeats the draws. Whoever knows it can undo them, and a warning says so.

    Returns
    -------
    DataFrame : the shuffled rows, with some values changed.

    Examples
    --------
    >>> staff = pd.DataFrame({"job": ["cook"] * 7_000 + ["vet"] * 3_000})
    >>> share = (staff.priv.pram("job")["job"] == "vet").mean()
    >>> bool(0.27 < share < 0.33)
    True
    """
    source, df = df, check_table(df)
    columns = check_columns(df, columns, "columns")
    if not columns:
        raise InputError("columns is empty. Name the columns to change.")
    change, rng = check_share(change, "change", zero=False), check_seed(seed)
    table = Microdata(source, keep, person)
    # Most of a column of names would stay true.
    names, notices = table.screen_columns({*columns} - {*table.find_identifiers(columns)})
    people = np.arange(len(df)) if table.people is None else with_blanks_apart(table.people)
    households = [person_codes(column_of(df, name)) for name in household_columns(table.df)]

    changed, unchanged, lopsided = {}, [], []
    for name in (name for name in columns if name in names):
        column = column_of(df, name)
        codes, domain = encode(column)
        answers = np.array([*map(_is_answer, domain.values), False])
        rows = np.flatnonzero(answers[codes])
        drawn = codes.copy()
        if answers.sum() > 1:
            shared = (each[rows] for each in households if _is_fixed(codes[rows], each[rows]))
            owners = with_blanks_apart(next(shared, people[rows]))
            categories = (np.cumsum(answers) - 1)[codes[rows]]
            first, share = chance_of_first_move(np.bincount(categories), change)
            drawn[rows] = np.flatnonzero(answers)[draw_invariant(categories, owners, first, rng)]
            if share < _NEARLY * change:
                lopsided.append(f"{percent(share)} of {list_names([name])}")
        if (drawn == codes).all():
            unchanged.append(name)
        # Every cell is taken afresh, or 1 beside 1.0 would tell which were changed.
        changed[name] = column.iloc[group_representatives(codes, domain.size)[drawn]]

    if lopsided:
        notices.append(
            f"To keep the categories' shares, only about {', '.join(lopsided)} can change."
        )
    if unchanged:
        notices.append(
            f"No cell of {list_names(unchanged)} changed, as too few rows differ from the rest."
        )
    if seed is not None:
        notices.append(
            "Whoever knows the seed can tell which cells changed. Leave it out for a real release."
        )
    release = table.release(rng.permutation(len(df)), changed, names)
    warn(*notices)
    return note_masked(release, "pram", df, changed, seeded=seed is not None)


def _is_answer(value: Any) -> bool:
    return not isinstance(value, str) or (bool(value.strip()) and not value.endswith(MISSING_MARK))


def _is_fixed(codes: np.ndarray, households: np.ndarray) -> bool:
    """Whether the members of nearly every household agree."""
    known = households != NOBODY
    sizes = np.bincount(households[known])
    values = distinct_counts(households[known], len(sizes), codes[known])[sizes > 1]
    return len(values) >= _FEWEST_HOUSEHOLDS and bool((values == 1).mean() >= _FIXED)


def chance_of_first_move(counts: np.ndarray, change: float) -> tuple[float, float]:
    """The chance with which ``change`` of the cells end up different, and the share that do.

    A shuffle changes half of two equal categories, and less of a lopsided column. Such a column is
    taken as far towards a shuffle as two equal categories are, and no further.

    >>> np.round(chance_of_first_move(np.array([50, 50]), 0.18), 3).tolist()
    [0.1, 0.18]
    """
    from scipy.optimize import brentq

    shares, size = counts / counts.sum(), len(counts)
    squares = dot(shares, shares)

    def different(chance: float) -> float:
        stays, spread = 1 - chance, chance / (size - 1)
        returns = (shares * stays) ** 2 + (squares - shares**2) * spread**2
        return float(1 - np.sum(returns / (shares * stays + (1 - shares) * spread)))

    shuffle = 1 - 1 / size  # beyond this, the first move says more again
    wanted = min(change, 2 * change * (1 - squares))
    if wanted >= different(shuffle):
        return shuffle, different(shuffle)
    return brentq(lambda chance: different(chance) - wanted, 0, shuffle), wanted


def draw_invariant(
    codes: np.ndarray, owners: np.ndarray, change: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw new codes from PQ, once for each owner and code, without building either matrix.

    P keeps a code with chance ``1 - change`` and spreads the rest evenly. Q is its reverse by
    Bayes' rule. There are two or more codes, and each is in use.
    """
    counts = np.bincount(codes)
    size, rows = len(counts), len(codes)
    pairs, count = group([owners, codes])
    start = codes[group_representatives(pairs, count)]
    moved = (start + (rng.random(count) < change) * rng.integers(1, size, count)) % size

    own = counts[moved]
    stayed, arrived = own * (1 - change), (rows - own) * change / (size - 1)
    # A random row of another code, from the rows lined up by code.
    ends, row = np.cumsum(counts), rng.integers(rows - own)
    other = np.searchsorted(ends, row + own * (row >= ends[moved] - own), side="right")
    return np.where(rng.random(count) * (stayed + arrived) < stayed, moved, other)[pairs]

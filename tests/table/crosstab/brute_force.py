"""A reader who tries every table of whole numbers, and a publisher who tries every pattern."""

import itertools

import numpy as np
import pandas as pd
from scipy.optimize import milp


def rows_of(counts):
    """A row for each person of an array of counts, with columns a, b and c."""
    places = np.repeat(np.argwhere(np.ones_like(counts)), np.ravel(counts), axis=0)
    return pd.DataFrame(places, columns=[*"abc"][: np.ndim(counts)])


def coverage(data, by):
    """For each row of a long table, which of the joint cells it covers."""
    labels = [[label for label in data[name].unique() if label != "Total"] for name in by]
    joint = list(itertools.product(*labels))
    rows = data[by].to_numpy().tolist()
    covers = [
        [all(a in ("Total", b) for a, b in zip(r, j, strict=True)) for j in joint] for r in rows
    ]
    return np.array(covers, int), joint


def true_counts(rows, data, by):
    covers, joint = coverage(data, by)
    return covers @ [(rows[by].to_numpy() == cell).all(axis=1).sum() for cell in joint]


def fitting_tables(covers, true, hidden, most):
    """Every table that shows the same figures, in which hidden cells are from 1 to ``most``."""
    ceiling = np.where(hidden, np.maximum(true, most), true)
    tables = np.zeros((1, len(true)), np.int16)
    for at, column in enumerate(covers.T):
        steps = np.arange(ceiling[column > 0].min() + 1, dtype=np.int16)
        tables = (tables[:, None] + np.outer(steps, column).astype(np.int16)).reshape(-1, len(true))
        done = ~covers[:, at + 1 :].any(axis=1)
        low = np.where(hidden, 1, true) * done
        tables = tables[((tables >= low) & (hidden | (tables <= true))).all(axis=1)]
    return tables


def meets_the_rule(covers, true, hidden, threshold, *, lowest=None):
    """Each small count may be as low as its zeros allow, or the threshold, and no insider knows."""
    tables = fitting_tables(covers, true, hidden, most=2 * threshold + true.max())
    if lowest is None:
        lowest = covers @ (true[covers.sum(axis=1) == 1][: covers.shape[1]] > 0)
    small = np.flatnonzero((true > 0) & (true < threshold))
    if any(tables[:, c].min() > lowest[c] or tables[:, c].max() < threshold for c in small):
        return False
    for lone in np.flatnonzero((true == 1) & (covers.sum(axis=1) == 1)):
        own = (true == 1) & (covers @ covers[lone] > 0)
        left = tables[(tables[:, own] == 1).all(axis=1)]
        if any(np.ptp(left[:, cell]) == 0 for cell in small if not own[cell]):
            return False
    return True


def fewer_would_do(covers, true, hidden, threshold):
    """Hiding more never harms, so only patterns of one cell less need trying."""
    small = (true > 0) & (true < threshold)
    if not (secondary := hidden.sum() - small.sum()):
        return False
    return any(
        meets_the_rule(covers, true, small | np.isin(np.arange(len(true)), chosen), threshold)
        for chosen in itertools.combinations(np.flatnonzero(true >= threshold), secondary - 1)
    )


def range_over_all_people(data, by, row):
    """The least and most of a count, where a person may be in any set of the inner cells."""
    covers, joint = coverage(data, by)
    counted = covers @ np.array(list(itertools.product([0, 1], repeat=len(joint)))).T > 0
    shown = data["count"].astype(float)
    fits = counted, shown.fillna(1), shown.fillna(1_000)
    return [round(s * milp(s * counted[row], integrality=1, constraints=fits).fun) for s in (1, -1)]

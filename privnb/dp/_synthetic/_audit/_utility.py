"""How useful a synthetic table is: its tables of counts, and a classifier trained on it."""

import itertools
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from privnb._reporting._progress import Progress
from privnb.dp._synthetic._audit._coding import HOLDOUT, REAL, SYNTHETIC, ComparedColumn
from privnb.errors import InputError

_MOST_CLASSES = 20


def _total_variation(first: np.ndarray, second: np.ndarray) -> float:
    """Return the share of rows that would have to move for two tables to agree."""
    return float(np.abs(first / first.sum() - second / second.sum()).sum() / 2)


def marginal_errors(columns: Mapping[Hashable, ComparedColumn]) -> tuple[pd.Series, pd.DataFrame]:
    """Each column's error; and each pair's, beside what it would be with no link at all."""
    singles = {
        name: [np.bincount(codes, minlength=column.size) for codes in column.coarse[:2]]
        for name, column in columns.items()
    }
    pairs, rows = list(itertools.combinations(columns, 2)), []
    with Progress("Comparing pairs of columns", total=len(pairs)) as progress:
        for names in pairs:
            first, second = (columns[name] for name in names)
            real, synthetic = (
                np.bincount(a * second.size + b, minlength=first.size * second.size)
                for a, b in zip(first.coarse[:2], second.coarse[:2], strict=True)
            )
            unrelated = np.outer(*(singles[name][REAL] for name in names)).ravel()
            rows.append((*names, *(_total_variation(real, to) for to in (synthetic, unrelated))))
            progress.advance()
    index = pd.Index(list(singles), name="column", tupleize_cols=False)
    errors = [_total_variation(*counts) for counts in singles.values()]
    one_way = pd.Series(errors, index, name="error")
    two_way = pd.DataFrame(rows, columns=["first", "second", "error", "if_unrelated"])
    return one_way, two_way.sort_values("error", ascending=False, ignore_index=True)


def guess_target(columns: Mapping[Hashable, ComparedColumn]) -> Hashable:
    """The last column with a few values, where tables tend to keep their outcome; else the last."""
    names = list(columns)
    few = [name for name in names if 1 < len(pd.unique(columns[name].exact[REAL])) <= _MOST_CLASSES]
    return (few or names)[-1]


def _classes(target: ComparedColumn) -> list[np.ndarray]:
    if target.ranks is None:
        return [np.minimum(codes, _MOST_CLASSES) for codes in target.coarse]
    if len(pd.unique(target.exact[REAL])) <= _MOST_CLASSES:
        return list(target.coarse)
    middle = np.nanmedian(target.ranks[REAL])
    return [np.where(np.isnan(ranks), 2, ranks > middle) for ranks in target.ranks]


def classifier_scores(
    columns: Mapping[Hashable, ComparedColumn],
    target: Hashable,
    lost: Sequence[pd.DataFrame],
    rng: np.random.Generator,
) -> tuple[dict[str, float], dict[str, float]]:
    """The AUC and the accuracy of ``compare``'s classifiers; both empty if the rows are too few.

    ``lost`` has, for each table, the real columns that the synthetic one lacks.
    """
    from privnb.table import compare

    others = [column for name, column in columns.items() if name != target]
    tables = []
    for side, classes in enumerate(_classes(columns[target])):
        features = {
            f"x{at}": column.ranks[side] if column.ranks else pd.Categorical(column.coarse[side])
            for at, column in enumerate(others)
        }
        table = pd.DataFrame({**features, "y": pd.Categorical(classes.astype(int))})
        # Their own names tell `compare` which are identifiers.
        own = lost[side].reset_index(drop=True).rename(columns="{} ".format)
        table = pd.concat([table, own], axis=1)
        tables.append(table.take(rng.permutation(len(table))))
    holdout = tables[HOLDOUT] if len(tables) > HOLDOUT else None
    try:
        found = compare(tables[REAL], tables[SYNTHETIC], target="y", holdout=holdout, person=False)
    except InputError:
        return {}, {}
    names = {"raw": "real", "released": "synthetic", "guess": "guess"}
    auc, accuracy = ({names[k]: v for k, v in each.items()} for each in (found.auc, found.accuracy))
    return auc, accuracy

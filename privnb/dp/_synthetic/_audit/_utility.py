"""How useful a synthetic table is: its tables of counts, and a classifier trained on it."""

import itertools
from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from privnb._reporting._progress import Progress
from privnb.dp._synthetic._audit._coding import HOLDOUT, REAL, SYNTHETIC, ComparedColumn

_MOST_CLASSES = 20
_MOST_TRAINED = 20_000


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


def accuracies(
    columns: Mapping[Hashable, ComparedColumn], target: Hashable, rng: np.random.Generator
) -> dict[str, float]:
    """How often a forest that learnt from each table is right about real people.

    It is tested on the holdout or, with none, on a third of the real rows.
    """
    from sklearn.ensemble import ExtraTreesClassifier

    classes = _classes(columns[target])
    others = [column for name, column in columns.items() if name != target]

    def features(table: int, rows: np.ndarray) -> np.ndarray:
        parts = [(column.ranks or column.coarse)[table][rows] for column in others]
        return np.nan_to_num(np.column_stack(parts), nan=-1)

    rows = [rng.permutation(len(each)) for each in classes]
    tested, tests = HOLDOUT, rows[-1]
    if len(rows) <= HOLDOUT:
        tested, (tests, rows[REAL]) = REAL, np.split(rows[REAL], [max(len(rows[REAL]) // 3, 1)])
    tests = tests[:_MOST_TRAINED]
    truth, unseen = classes[tested][tests], features(tested, tests)
    scores = {}
    for name, table in (("real", REAL), ("synthetic", SYNTHETIC)):
        chosen = rows[table][:_MOST_TRAINED]
        forest = ExtraTreesClassifier(
            40, min_samples_leaf=5, max_features=0.7, random_state=rng.integers(2**31)
        ).fit(features(table, chosen), classes[table][chosen])
        scores[name] = float(np.mean(forest.predict(unseen) == truth))
    return {**scores, "guess": float(np.mean(truth == np.bincount(classes[REAL]).argmax()))}

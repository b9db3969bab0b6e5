"""Train a classifier on each table, and test both on real rows that neither learnt from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.table._compare._columns import Holders, PairedColumn, as_category
from privnb.table._compare._sources import find_sources

_RAW, _RELEASED, _HOLDOUT = range(3)
_MOST_CLASSES = 20
_FEWEST_CASES = 10
_MOST_LEVELS = 100
_MOST_TRAINED = 40_000
_MOST_MATCHED = 60_000
_ENOUGH_TESTED = 4_000  # of each class
_FOLDS = 5
_LEAST_DROP = 0.02


@dataclass(frozen=True, eq=False)
class Prediction:
    """``changed`` is None if the verdict hangs on which raw rows the release was made from."""

    auc: Mapping[str, float]
    accuracy: Mapping[str, float]
    changed: bool | None
    notices: Sequence[str]


def _read_classes(target: PairedColumn) -> tuple[list[np.ndarray], int]:
    """Each row's class, or -1 if it is blank or too rare to test; and the number of classes."""
    name = target.name
    if target.levels is None and len(pd.unique(target.cells[_RAW])) > _MOST_CLASSES + 1:
        raise InputError(
            f"target is for classes, and {name!r} holds many numbers. Use "
            f"formula={f'{name} ~ .'!r}, or add a yes-or-no column to both tables."
        )
    if target.levels is None and len(values := pd.Index(np.unique(target.cells[_RAW])).dropna()):
        # A class's mean, or a noisy number, counts as the nearest value.
        cells = [values.get_indexer(each, method="nearest") for each in target.cells]
        cells = [np.where(np.isnan(a), np.nan, b) for a, b in zip(target.cells, cells, strict=True)]
    else:
        cells = list(as_category(target).cells)
    codes = [np.nan_to_num(each, nan=-1).astype(np.intp) for each in cells]
    sizes = np.bincount(codes[_RAW] + 1, minlength=max(each.max() for each in codes) + 2)[1:]
    commonest = np.argsort(-sizes, kind="stable")[:_MOST_CLASSES]
    commonest = commonest[sizes[commonest] >= _FEWEST_CASES]
    if len(commonest) < 2:
        raise InputError(
            f"A classifier needs two values of {name!r} with {_FEWEST_CASES} raw rows each. Choose "
            "another target, or merge its values in both tables."
        )
    places = np.full(len(sizes) + 1, -1)
    places[commonest] = np.arange(len(commonest))
    return [places[each] for each in codes], len(commonest)


def _feature(column: PairedColumn) -> Sequence[np.ndarray]:
    """Numbers as they are, and categories by how common they are, with the rarest as one."""
    if column.levels is None:
        return column.cells
    held = Holders(1, None).count(column.cells[_RAW], len(column.levels))
    ranks = np.minimum(np.argsort(np.argsort(-held, kind="stable")), _MOST_LEVELS)
    ranks = np.append(ranks, np.nan)
    return [ranks[np.nan_to_num(each, nan=-1).astype(np.intp)] for each in column.cells]


def _placements(scores: np.ndarray, others: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of the ``others``, by weight, that each score beats. A tie counts as half."""
    order = np.argsort(others)
    below = np.append(0, np.cumsum(weights[order])) / weights.sum()
    low, high = (np.searchsorted(others[order], scores, side) for side in ("left", "right"))
    return np.asarray((below[low] + below[high]) / 2)


def auc_of(chances: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean AUC of each class against the rest, and each row's part in its error.

    The parts' squares add up to the variance of DeLong, DeLong and Clarke-Pearson (1988).

    >>> chances = np.array([[0.9, 0.1], [0.6, 0.4], [0.7, 0.3], [0.2, 0.8]])
    >>> auc_of(chances, truth=np.array([0, 0, 1, 1]), weights=np.ones(4))[0]
    0.75
    """
    areas, parts = [], np.zeros(len(truth))
    for label in np.unique(truth):
        case, scores = truth == label, chances[:, label]
        wins = _placements(scores[case], scores[~case], weights[~case])
        losses = _placements(-scores[~case], -scores[case], weights[case])
        areas.append(np.average(wins, weights=weights[case]))
        for rows, placed in ((case, wins), (~case, losses)):
            parts[rows] += (placed - areas[-1]) * weights[rows] / weights[rows].sum()
    return float(np.mean(areas)), parts / len(areas)


class _Trial:
    """The tables as features and classes, and the models that learn from some of their rows."""

    def __init__(self, target: PairedColumn, features: Sequence[PairedColumn], seed: int) -> None:
        self.classes, self.count = _read_classes(target)
        self.nominal = np.array([column.levels is not None for column in features])
        self.rng = np.random.default_rng(seed)
        self._features = [*map(_feature, features)]

    def table(self, side: int, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([feature[side][rows] for feature in self._features])

    def sample(self, side: int, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Thin the common classes, sparing rare ones. Also say how many rows each stands for."""
        rows = np.flatnonzero(among & (self.classes[side] >= 0))
        classes = self.classes[side][rows]
        sizes = np.bincount(classes, minlength=self.count)
        most = _MOST_TRAINED if len(rows) <= _MOST_TRAINED else _MOST_TRAINED // self.count
        stands_for = np.maximum(sizes / most, 1)
        return rows[self.rng.random(len(rows)) * stands_for[classes] < 1], stands_for

    def chances(self, side: int, among: np.ndarray, unseen: np.ndarray) -> np.ndarray:
        """Learn from those rows of one table, and give each class's chance for ``unseen``."""
        from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier

        rows, stands_for = self.sample(side, among)
        table, classes = self.table(side, rows), self.classes[side][rows]
        sizes = np.bincount(classes, minlength=self.count)
        chances = np.tile(sizes + 1e-9, (len(unseen), 1))
        varied = (pd.DataFrame(table).nunique() > 1).to_numpy()
        if varied.any() and np.count_nonzero(sizes) > 1:
            table, unseen = table[:, varied], unseen[:, varied]
            if self.count == 2:
                model = HistGradientBoostingClassifier(
                    max_iter=int(np.clip(2 * np.sqrt(sizes.min()), 20, 100)),
                    max_depth=4,
                    min_samples_leaf=int(np.clip(len(rows) // 10, 2, 20)),
                    l2_regularization=1,
                    categorical_features=self.nominal[varied],
                    early_stopping=False,
                    random_state=0,
                )
            else:  # boosting would grow a tree for every class
                leaf = max(3, int(np.sqrt(len(rows)) / 3))
                model = ExtraTreesClassifier(
                    30, min_samples_leaf=leaf, max_features=0.7, random_state=0
                )
                least = np.nanmin(table, axis=0) - np.nanstd(table, axis=0)
                table, unseen = (np.where(np.isnan(each), least, each) for each in (table, unseen))
            chances[:, sizes > 0] = model.fit(table, classes).predict_proba(unseen)
        chances *= stands_for
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def raw_folds(self, people: np.ndarray | None) -> np.ndarray:
        """Deal each class evenly among the folds, keeping a person's rows together."""
        classes = self.classes[_RAW]
        owners = np.arange(len(classes)) if people is None else people + 1
        rarest = np.full(owners.max() + 1, -1)
        np.maximum.at(rarest, owners, classes)
        return (np.argsort(np.lexsort([self.rng.random(len(rarest)), rarest])) % _FOLDS)[owners]

    def released_folds(self, raw_folds: np.ndarray, progress: Progress) -> tuple[np.ndarray, bool]:
        """Put each released row in its source's fold. Also say whether all sources are certain.

        Rare classes come first. In a class that is too large to match, one row teaches little.
        """
        folds = self.rng.integers(_FOLDS, size=len(self.classes[_RELEASED]))
        certain, matched = True, 0
        for label in reversed(range(self.count)):
            raw, released = (
                self.rng.permutation(np.flatnonzero(each == label)) for each in self.classes[:2]
            )
            matched += max(len(raw), len(released))
            if matched > _MOST_MATCHED:
                return folds, False
            if len(released):
                tables = self.table(_RAW, raw), self.table(_RELEASED, released)
                sources, sure = find_sources(*tables, self.nominal, progress)
                folds[released], certain = raw_folds[raw[sources]], certain and sure
        return folds, certain


@dataclass(frozen=True, eq=False)
class _Test:
    """Real rows to test on, and the fold that the models must not learn from."""

    fold: int
    table: np.ndarray
    truth: np.ndarray
    weights: np.ndarray


def _tests(trial: _Trial, side: int, folds: np.ndarray, weights: np.ndarray) -> list[_Test]:
    tests, tested = [], np.zeros(trial.count)
    for fold in np.unique(folds):
        rows, stands_for = trial.sample(side, folds == fold)
        truth = trial.classes[side][rows]
        if len(np.unique(truth)) > 1 and tested.min() < _ENOUGH_TESTED:
            scaled = weights[rows] * stands_for[truth]
            tests.append(_Test(fold, trial.table(side, rows), truth, scaled))
            tested += np.bincount(truth, minlength=trial.count)
    if not tests:
        raise InputError(
            "The rows to test on have only one value of the target. Use a larger holdout, or a "
            "target whose values more people hold."
        )
    return tests


def _score(
    trial: _Trial, side: int, folds: np.ndarray, tests: Sequence[_Test], progress: Progress
) -> tuple[float, float, np.ndarray]:
    """The AUC, the accuracy and each tested row's part in the AUC's error, over the folds."""
    areas, right, parts = [], [], []
    for test in tests:
        chances = trial.chances(side, folds != test.fold, test.table)
        area, part = auc_of(chances, test.truth, test.weights)
        areas.append(area)
        parts.append(part / len(tests))
        right.append(np.average(chances.argmax(axis=1) == test.truth, weights=test.weights))
        progress.advance()
    return float(np.mean(areas)), float(np.mean(right)), np.concatenate(parts)


def predict(
    target: PairedColumn,
    features: Sequence[PairedColumn],
    weights: Sequence[np.ndarray],
    people: np.ndarray | None,
) -> Prediction:
    """Score both classifiers on the holdout if the columns have one, or else by cross-validation.

    A release that holds labels is not learnt from.
    """
    trial = _Trial(target, features, seed=0)
    has_holdout = len(target.cells) > _HOLDOUT
    notices = []
    if left_out := int(np.count_nonzero(trial.classes[_RAW] < 0)):
        notices.append(
            f"The AUC leaves out {count_of(left_out, 'raw row')} whose target is blank or rare."
        )
    if trial.count > 2:
        notices.append(f"The AUC is the mean over {trial.count} classes, each against the rest.")
    with Progress("Training the classifiers") as progress:
        if has_holdout:
            folds = [
                np.full(len(each), side == _HOLDOUT) for side, each in enumerate(trial.classes)
            ]
            tests = _tests(trial, _HOLDOUT, folds[_HOLDOUT], weights[_HOLDOUT])
        else:
            folds = [trial.raw_folds(people)]
            tests = _tests(trial, _RAW, folds[_RAW], weights[_RAW])
        raw, raw_right, raw_parts = _score(trial, _RAW, folds[_RAW], tests, progress)
        released = right = np.nan
        changed: bool | None = True
        if not any(column.labelled[_RELEASED] for column in (target, *features)):
            certain = has_holdout
            if not has_holdout:
                inherited, certain = trial.released_folds(folds[_RAW], progress)
                folds.append(inherited)
            released, right, parts = _score(trial, _RELEASED, folds[_RELEASED], tests, progress)
            margin = max(_LEAST_DROP, 2 * float(np.linalg.norm(raw_parts - parts)))
            # Skill that the raw model never had cannot be lost.
            skilled = raw - 0.5 > 2 * np.linalg.norm(raw_parts)
            changed = bool(skilled and raw - released > margin)
            if changed and not certain:
                at_random = trial.rng.permutation(folds[_RELEASED])
                if raw - _score(trial, _RELEASED, at_random, tests, progress)[0] <= margin:
                    changed = None
            notices.append(_how_tested(has_holdout, certain))
    guess = np.mean([np.average(test.truth == 0, weights=test.weights) for test in tests])
    accuracy = {"raw": raw_right, "released": right, "guess": float(guess)}
    return Prediction({"raw": raw, "released": released}, accuracy, changed, notices)


def _how_tested(has_holdout: bool, certain: bool) -> str:
    if has_holdout:
        return "Both classifiers were tested on the holdout."
    if certain:
        return "Both classifiers were tested on raw rows that were held out of both tables."
    return (
        "The release could not be tested on rows that it is known not to have seen. Raw rows were "
        "held out together with the released rows most like them, which errs on the low side. "
        "For an exact test, set people aside before releasing and pass them as `holdout=`."
    )

"""Train a classifier on each table, and test both on real rows that neither learnt from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.table._compare._columns import PairedColumn
from privnb.table._compare._trial import HOLDOUT, RAW, RELEASED, Trial

_ENOUGH_TESTED = 4_000  # of each class
_LEAST_DROP = 0.02


@dataclass(frozen=True, eq=False)
class Prediction:
    """``changed`` is None if the verdict hangs on which raw rows the release was made from."""

    auc: Mapping[str, float]
    accuracy: Mapping[str, float]
    changed: bool | None
    notices: Sequence[str]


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


@dataclass(frozen=True, eq=False)
class _Test:
    """Real rows to test on, and the fold that the models must not learn from."""

    fold: int
    table: np.ndarray
    truth: np.ndarray
    weights: np.ndarray


def _tests(trial: Trial, side: int, folds: np.ndarray, weights: np.ndarray) -> list[_Test]:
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
    trial: Trial, side: int, folds: np.ndarray, tests: Sequence[_Test], progress: Progress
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


def _score_unseen(
    trial: Trial, raw_folds: np.ndarray, tests: Sequence[_Test], progress: Progress
) -> tuple[tuple[float, float, np.ndarray], float | None]:
    """Score the release without a holdout. If its sources are in doubt, also give the AUC at best.

    Matching within classes takes away a tested row's nearest lesson, even from a table that never
    saw the row, and so errs low. Matching on the features alone misses some copies, and errs high.
    """
    strict, certain = trial.released_folds(raw_folds, progress, by_class=True)
    if certain:
        return _score(trial, RELEASED, strict, tests, progress), None
    loose, exact = trial.released_folds(raw_folds, progress, by_class=False)
    high = _score(trial, RELEASED, loose, tests, progress)
    if exact:  # only the target was changed
        return high, None
    low = _score(trial, RELEASED, strict, tests, progress)
    if trial.keeps_classes():
        return low, high[0]
    return ((low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2), high[0]


def _score_by_crowds(trial: Trial, weights: np.ndarray, progress: Progress) -> float | None:
    """The release's AUC with whole crowds held out, which errs low; None if it has no crowds."""
    if (folds := trial.crowd_folds(progress)) is None:
        return None
    tests = _tests(trial, RAW, folds[RAW], weights)
    return _score(trial, RELEASED, folds[RELEASED], tests, progress)[0]


def predict(
    target: PairedColumn,
    features: Sequence[PairedColumn],
    weights: Sequence[np.ndarray],
    people: np.ndarray | None,
) -> Prediction:
    """Score both classifiers on the holdout if the columns have one, or else by cross-validation.

    A release that holds labels is not learnt from.
    """
    trial = Trial(target, features, seed=0)
    has_holdout = len(target.cells) > HOLDOUT
    notices = []
    if left_out := int(np.count_nonzero(trial.classes[RAW] < 0)):
        notices.append(
            f"The AUC leaves out {count_of(left_out, 'raw row')} whose target is blank or rare."
        )
    if trial.count > 2:
        notices.append(f"The AUC is the mean over {trial.count} classes, each against the rest.")
    with Progress("Training the classifiers") as progress:
        if has_holdout:
            folds = [np.full(len(each), side == HOLDOUT) for side, each in enumerate(trial.classes)]
            tests = _tests(trial, HOLDOUT, folds[HOLDOUT], weights[HOLDOUT])
        else:
            folds = [trial.raw_folds(people)]
            tests = _tests(trial, RAW, folds[RAW], weights[RAW])
        raw, raw_right, raw_parts = _score(trial, RAW, folds[RAW], tests, progress)
        released = right = np.nan
        changed: bool | None = True
        if not any(column.labelled[RELEASED] for column in (target, *features)):
            if has_holdout:
                score, at_best = _score(trial, RELEASED, folds[RELEASED], tests, progress), None
            else:
                score, at_best = _score_unseen(trial, folds[RAW], tests, progress)
            released, right, parts = score
            margin = max(_LEAST_DROP, 2 * float(np.linalg.norm(raw_parts - parts)))
            # Skill that the raw model never had cannot be lost.
            skilled = raw - 0.5 > 2 * np.linalg.norm(raw_parts)
            changed = bool(skilled and raw - released > margin)
            if changed and at_best is not None and raw - at_best <= margin:
                changed = None
            elif skilled and not changed and at_best is not None:
                at_worst = _score_by_crowds(trial, weights[RAW], progress)
                changed = None if at_worst is not None and raw - at_worst > margin else False
            notices.append(_how_tested(has_holdout, at_best is None))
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
        "held out together with the released rows most like them, so its AUC is rough. "
        "For an exact test, set people aside before releasing and pass them as `holdout=`."
    )

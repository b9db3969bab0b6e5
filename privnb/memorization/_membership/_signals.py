"""What a model's answers say about each row: the numbers that the attacks compare."""

from typing import Any

import numpy as np
import pandas as pd

from privnb.errors import InputError

# Votes and leaves give probabilities of exactly 0 and 1, which a coarse floor keeps in scale.
# Boosting and networks tell most in the last decimals, which only a fine one keeps.
_COARSE, _FINE = 0.01, 1e-9


def is_classifier(model: Any) -> bool:
    from sklearn import base

    try:
        # CatBoost's regressors have classes too: none.
        return len(getattr(model, "classes_", ())) > 0 or bool(base.is_classifier(model))
    except AttributeError:
        return False


def check_outcomes(model: Any, y: np.ndarray) -> np.ndarray:
    """The outcomes in the model's own type. Labels that it does not know would hide any leak."""
    if not is_classifier(model):
        try:
            return y.astype(float)
        except (TypeError, ValueError):
            raise InputError("The model predicts numbers, and y holds something else.") from None
    if y.ndim == 1 and hasattr(model, "classes_"):
        places = _places(model.classes_, y)
        if np.mean(places < 0) > 0.25:
            raise InputError(
                "Much of y is not among model.classes_. Code the labels of members and outsiders "
                "as they were coded for fit."
            )
    return np.array(y.tolist()) if y.dtype == object and not isinstance(y.flat[0], str) else y


def _places(classes: Any, y: np.ndarray) -> np.ndarray:
    """Each label's place among the classes, or -1 for one that the model never saw."""
    places = {label: place for place, label in enumerate(np.asarray(classes).tolist())}
    return np.array([places.get(label, -1) for label in y.tolist()])


def _of_true_class(values: np.ndarray, places: np.ndarray, unknown: float) -> np.ndarray:
    return np.where(places < 0, unknown, values[np.arange(len(places)), places])


def _probability(model: Any, X: Any, y: np.ndarray) -> np.ndarray:
    """Of the true class, with a column for each output."""
    given = model.predict_proba(X)
    if y.ndim == 1:
        return _of_true_class(np.asarray(given), _places(model.classes_, y), 0)[:, None]
    if not isinstance(given, list):  # one column for each label that a row may have
        return np.where(y == 1, given, 1 - given)
    outputs = zip(given, model.classes_, y.T, strict=True)
    return np.column_stack([_of_true_class(p, _places(c, each), 0) for p, c, each in outputs])


def _margin(model: Any, X: Any, y: np.ndarray) -> np.ndarray | None:
    """How far the true class is ahead of the next, unless the scores are for pairs of classes."""
    scores = np.array(model.decision_function(X), dtype=float)
    scores = np.column_stack([-scores, scores]) / 2 if scores.ndim == 1 else scores
    pairwise = len(model.classes_) > 2 and "ovo" in map(str, model.get_params().values())
    if pairwise or scores.shape[1] != len(model.classes_):
        return None
    places = _places(model.classes_, y)
    own = _of_true_class(scores, places, scores.min())
    scores[np.flatnonzero(places >= 0), places[places >= 0]] = -np.inf
    return own - scores.max(axis=1)


def read_signals(model: Any, X: Any, y: np.ndarray, spread: np.ndarray | None) -> np.ndarray:
    """Three numbers for each row: two for likelihood ratios, and minus its loss.

    ``spread`` is the scale of a regressor's outcomes, and None for a classifier.
    """
    labelled = y.ndim > 1 or hasattr(model, "classes_")
    if spread is not None:
        error = (np.asarray(model.predict(X), float).reshape(y.shape) - y) / spread
        signals = [-np.log(np.abs(error) + _COARSE), error, -np.abs(error)]
    elif labelled and hasattr(model, "predict_proba"):
        p = np.clip(np.nan_to_num(_probability(model, X, y).astype(float)), 0, 1)
        signals = [np.log(p + floor) - np.log(1 - p + floor) for floor in (_COARSE, _FINE)]
        signals.append(np.log(p + _COARSE))
    elif (
        labelled
        and y.ndim == 1
        and hasattr(model, "decision_function")
        and (margin := _margin(model, X, y)) is not None
    ):
        # A support vector machine leaves many training rows at a margin of exactly 1.
        signals = [margin, np.log(np.abs(margin - 1) + _COARSE), -np.logaddexp(0, -margin)]
    else:
        predicted = pd.DataFrame(model.predict(X)).to_numpy().reshape(y.shape)
        signals = [(predicted == y).astype(float)] * 3
    stacked = np.array(signals).reshape(3, len(y), -1).mean(axis=2)
    if not np.isfinite(stacked).all():
        raise FloatingPointError
    return stacked

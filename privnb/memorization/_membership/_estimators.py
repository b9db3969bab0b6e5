"""Making unfitted copies of a model that learn as it did, and share nothing with it."""

import copy
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import numpy as np

from privnb.errors import InputError


@contextmanager
def quietly() -> Iterator[None]:
    """A copy's warnings and chatter would come many times over, and may quote a cell."""
    with warnings.catch_warnings(), redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and hasattr(value, "fit") and not isinstance(value, type)


def _holds_estimator(value: Any) -> bool:
    return (
        any(map(_holds_estimator, value)) if type(value) in (list, tuple) else is_estimator(value)
    )


def _overrides(estimator: Any, params: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    """The settings that would stop a copy from learning from other rows, or make it write files."""
    changes: dict[str, Any] = {}
    if "random_state" in params and not isinstance(params["random_state"], int | np.integer):
        changes["random_state"] = int(rng.integers(2**31))
    if "memory" in params:
        changes["memory"] = None
    if params.get("prefit") is True:
        changes["prefit"] = False
    cv = params.get("cv")
    if isinstance(cv, str | list) or "Group" in type(cv).__name__ or hasattr(cv, "test_fold"):
        changes["cv"] = 3  # these are "prefit", or folds that belong to the original rows
    if "ensemble" in params and len(getattr(estimator, "calibrated_classifiers_", ())) == 1:
        changes["ensemble"] = False
    # Some of the rows lack a rare category, which the model itself knew.
    if str(params.get("handle_unknown")) == "error":
        if "unknown_value" in params:
            changes |= {"handle_unknown": "use_encoded_value", "unknown_value": -1}
        elif "drop" in params:
            changes["handle_unknown"] = "ignore"
    if "min_categories" in params and hasattr(estimator, "n_categories_"):
        changes["min_categories"] = estimator.n_categories_.copy()
    if hasattr(estimator, "get_booster") or "num_leaves" in params:
        changes |= _booster_overrides(estimator, params)
    return changes


def _booster_overrides(booster: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Copies have no ``eval_set``, so they grow as many trees as the model kept."""
    if hasattr(booster, "get_booster"):  # XGBoost
        rounds = getattr(booster, "best_iteration", -1) + 1
        changes = {"early_stopping_rounds": None, "callbacks": None}
    else:  # LightGBM
        rounds = getattr(booster, "best_iteration_", 0)
        changes = {name: None for name in params if name.startswith("early_stopping")}
    return changes | ({"n_estimators": rounds} if rounds else {})


def _catboost_copy(model: Any) -> Any:
    """It cannot be cloned with lists among its settings, and takes some settings in ``fit``."""
    params = model.get_params() | {"allow_writing_files": False}
    if model.is_fitted():
        for name in ("n_estimators", "num_boost_round", "num_trees", "eta", "use_best_model"):
            params.pop(name, None)
        params |= {"iterations": model.tree_count_, "learning_rate": model.learning_rate_}
        params["cat_features"] = model.get_cat_feature_indices() or None
        params["text_features"] = model.get_text_feature_indices() or None
    return type(model)(**{k: tuple(v) if isinstance(v, list) else v for k, v in params.items()})


def unfitted_copy(value: Any, rng: np.random.Generator) -> Any:
    """Clone, with a search replaced by its winner, and a frozen step by one that learns.

    A step that stayed frozen would remember the members in every copy, and so hide what it leaks.
    """
    from sklearn.base import clone

    if type(value) in (list, tuple):
        return type(value)(unfitted_copy(each, rng) for each in value)
    if not is_estimator(value):
        return copy.deepcopy(value)
    if hasattr(value, "best_estimator_"):
        return unfitted_copy(value.best_estimator_, rng)
    if hasattr(value, "get_cat_feature_indices"):
        return _catboost_copy(value)
    params = value.get_params(deep=False)
    steps = {name: unfitted_copy(v, rng) for name, v in params.items() if _holds_estimator(v)}
    shell = copy.copy(value) if steps else value
    vars(shell).update(steps)  # so that clone meets only steps that it can copy
    cloned = clone(shell)
    if cloned is shell:
        return steps["estimator"] if "estimator" in steps else copy.deepcopy(value)
    changes = steps | _overrides(value, params, rng)
    return cloned.set_params(**changes) if changes else cloned


def check_model(model: Any) -> Any:
    """A fitted copy to question, since even predicting can move a model's random state."""
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    name = model.__name__ if isinstance(model, type) else type(model).__name__
    if isinstance(model, type) or not hasattr(model, "fit"):
        raise InputError(
            f"model must be a fitted scikit-learn classifier, regressor or pipeline, not {name}. "
            "For a language model, use exposure."
        )
    try:
        unfitted_copy(model, np.random.default_rng(0)).get_params()
    except Exception as error:
        raise InputError(
            f"This {name} cannot be cloned ({type(error).__name__}), and the attack must fit "
            "copies of it. Make sklearn.base.clone(model) work: inherit from BaseEstimator, and "
            "have __init__ keep each argument unchanged under its own name."
        ) from None
    try:
        with quietly():
            check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"This {name} is not fitted. Call model.fit(*members) first.") from None
    except (AttributeError, TypeError):
        pass  # it lacks scikit-learn's tags, so only predicting will tell
    if not hasattr(model, "predict"):
        raise InputError(
            f"This {name} cannot predict. Pass a classifier, a regressor, a pipeline that ends in "
            "one, or a search with refit=True."
        )
    try:
        return copy.deepcopy(model)
    except Exception:  # such as a search that was given its folds as a generator
        return model

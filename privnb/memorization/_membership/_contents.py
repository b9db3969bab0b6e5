"""What a fitted model holds, for whoever gets the object itself and not only its answers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._membership import SUSPICIOUS, chance_of_excess
from privnb.memorization._membership._estimators import is_estimator, quietly, unfitted_copy
from privnb.memorization._membership._shadows import Questioner

_FEWEST_PROBES, _MOST_PROBES, _WIDEST_PROBE = 60, 400, 200


def parts_of(model: Any) -> Iterator[Any]:
    """The model and every estimator inside it, at any depth."""
    waiting, seen = [model], set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, str | int | float) or id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list | tuple):
            waiting += value
        elif isinstance(value, np.ndarray):
            waiting += value.ravel().tolist() if value.dtype == object else []
        elif hasattr(value, "__dict__") and not (callable(value) and not is_estimator(value)):
            if is_estimator(value):
                yield value
            if is_estimator(value) or any(map(is_estimator, vars(value).values())):
                waiting += vars(value).values()


def steps_of(model: Any) -> list[Any]:
    """The steps of a pipeline or of a search's winner, in order, or else the model alone."""
    model = getattr(model, "best_estimator_", model)
    if not hasattr(model, "steps"):
        return [model]
    return [inner for _, step in model.steps if is_estimator(step) for inner in steps_of(step)]


def _tables(part: Any) -> dict[str, Any]:
    """Its attributes that have the shape of its input."""
    width = vars(part).get("n_features_in_")
    return {
        name: value
        for name, value in vars(part).items()
        if getattr(value, "ndim", 0) == 2 and value.shape[0] and width in (None, value.shape[1])
    }


def _rows_kept(part: Any, tables: dict[str, Any]) -> int:
    """Fit a copy to random rows, and see in which of the tables they turn up.

    That needs no list of classes, and works behind steps that have scaled or coded the real rows.
    """
    from scipy.sparse import issparse
    from scipy.spatial.distance import cdist

    rng = np.random.default_rng(0)
    rows, width = np.max([table.shape for table in tables.values()], axis=0)
    # More rows than it keeps, or the centre of a cluster of one would pass for a stored row.
    count = int(np.clip(4 * rows, _FEWEST_PROBES, _MOST_PROBES))
    probe = rng.random((count, min(width, _WIDEST_PROBE)))
    try:
        with quietly():
            fitted = unfitted_copy(part, rng)
            fitted.fit(probe.copy(), np.arange(count) % 2)
    except Exception:
        return 0  # it takes no plain numbers
    kept = 0
    for name, table in _tables(fitted).items():
        table = np.asarray(table.toarray() if issparse(table) else table)
        if name in tables and table.dtype.kind == "f" and table.shape[1] == probe.shape[1]:
            same = cdist(table, probe, "chebyshev").min(axis=1) < 1e-6
            if same.mean() > 0.9 and same.sum() > 2:
                kept = max(kept, tables[name].shape[0])
    return kept


def _rows_kept_as_given(part: Any, X: Any) -> int:
    """The rows in a frame or a list of texts that it kept, which no probe of numbers would show."""
    kept = 0
    for value in vars(part).values():
        if isinstance(value, pd.DataFrame) and isinstance(X, pd.DataFrame):
            if X.shape[1] > 1 and value.columns.is_unique and set(X) <= set(value):
                ours, theirs = (
                    pd.util.hash_pandas_object(t[[*X]], index=False) for t in (X, value)
                )
                kept = max(kept, int(theirs.isin(ours).sum()))
        elif isinstance(value, list | pd.Series) and isinstance(X, list | pd.Series):
            held = {text for text in value if isinstance(text, str)}
            texts = held.intersection(text for text in X if held and isinstance(text, str))
            if len(texts) > len(held) / 2:  # a list of stop words may share a few by chance
                kept = max(kept, len(texts))
    return kept


def stored_rows(model: Any, X: Any) -> dict[str, int]:
    """For each kind of estimator in the model that holds training rows, the most that one holds."""
    parts = list(parts_of(model))
    sizes = [max((table.shape[0] for table in _tables(part).values()), default=0) for part in parts]
    stored: dict[str, int] = {}
    probed = set()
    for at in np.argsort(sizes)[::-1]:
        part = parts[at]
        kept = _rows_kept_as_given(part, X)
        if sizes[at] and not kept and type(part) not in probed:
            probed.add(type(part))
            kept = _rows_kept(part, _tables(part))
        if kept:
            # A private class goes by the name of the last public one before it, which owns it.
            names = (type(each).__name__ for each in parts[at::-1])
            name = next((name for name in names if name[0] != "_"), type(part).__name__)
            stored.setdefault(name, kept)
    return stored


def _rows_held(model: Any, X: Any) -> np.ndarray:
    """For each row, whether the last step holds it, as the steps before would hand it on."""
    from scipy.sparse import issparse

    def fingerprints(table: Any) -> np.ndarray:
        table = table.astype(np.float32) if issparse(table) else np.asarray(table, np.float32)
        weights = np.random.default_rng(0).random(table.shape[1])
        return np.asarray(table @ weights).astype(np.float32)

    *before, last = steps_of(model)
    for step in before:
        X = step.transform(X)
    held = [fingerprints(table) for part in parts_of(last) for table in _tables(part).values()]
    return np.isin(fingerprints(X), np.concatenate(held))


def holds_other_rows(questioner: Questioner, rng: np.random.Generator) -> bool:
    """Whether the rows that it stores are shown not to be the members': synthetic ones, say.

    The same search must find the members in a copy that did see them, or it shows nothing.
    """
    model, pool = questioner.model, questioner.pool

    def held_by(fitted: Any) -> tuple[np.ndarray, np.ndarray]:
        held = _rows_held(fitted, pool.features(np.arange(len(pool.y))))
        return held[pool.is_member], held[~pool.is_member]

    try:
        with quietly():
            if any(stored_rows(step, pool.X) for step in steps_of(model)[:-1]):
                return False
            members, outsiders = held_by(model)
            if chance_of_excess(members, outsiders) < 0.05:
                return False
            seen, by_coincidence = held_by(questioner.fit_copy(pool.is_member, rng)[0])
            searchable = chance_of_excess(seen, by_coincidence) < SUSPICIOUS
            few = min(1.5 * by_coincidence.mean(), seen.mean() / 2)
            return searchable and members.mean() <= few
    except Exception:
        return False  # its steps cannot be run one by one


def training_rows(model: Any) -> int | None:
    """How many rows the model was fitted to, where it or a step of its pipeline recorded that."""
    for step in steps_of(model):
        for name in ("n_samples_fit_", "n_samples_seen_", "_n_samples", "shape_fit_"):
            if (count := getattr(step, name, None)) is not None:
                return int(count[0] if isinstance(count, tuple) else np.max(count))
        if hasattr(getattr(step, "tree_", None), "n_node_samples"):
            return int(step.tree_.n_node_samples[0])
    return None

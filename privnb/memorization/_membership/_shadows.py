"""Fitting shadow models: copies of the model, on rows that the attack chose and so knows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from privnb._data._codes import positions_by_group, text_codes
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.memorization._membership._estimators import quietly, unfitted_copy
from privnb.memorization._membership._pool import Pool
from privnb.memorization._membership._signals import check_outcomes, is_classifier, read_signals

SHADOWS = 16
_FEWEST_EACH_WAY = 3  # of the shadows that have a row, and of those that lack it
# With more, shadows that see every row often enough would be far larger than the model.
OUTSIDERS_TO_A_MEMBER = 5
_ROWS_OF_A_CLASS = 5  # what a model that cross-validates inside needs


@dataclass(frozen=True, eq=False)
class Evidence:
    """Signals by kind and row. ``shadows`` has the models between those, as ``inside`` has first.

    The control is one more copy, fitted to the half of the members in ``in_control``. The other
    half and the outsiders are both new to it, so an attack on it should not tell them apart.
    """

    model: np.ndarray
    shadows: np.ndarray
    inside: np.ndarray
    control: np.ndarray
    in_control: np.ndarray


def _training_sets(pool: Pool, rng: np.random.Generator) -> np.ndarray:
    """Random sets of whole people, about as large as the members, drawn blind to who those are.

    A model that is fitted to fewer rows remembers each one better, so halves would mislead.
    """
    fewest = _FEWEST_EACH_WAY
    times = np.clip(round(SHADOWS * pool.is_member.mean()), fewest, SHADOWS - fewest)
    people = pool.people.max() + 1
    # Dealt in turn, and shuffled afresh for each hand, so that the sets are of one size.
    hands = rng.random((people // SHADOWS + 1, SHADOWS)).argsort(axis=1)
    places = (hands[:, None, :] + np.arange(SHADOWS)[:, None]) % SHADOWS
    dealt = rng.permutation(places.reshape(-1, SHADOWS)[:people])
    return (dealt < times)[pool.people].T


def _with_every_class(chosen: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    chosen = chosen.copy()
    for rows in positions_by_group(text_codes(y.reshape(len(y), -1)[:, 0])[0]):
        if chosen[rows].sum() < _ROWS_OF_A_CLASS:
            chosen[rng.permutation(rows)[:_ROWS_OF_A_CLASS]] = True
    return chosen


def gather_evidence(model: Any, pool: Pool, rng: np.random.Generator) -> Evidence:
    """Question the model, and fit and question its copies. Their errors may quote a cell."""
    y, name = check_outcomes(model, pool.y), type(model).__name__
    spread = None if is_classifier(model) else np.where(y.std(axis=0) > 0, y.std(axis=0), 1)

    def question(fitted: Any) -> np.ndarray:
        with quietly():
            return read_signals(fitted, pool.features(np.arange(len(y))), y, spread)

    def fit_copy(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = rng.permutation(np.flatnonzero(chosen))
        with quietly():
            shadow = unfitted_copy(model, rng)
            shadow.fit(pool.features(rows), y[rows])
        return question(shadow), chosen

    try:
        signals = question(model)
    except Exception as error:
        raise InputError(
            f"This {name} cannot predict these rows ({type(error).__name__}). Fit it, and pass X "
            "and y in the form that fit took. model.predict(X) on each set shows the cause."
        ) from None

    members = rng.permutation(np.unique(pool.people[pool.is_member]))
    half = np.isin(pool.people, members[: (len(members) + 1) // 2])
    copies = []
    with Progress("Fitting shadow models", total=SHADOWS + 1) as progress:
        for chosen in [half, *_training_sets(pool, rng)]:
            try:
                try:
                    copies.append(fit_copy(chosen))
                except Exception:
                    if spread is not None:
                        raise
                    copies.append(fit_copy(_with_every_class(chosen, y, rng)))
            except Exception as error:
                raise InputError(
                    f"A copy of this {name} failed on {chosen.sum():,} of the rows "
                    f"({type(error).__name__}). The attack needs clone(model).fit(X, y) to work on "
                    "a random part of them, with no other argument. Try that to see the cause."
                ) from None
            progress.advance()
    (control, in_control), *others = copies
    shadows, inside = zip(*others, strict=True)
    return Evidence(signals, np.stack(shadows, axis=1), np.array(inside), control, in_control)

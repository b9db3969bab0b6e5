"""Fitting shadow models: copies of the model, on rows that the attack chose and so knows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from privnb._data._codes import positions_by_group, text_codes
from privnb._reporting._membership import score_attack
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
_BY_HEART = 0.6  # an AUC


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
    classes: np.ndarray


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


@dataclass(frozen=True, eq=False)
class Questioner:
    """Asks a model, and copies of it, about the pool's rows. Their own errors may quote a cell.

    ``spread`` is the scale of a regressor's outcomes, and None for a classifier.
    """

    model: Any
    pool: Pool
    y: np.ndarray
    spread: np.ndarray | None

    @classmethod
    def of(cls, model: Any, pool: Pool) -> "Questioner":
        y = check_outcomes(model, pool.y)
        spread = None if is_classifier(model) else np.where(y.std(axis=0) > 0, y.std(axis=0), 1)
        return cls(model, pool, y, spread)

    @property
    def classes(self) -> np.ndarray:
        if self.spread is not None:
            return np.zeros(len(self.y), int)
        return text_codes(self.y.reshape(len(self.y), -1)[:, 0])[0]

    def ask(self, fitted: Any) -> np.ndarray:
        try:
            with quietly():
                X = self.pool.features(np.arange(len(self.y)))
                return read_signals(fitted, X, self.y, self.spread)
        except Exception as error:
            raise InputError(
                f"This {type(fitted).__name__} cannot predict these rows ({type(error).__name__}). "
                "Fit it, and pass X and y in the form that fit took. model.predict(X) on each set "
                "shows the cause."
            ) from None

    def _with_every_class(self, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        chosen = chosen.copy()
        for rows in positions_by_group(self.classes):
            if chosen[rows].sum() < _ROWS_OF_A_CLASS:
                chosen[rng.permutation(rows)[:_ROWS_OF_A_CLASS]] = True
        return chosen

    def fit_copy(
        self, chosen: np.ndarray, rng: np.random.Generator
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        """A copy, its signals, and its rows: those chosen, and any more that it needed."""

        def fit(chosen: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
            rows = rng.permutation(np.flatnonzero(chosen))
            with quietly():
                shadow = unfitted_copy(self.model, rng)
                shadow.fit(self.pool.features(rows), self.y[rows])
            return shadow, self.ask(shadow), chosen

        try:
            try:
                return fit(chosen)
            except Exception:
                if self.spread is not None:
                    raise
                return fit(self._with_every_class(chosen, rng))
        except Exception as error:
            raise InputError(
                f"A copy of this {type(self.model).__name__} failed on {chosen.sum():,} of the "
                f"rows ({type(error).__name__}). The attack needs clone(model).fit(X, y) to work "
                "on a random part of them, with no other argument. Try that to see the cause."
            ) from None

    def learns_by_heart(self, rng: np.random.Generator) -> bool:
        """Whether a copy remembers outcomes that were shuffled, as Zhang et al. (2017) test."""
        shuffled = replace(self, y=rng.permutation(self.y))
        _, signals, seen = shuffled.fit_copy(self.pool.is_member, rng)
        return not seen.all() and score_attack(signals[2, seen], signals[2, ~seen]).low > _BY_HEART


def gather_evidence(
    questioner: Questioner, signals: np.ndarray, rng: np.random.Generator
) -> Evidence:
    pool, copies = questioner.pool, []
    members = rng.permutation(np.unique(pool.people[pool.is_member]))
    half = np.isin(pool.people, members[: (len(members) + 1) // 2])
    with Progress("Fitting shadow models", total=SHADOWS + 1) as progress:
        for chosen in [half, *_training_sets(pool, rng)]:
            copies.append(questioner.fit_copy(chosen, rng)[1:])
            progress.advance()
    (control, in_control), *others = copies
    shadows, inside = zip(*others, strict=True)
    return Evidence(
        signals,
        np.stack(shadows, axis=1),
        np.array(inside),
        control,
        in_control,
        questioner.classes,
    )

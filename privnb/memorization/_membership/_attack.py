"""``membership_attack``: run the attacks, and check that what they find is the model's doing."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_seed
from privnb.errors import InputError
from privnb.memorization._membership._advice import advise
from privnb.memorization._membership._contents import (
    holds_other_rows,
    steps_of,
    stored_rows,
    training_rows,
)
from privnb.memorization._membership._estimators import check_model
from privnb.memorization._membership._likelihood import ATTACKS
from privnb.memorization._membership._pool import pool_rows
from privnb.memorization._membership._report import MembershipAttack
from privnb.memorization._membership._shadows import OUTSIDERS_TO_A_MEMBER, Questioner
from privnb.memorization._membership._split import refuse_overlap, sets_differ
from privnb.memorization._membership._trial import Trial, run_trial

_UNSETTLED_AUC = 0.6  # an interval that reaches this high clears no model
_UNLIKE = "The outsiders differ from the members, as after a split by date, by group or by class"
_SAY_WHOSE = "If people have several rows, pass `person=(members' ids, outsiders' ids)`."


@dataclass(frozen=True, eq=False)
class Finding:
    """The trial whose figures are reported, and the model's own signals for its rows.

    ``doubt`` says why the figures neither convict nor clear the model, if they do not.
    """

    trial: Trial
    signals: np.ndarray
    doubt: str | None = None
    notice: str | None = None
    on_copy: bool = False


def _attack_a_copy(
    given: Questioner, rows: np.ndarray, reason: str, rng: np.random.Generator
) -> Finding:
    """With no fair outsiders, hold some training rows back from a copy, and attack that."""
    questioner = Questioner.of(given.model, given.pool.split_afresh(rows, rng))
    _, of_copy, _ = questioner.fit_copy(questioner.pool.is_member, rng)
    trial = run_trial(questioner, of_copy, rng, on_copy=True)
    signals, doubt = questioner.ask(given.model), None
    if trial.attack.beats_chance:
        if not trial.was_fitted_to(signals, np.ones(rows.sum(), bool)):
            doubt = (
                f"No verdict. {reason}, and the model does not answer like one that was fitted to "
                "the members as they are. Split the rows at random, and fit it again."
            )
    elif questioner.learns_by_heart(rng):
        # Rows that were held back may have had near twins among the rest.
        doubt = f"No verdict. {reason}, and the model can learn rows by heart. {_SAY_WHOSE}"
    notice = (
        f"{reason}. So the figures are those of a copy that was fitted to three quarters of the "
        f"training rows, with the rest as outsiders. {_SAY_WHOSE}"
    )
    return Finding(trial, signals, doubt, notice, on_copy=True)


def _find(questioner: Questioner, all_rows: int, rng: np.random.Generator) -> Finding:
    """Attack the model with the sets as they were given, or a copy if they would mislead."""
    signals, is_member = questioner.ask(questioner.model), questioner.pool.is_member
    trial = run_trial(questioner, signals, rng)
    # The control misses a small difference, which is still enough to raise a false alarm.
    if trial.unlike or (
        (trial.attack.beats_chance or trial.swapped) and sets_differ(questioner.pool, rng)
    ):
        return _attack_a_copy(questioner, is_member, _UNLIKE, rng)
    if trial.swapped:
        raise InputError(
            "members and outsiders seem to be swapped: the model knows the outsiders better. Pass "
            "the training rows first, and then those that it never saw."
        )
    finding = Finding(trial, signals)
    if trial.attack.beats_chance or not trial.expected.beats_chance:
        return finding
    if trial.was_fitted_to(signals, ~is_member):
        if training_rows(questioner.model) == all_rows:
            reason = "The model was fitted to the outsiders too"
            return _attack_a_copy(questioner, np.ones_like(is_member), reason, rng)
        doubt = (
            "No verdict: the model fits the outsiders as well as training rows. Pass outsiders "
            "that it never saw, and all of its training rows as members."
        )
        return replace(finding, doubt=doubt)
    if trial.expected.low > trial.attack.high:
        notice = (
            f"A copy that is fitted to the members themselves does leak (AUC "
            f"{trial.expected.auc:.2f}). That is as it should be if this model saw only a release "
            "or synthetic rows. Otherwise, check that the members are its training rows."
        )
        return replace(finding, notice=notice)
    return finding


def _too_few(trial: Trial) -> str | None:
    if trial.attack.beats_chance or trial.attack.high <= _UNSETTLED_AUC:
        return None
    return (
        "No verdict: with so few members or outsiders, an attacker could be right up to "
        f"{trial.attack.high:.0%} of the time without it showing. Pass some hundreds of each."
    )


def membership_attack(
    model: Any, members: Any, outsiders: Any, *, person: Any = None, seed: int | None = None
) -> MembershipAttack:
    """Find out how many of a model's training rows an attacker can confirm.

    Copies of the model are fitted to random parts of all the rows, which shows how it answers for
    each row with and without having seen it. That takes as long as about 17 fits, and changes
    neither the model nor the data. A failed attack is no guarantee. See Carlini et al. (2022),
    "Membership inference attacks from first principles".

    Parameters
    ----------
    model : a fitted scikit-learn classifier, regressor, pipeline or search.
    members : ``(X, y)`` as they were given to ``fit``: frames, arrays, sparse matrices or texts.
        For a model that was fitted to a release or to synthetic rows, pass the real rows.
    outsiders : ``(X, y)`` for other people, whom the model never saw, such as the test set. If
        they are unlike the members, a copy is attacked on a fresh split, in twice the time.
    person : where people have several rows, a column or index level of X, or a pair of the
        members' and the outsiders' ids. It is looked for in a frame; False makes each row a person.
    seed : makes the attack repeatable.

    Returns
    -------
    A `MembershipAttack`, with ``auc``, ``found`` and ``record_risk``.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = make_classification(600, flip_y=0.3, random_state=0)
    >>> tree = DecisionTreeClassifier(random_state=0).fit(X[:300], y[:300])
    >>> attack = membership_attack(tree, (X[:300], y[:300]), (X[300:], y[300:]), seed=0)
    >>> attack.leaks, attack.auc > 0.6
    (True, True)
    """
    rng, model = check_seed(seed), check_model(model)
    pool = pool_rows(members, outsiders, person)
    refuse_overlap(pool)
    all_rows, given = len(pool.y), len(pool.labels[0])
    pool = pool.with_few_outsiders(OUTSIDERS_TO_A_MEMBER, rng)
    questioner = Questioner.of(model, pool)
    finding = _find(questioner, all_rows, rng)
    trial, notices = finding.trial, [finding.notice]

    stored = stored_rows(model, pool.X)
    if stored and holds_other_rows(questioner, rng):
        notices.append(
            f"{' and '.join(stored)} holds the rows that it was fitted to, which are not the "
            "members' own. Share it only if you would share those rows."
        )
        stored = {}
    if pool.person is not None:
        notices.append(f"People are counted by {pool.person!r}. Change that with `person=`.")
    if (fitted_to := training_rows(model)) not in (None, given):
        notices.append(
            f"The model was fitted to {fitted_to:,} rows, and members has {given:,}. The counts "
            "are of the members."
        )

    doubt = finding.doubt or _too_few(trial)
    verdict = None if doubt else trial.attack.beats_chance
    people = trial.pool.people
    return MembershipAttack(
        membership=trial.attack,
        record_risk=pd.Series(
            trial.risk(finding.signals)[:given], pool.labels[0], name="record_risk"
        ),
        stored_rows=stored,
        leaks=True if stored else verdict,
        doubt=doubt,
        model=type(steps_of(model)[-1]).__name__,
        attack=ATTACKS[trial.best],
        on_copy=finding.on_copy,
        members=len(np.unique(people[:given])),
        outsiders=len(np.unique(people[~trial.pool.is_member])),
        person=pool.person,
        advice=advise(model, bool(stored), bool(verdict)),
        notices=tuple(filter(None, notices)),
    )

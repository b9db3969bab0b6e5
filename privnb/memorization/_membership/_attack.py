"""``membership_attack``: run the attacks, and check that what they find is the model's doing."""

from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_seed
from privnb._reporting._membership import (
    SUSPICIOUS,
    Membership,
    score_attack,
    share_below,
    strongest_attack,
)
from privnb.errors import InputError
from privnb.memorization._membership._advice import advise
from privnb.memorization._membership._contents import stored_rows, training_rows
from privnb.memorization._membership._estimators import check_model
from privnb.memorization._membership._likelihood import (
    ATTACKS,
    attack_scores,
    likeness_to_training_rows,
)
from privnb.memorization._membership._overlap import refuse_overlap
from privnb.memorization._membership._pool import Pool, pool_rows
from privnb.memorization._membership._report import MembershipAttack
from privnb.memorization._membership._shadows import (
    OUTSIDERS_TO_A_MEMBER,
    Evidence,
    gather_evidence,
)

_MATERIAL = 0.05  # a difference in AUC that would change what the reader does
_UNSETTLED_AUC = 0.6  # an interval that reaches this high clears no model
_LIKE_TRAINING_ROWS = 0.7
_REFIT = (
    "Split one table at random: `A, B, a, b = train_test_split(X, y)`, then "
    "`membership_attack(clone(model).fit(A, a), (A, a), (B, b))`."
)


def _mean_by(codes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(codes, each) for each in scores]) / np.bincount(codes)


def _scores_by_person(signals: np.ndarray, evidence: Evidence, pool: Pool) -> np.ndarray:
    """Equal rows get one score, and so do a person's rows, which are not separate trials."""
    scores = attack_scores(signals, evidence.shadows, evidence.inside)
    # Rounded, or the sums' last bits would rank rows that are tied.
    return _mean_by(pool.people, _mean_by(pool.records, scores)[:, pool.records]).round(9)


def _people_in(rows: np.ndarray, pool: Pool) -> np.ndarray:
    return np.bincount(pool.people, rows) > 0


def _refuse_unlike_sets(unseen: np.ndarray, outsiders: np.ndarray, attack: Membership) -> None:
    """Given the control's scores, for the members that it never saw and for the outsiders."""
    for one, other in ((unseen, outsiders), (outsiders, unseen)):
        control = score_attack(one, other, tries=2 * len(ATTACKS))
        by_rank = control.chance < SUSPICIOUS and control.auc - 0.5 > min(
            _MATERIAL, abs(attack.auc - 0.5) / 2
        )
        at_the_top = control.found_chance < SUSPICIOUS and control.found > attack.found / 2
        if by_rank or at_the_top:
            raise InputError(
                "members and outsiders are not alike: the attack tells them apart even on a copy "
                f"of the model that saw neither (AUC {control.auc:.2f}), so its figures would be "
                "wrong. They may come from different times or places, or one set was resampled. "
                f"{_REFIT} If people have several rows, say whose each is, with "
                "person=(members' ids, outsiders' ids)."
            )


def _doubt(attack: Membership, control: Membership, saw_outsiders: bool) -> str | None:
    """Why the figures neither convict nor clear the model, if they do not."""
    if attack.beats_chance:
        if control.chance < 0.02 and control.auc - 0.5 > (attack.auc - 0.5) / 2 > 0:
            return (
                "No verdict: the attack beats chance, but does nearly as well on a copy that saw "
                "neither set. Use outsiders that were split off at random, or more of them."
            )
    elif saw_outsiders:
        return (
            "No verdict: the model fits the outsiders as well as training rows. Pass outsiders "
            "that it never saw, and all of its training rows as members."
        )
    elif attack.high > _UNSETTLED_AUC:
        return (
            "No verdict: with so few members or outsiders, an attacker could be right up to "
            f"{attack.high:.0%} of the time without it showing. Pass some hundreds of each."
        )
    return None


def _notices(pool: Pool, fitted_to: int | None, unexpected: Membership | None) -> tuple[str, ...]:
    notices, given = [], int(pool.is_member.sum())
    if pool.person is not None:
        notices.append(f"People are counted by {pool.person!r}. Change that with `person=`.")
    if fitted_to not in (None, given):
        notices.append(
            f"The model was fitted to {fitted_to:,} rows, and members has {given:,}. The counts "
            "are of those given. The attack is strongest with exactly the training rows."
        )
    if unexpected:
        notices.append(
            f"A copy fitted to half of the members does leak (AUC {unexpected.auc:.2f}). Check "
            "that they are this model's training rows."
        )
    return tuple(notices)


def _final_step_name(model: Any) -> str:
    model = getattr(model, "best_estimator_", model)
    return _final_step_name(model.steps[-1][1]) if hasattr(model, "steps") else type(model).__name__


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
    outsiders : ``(X, y)`` for other people from the same source, whom the model never saw, such
        as a random test set. Sets that overlap, are swapped or are not alike are refused.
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
    all_rows, pool = len(pool.y), pool.with_few_outsiders(OUTSIDERS_TO_A_MEMBER, rng)
    evidence = gather_evidence(model, pool, rng)

    member, in_control = _people_in(pool.is_member, pool), _people_in(evidence.in_control, pool)
    scores = _scores_by_person(evidence.model, evidence, pool)
    best, attack = strongest_attack([(each[member], each[~member]) for each in scores])

    controls = _scores_by_person(evidence.control, evidence, pool)
    unseen, outside = member & ~in_control, ~member & ~in_control
    if not (unseen.any() and outside.any()):
        raise InputError("Nearly every row has a class of its own. Merge classes, or add rows.")
    for each in controls:
        _refuse_unlike_sets(each[unseen], each[outside], attack)
    _, reverse = strongest_attack([(each[~member], each[member]) for each in scores])
    if reverse.chance < SUSPICIOUS / 10 and reverse.auc > attack.auc:
        raise InputError(
            "members and outsiders seem to be swapped: the model knows the outsiders better. Pass "
            "the training rows first, and then those that it never saw."
        )

    _, expected = strongest_attack([(each[in_control], each[unseen]) for each in controls])
    unexpected = expected.beats_chance and expected.low > attack.high and not attack.beats_chance
    likeness = likeness_to_training_rows(
        evidence.model[2], evidence.shadows[2], evidence.inside, ~pool.is_member
    )
    saw_outsiders = expected.beats_chance and likeness > _LIKE_TRAINING_ROWS
    fitted_to = training_rows(model)
    if saw_outsiders and not attack.beats_chance and fitted_to == all_rows:
        raise InputError(
            f"The model was fitted to the outsiders too: to {fitted_to:,} rows, as many as both "
            f"sets hold. {_REFIT}"
        )
    doubt = _doubt(
        attack, score_attack(controls[best, unseen], controls[best, outside]), saw_outsiders
    )
    stored = stored_rows(model, pool.X)
    verdict = None if doubt else attack.beats_chance
    risk = share_below(scores[best, pool.people[pool.is_member]], scores[best, ~member])
    return MembershipAttack(
        membership=attack,
        record_risk=pd.Series(risk, pool.labels[0], name="record_risk"),
        stored_rows=stored,
        leaks=True if stored else verdict,
        doubt=doubt,
        model=_final_step_name(model),
        attack=ATTACKS[best],
        members=int(member.sum()),
        outsiders=int((~member).sum()),
        person=pool.person,
        advice=advise(model, bool(stored), bool(verdict)),
        notices=_notices(pool, fitted_to, expected if unexpected else None),
    )

"""One run of the attacks on one split, with a control that tests the split itself."""

from dataclasses import dataclass

import numpy as np

from privnb._reporting._membership import (
    SUSPICIOUS,
    Membership,
    score_attack,
    share_below,
    strongest_attack,
)
from privnb.errors import InputError
from privnb.memorization._membership._likelihood import (
    ATTACKS,
    attack_scores,
    likeness_to_training_rows,
)
from privnb.memorization._membership._pool import Pool
from privnb.memorization._membership._shadows import Evidence, Questioner, gather_evidence

_MATERIAL = 0.05  # a difference in AUC that would change what the reader does
_LIKE_TRAINING_ROWS = 0.7


def _mean_by(codes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(codes, each) for each in scores]) / np.bincount(codes)


def _scores_by_person(signals: np.ndarray, evidence: Evidence, pool: Pool) -> np.ndarray:
    """Equal rows get one score, and so do a person's rows, which are not separate trials."""
    scores = attack_scores(signals, evidence.shadows, evidence.inside, evidence.classes)
    # Rounded, or the sums' last bits would rank rows that are tied.
    return _mean_by(pool.people, _mean_by(pool.records, scores)[:, pool.records]).round(9)


def _tells_apart(unseen: np.ndarray, outsiders: np.ndarray, attack: Membership) -> bool:
    """Whether the control, which saw neither, separates them enough to spoil the attack."""
    for one, other in ((unseen, outsiders), (outsiders, unseen)):
        control = score_attack(one, other, tries=2 * len(ATTACKS))
        enough = min(_MATERIAL, abs(attack.auc - 0.5) / 2)
        if control.chance < SUSPICIOUS and control.auc - 0.5 > enough:
            return True
        if control.found_chance < SUSPICIOUS and control.found > attack.found / 2:
            return True
    return False


@dataclass(frozen=True, eq=False)
class Trial:
    """``attack`` is on the model, and ``expected`` on a copy that is known to have seen members.

    ``unlike`` says that the sets differ, whichever of them a model saw.
    """

    pool: Pool
    evidence: Evidence
    best: int
    attack: Membership
    expected: Membership
    unlike: bool
    swapped: bool

    def risk(self, signals: np.ndarray) -> np.ndarray:
        """For each row, the share of outsiders that a model with these signals would rank below."""
        own, reference = (
            _scores_by_person(each, self.evidence, self.pool)[self.best]
            for each in (signals, self.evidence.model)
        )
        outsiders = ~self.pool.people_in(self.pool.is_member)
        return share_below(own[self.pool.people], reference[outsiders])

    def was_fitted_to(self, signals: np.ndarray, rows: np.ndarray) -> bool:
        """Whether a model with these signals fits the rows as the shadows fit their own."""
        shadows, inside = self.evidence.shadows[2], self.evidence.inside
        return likeness_to_training_rows(signals[2], shadows, inside, rows) > _LIKE_TRAINING_ROWS


def run_trial(
    questioner: Questioner, signals: np.ndarray, rng: np.random.Generator, on_copy: bool = False
) -> Trial:
    """Attack the model that gave these signals for the questioner's rows."""
    pool, evidence = questioner.pool, gather_evidence(questioner, signals, rng)
    member, in_control = pool.people_in(pool.is_member), pool.people_in(evidence.in_control)
    unseen, outside = member & ~in_control, ~member & ~in_control
    if not (unseen.any() and outside.any()):
        raise InputError("Nearly every row has a class of its own. Merge classes, or add rows.")

    # The last attack is for a model that was fitted unlike its shadows, which a copy is not.
    scores = _scores_by_person(signals, evidence, pool)[: -1 if on_copy else None]
    best, attack = strongest_attack([(each[member], each[~member]) for each in scores])
    _, reverse = strongest_attack([(each[~member], each[member]) for each in scores])

    controls = _scores_by_person(evidence.control, evidence, pool)
    _, expected = strongest_attack([(each[in_control], each[unseen]) for each in controls])
    control = score_attack(controls[best, unseen], controls[best, outside])
    explained = control.chance < 0.02 and control.auc - 0.5 > (attack.auc - 0.5) / 2 > 0
    unlike = (attack.beats_chance and explained) or any(
        _tells_apart(each[unseen], each[outside], attack) for each in controls
    )
    swapped = reverse.chance < SUSPICIOUS / 10 and reverse.auc > attack.auc
    return Trial(pool, evidence, best, attack, expected, unlike, swapped)

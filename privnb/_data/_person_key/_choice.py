"""Weighing each candidate's name against what its rows show, and choosing among those left."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from privnb._data._person_key._candidates import BARE_NAME, UNRANKED, Candidate, Claim, Rank, Survey, Trait
from privnb._data._person_key._evidence import Agreement, Evidence, Inspected
from privnb._data._person_key._repeats import Repeats
from privnb._notices import listed
from privnb.errors import InputError

# Kappas. Typing errors in one row of twenty still leave 0.8.
_FIXED, _VARIES = 0.7, 0.45
_WITHIN = 0.9  # the share of one key's pairs of rows that must agree on another that contains it
_CONVINCING = 13  # bits: one pair of rows with the same birth date and sex, but not the same age
_MANY = 12  # ids, fewer than which may be the categories of anything
_LARGEST_HOUSEHOLD = 40


@dataclass(frozen=True, eq=False)
class _Key:
    """A candidate that repeats."""

    candidate: Candidate
    repeats: Repeats
    table: Inspected
    at: int

    @cached_property
    def evidence(self) -> Evidence:
        return self.table.evidence(self.at, self.repeats)

    def traits(self, agreement: Agreement) -> dict[Trait, float]:
        """The kappa of each trait. Of a patient's sex and a doctor's, the steadier counts."""
        best: dict[Trait, float] = {}
        for at, trait in self.table.traits.items():
            if at != self.at and not np.isnan(kappa := agreement.kappa[at]):
                best[trait] = max(kappa, best.get(trait, -np.inf))
        return best

    def varies(self, agreement: Agreement, least: float) -> bool:
        traits = self.traits(agreement)
        return min(traits.get(Trait.SEX, 1), traits.get(Trait.BIRTH, 1)) < least

    def keeps_a_person(self, agreement: Agreement) -> bool:
        """Whether the birth date is fixed, or both sex and age, beyond chance."""
        fixed = {trait for trait, kappa in self.traits(agreement).items() if kappa >= _FIXED}
        enough = Trait.BIRTH in fixed or {Trait.SEX, Trait.AGE} <= fixed
        if not enough or self.varies(agreement, _FIXED):
            return False
        return bool(agreement.bits[self.fixed_columns(agreement)].sum() >= _CONVINCING - 3)

    def fixed_columns(self, agreement: Agreement) -> list[int]:
        """The other columns that are fixed, most surprising first."""
        traits = [*self.table.traits]
        # Among many columns, some agree by luck.
        fixed = (agreement.kappa >= 0.9) & (agreement.bits >= np.log2(len(agreement.bits)))
        fixed[traits] = agreement.kappa[traits] >= _FIXED
        fixed[self.at] = False
        found = np.flatnonzero(fixed)
        return [int(at) for at in found[np.argsort(-agreement.bits[found], kind="stable")]]

    @cached_property
    def contradicted(self) -> bool:
        """Whether its rows are plainly those of different people."""
        first, drawn = self.evidence.at_first, self.evidence.at_random
        if self.varies(first, _VARIES) and self.varies(drawn, _VARIES):
            return True
        steady = self.traits(drawn)
        vouched = steady.get(Trait.BIRTH, 0) >= _FIXED or (
            steady.get(Trait.SEX, 0) >= _FIXED and self.repeats.repeated_ids >= _MANY
        )
        return self.evidence.generations and not vouched

    def within(self, other: "_Key") -> float:
        """The share of this key's pairs of rows that the other also takes for one person."""
        agreement = self.evidence.at_random
        return float(agreement.share[other.at]) if agreement.pairs[other.at] else 0.0


def _is_category(key: _Key) -> bool:
    """A bare ``subject`` may be what is taught, and a bare ``student`` a yes or no."""
    candidate, repeats = key.candidate, key.repeats
    if candidate.rank not in (Rank.SUBJECT, Rank.ROLE) or key.keeps_a_person(
        key.evidence.at_random
    ):
        return False
    if repeats.ids <= 2:
        return candidate.rank != Rank.SUBJECT or repeats.rows > 12
    if candidate.wordy and candidate.whose == "subject":
        return not (key.evidence.adjacent and key.evidence.balanced)
    return candidate.wordy and repeats.ids < _MANY and repeats.rows > 20 * repeats.ids


def _named_key_holds(key: _Key) -> bool:
    candidate, drawn = key.candidate, key.evidence.at_random
    if _is_category(key):
        return False
    if candidate.whose == "person" and key.repeats.ids <= _LARGEST_HOUSEHOLD:
        return not key.varies(drawn, _VARIES)  # or it numbers the members of each household
    if not key.contradicted:
        return True
    # Two sites may each have a patient 1. Taking them for one person exposes nobody.
    surely = candidate.rank <= Rank.SUBJECT or (
        candidate.whose == "subject" and not candidate.wordy
    )
    shares_a_home = key.varies(drawn, _VARIES) and any(
        at not in key.table.traits and drawn.bits[at] > _CONVINCING
        for at in key.fixed_columns(drawn)
    )
    return surely and not shares_a_home


def _name_holds(key: _Key) -> bool:
    """Namesakes share a sex, and nothing else."""
    candidate, evidence = key.candidate, key.evidence
    if key.keeps_a_person(evidence.at_first) or _values_hold(key):
        return True
    if candidate.rank == UNRANKED or key.contradicted or key.repeats.repeated_share < 0.5:
        return False
    traits = key.traits(evidence.at_random)
    if ages := [traits[trait] for trait in (Trait.BIRTH, Trait.AGE) if trait in traits]:
        return max(ages) >= _VARIES
    return candidate.rank < BARE_NAME or candidate.full_names or evidence.balanced


def _values_hold(key: _Key) -> bool:
    """Whether the values alone show a person: several things, or one trait, stay fixed."""
    candidate, evidence, table, ids = key.candidate, key.evidence, key.table, key.repeats.ids
    drawn = evidence.at_random
    fixed = key.fixed_columns(drawn)
    if drawn.bits[fixed].sum() < _CONVINCING or key.varies(drawn, _FIXED) or key.contradicted:
        return False
    in_panel = evidence.adjacent and evidence.balanced
    if not in_panel and not candidate.wordy:
        fixed = [at for at in fixed[:_MANY] if not table.follows_from(key.at, at)]
    if candidate.wordy and not in_panel:  # a first name or an occupation goes with a sex
        fixed = [at for at in fixed if table.traits.get(at) is not Trait.SEX]
    if drawn.bits[fixed].sum() < _CONVINCING:
        return False
    traits = [at for at in fixed if at in table.traits]
    levels = np.prod([float(table.combinations(at)) for at in fixed[:4]])
    if not evidence.adjacent and len(fixed) > 1 and 0.8 * levels <= ids <= levels:
        return False  # it numbers the cells of a cross-classification
    if len(traits) >= 2 and key.keeps_a_person(drawn):
        return candidate.shaped or candidate.wordy or key.repeats.repeated_share >= 0.5
    if ids < _MANY and not in_panel:
        return False
    if not (candidate.shaped or candidate.full_names or evidence.adjacent):
        return False
    if Trait.AGE in key.traits(drawn) and not evidence.adjacent and not traits:
        return False
    if traits:
        return bool(drawn.bits[traits].sum() >= _CONVINCING or len(fixed) > len(traits))
    # A code fixes its description, and a postal code a town and so a state: one thing, not two.
    return (candidate.shaped and ids >= _MANY) and any(
        table.combinations(one, other) > 1.2 * max(map(table.combinations, (one, other)))
        for one, other in combinations(fixed[:6], 2)
    )


def _holds(key: _Key, surest_unique: int, length: int) -> bool:
    candidate, evidence = key.candidate, key.evidence
    if candidate.rank > Rank.ROLE_KEY and key.repeats.rows * 2 < length:
        return False  # most rows would be nobody's
    if candidate.rank > surest_unique and surest_unique < Rank.STAFF_KEY:
        # A surer key says that each row is a person, so only the values can say otherwise.
        if not key.keeps_a_person(evidence.at_random):
            return False
    match candidate.claim:
        case Claim.PERSON:
            return _named_key_holds(key)
        case Claim.NAME:
            return _name_holds(key)
        case Claim.HOUSEHOLD:  # of one, or of members who have several rows each
            return key.repeats.repeated_share >= 0.5 and key.keeps_a_person(evidence.at_first)
        case Claim.THING:
            return key.keeps_a_person(evidence.at_random) and _values_hold(key)
        case Claim.ROW:  # pd.concat starts the numbers again; explode repeats them in place
            numbered = not np.isnan(key.table.numbers(key.at)).all()
            return (evidence.adjacent or not numbered) and _values_hold(key)
    return _values_hold(key)


def _standing(key: _Key) -> tuple[bool, int, bool]:
    """The least is the likeliest. A subject beside another key is what is taught."""
    return key.contradicted, key.candidate.rank, key.candidate.whose == "subject"


def _preference(key: _Key) -> tuple[object, ...]:
    """Among keys that name the same people, the one that is most like an id."""
    candidate = key.candidate
    return (
        *_standing(key),
        candidate.claim is not Claim.UNKNOWN,
        not candidate.shaped,
        key.at in key.table.traits,
        -key.repeats.rows,
        -key.repeats.ids,
    )


def _chosen(keys: Sequence[_Key]) -> Hashable:
    best, *others = sorted(keys, key=_preference)
    for other in others:
        # A visit or an account lies within a person.
        contains = best.within(other) >= _WITHIN and other.within(best) < _WITHIN
        unsure = best.candidate.rank >= Rank.BELONGING or _standing(other) == _standing(best)
        credible = other.candidate.rank < UNRANKED or (
            other.candidate.shaped
            and other.at not in other.table.traits
            and (best.candidate.rank == UNRANKED or other.keeps_a_person(other.evidence.at_random))
            and not (best.evidence.balanced and not other.evidence.balanced)
        )
        if contains and unsure and credible and other.candidate.rank != Rank.STAFF_KEY:
            best = other
    rivals = [
        key.candidate.name
        for key in keys
        if key is best
        or (
            _standing(key) == _standing(best)
            and key.candidate.shaped >= best.candidate.shaped
            and max(key.within(best), best.within(key)) < 0.5
        )
    ]
    if len(rivals) > 1:
        lines = " or ".join(f"person={name!r}" for name in rivals[:4])
        raise InputError(
            f"Each of {listed(rivals)} could say whose row it is, and they disagree. Say whom to "
            f"protect with {lines}, or pass person=False if each row is a different person."
        )
    return best.candidate.name


def choose_person(
    surveyed: Survey, repeats: Sequence[Repeats], rows: pd.DataFrame, length: int
) -> Hashable | None:
    """The person's key in a table of ``length`` rows, given the ``rows_to_inspect``."""
    counted = list(zip(surveyed.candidates, repeats, strict=True))
    if not any(each.repeated_ids for each in repeats):
        return None
    table = Inspected(rows, surveyed.traits, length)
    unique = [c.rank for c, each in counted if not each.repeated_ids and each.rows * 2 > length]
    keys = [_Key(c, each, table, table.place(c.name)) for c, each in counted if each.repeated_ids]
    keys = [key for key in keys if _holds(key, min(unique, default=UNRANKED), length)]
    return _chosen(keys) if keys else None

"""Weighing each candidate's name against what its rows show, and choosing among those left."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from privnb._data._person_key._candidates import (
    BARE_NAME,
    UNRANKED,
    Candidate,
    Claim,
    Shape,
    Survey,
    Trait,
    make_a_person,
)
from privnb._data._person_key._evidence import (
    CONVINCING,
    FIXED,
    VARIES,
    Agreement,
    Evidence,
    Inspected,
)
from privnb._data._person_key._households import LARGEST_HOUSEHOLD, refuse_two_column_key
from privnb._data._person_key._repeats import Repeats
from privnb._data._person_name import Rank
from privnb._reporting._notices import listed
from privnb.errors import InputError

_WITHIN = 0.9  # the share of one key's pairs of rows that must agree on another that contains it
_STEADIER = 0.05  # in kappa
_MANY = 12  # ids, fewer than which may be the categories of anything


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
        fixed = {trait for trait, kappa in self.traits(agreement).items() if kappa >= FIXED}
        if not make_a_person(fixed) or self.varies(agreement, FIXED):
            return False
        return bool(agreement.bits[self.fixed_columns(agreement)].sum() >= CONVINCING - 3)

    def fixed_columns(self, agreement: Agreement) -> list[int]:
        """The other columns that are fixed, most surprising first."""
        traits = [*self.table.traits]
        fixed = (agreement.kappa >= 0.9) & (agreement.bits >= self.table.luck)
        fixed[traits] = agreement.kappa[traits] >= FIXED
        fixed[self.at] = False
        found = np.flatnonzero(fixed)
        return [int(at) for at in found[np.argsort(-agreement.bits[found], kind="stable")]]

    @cached_property
    def contradicted(self) -> bool:
        """Whether its rows are plainly those of different people."""
        first, drawn = self.evidence.at_first, self.evidence.at_random
        if self.varies(first, VARIES) and self.varies(drawn, VARIES):
            return True
        steady = self.traits(drawn)
        vouched = steady.get(Trait.BIRTH, 0) >= FIXED or (
            steady.get(Trait.SEX, 0) >= FIXED and self.repeats.repeated_ids >= _MANY
        )
        return self.evidence.generations and not vouched

    @cached_property
    def fixed_traits(self) -> set[Trait]:
        kappas = self.traits(self.evidence.at_random)
        return {trait for trait, kappa in kappas.items() if kappa >= FIXED} - {Trait.LIKELY}

    @property
    def in_panel(self) -> bool:
        """Whether it is laid out as a panel's unit is, and not as its time."""
        evidence, repeats = self.evidence, self.repeats
        return evidence.balanced and (evidence.adjacent or repeats.ids > repeats.largest)

    @property
    def has_occasions(self) -> bool:
        """Whether each id has a visit or a wave once, as a cluster of people would not."""
        drawn, at = self.evidence.at_random, self.table.occasions
        expected = drawn.pairs[at] * drawn.chance[at]
        once = (expected >= 8) & (drawn.agreeing[at] <= 0.02 * expected)
        return self.evidence.adjacent and bool(once.any())

    def within(self, other: "_Key") -> float:
        """The share of this key's pairs of rows that the other also takes for one person."""
        agreement = self.evidence.at_random
        return float(agreement.share[other.at]) if agreement.pairs[other.at] else 0.0


def _is_category(key: _Key) -> bool:
    """A ``subject`` may be what is taught, a ``student`` a yes or no, and a ``pid`` a party."""
    candidate, repeats, evidence = key.candidate, key.repeats, key.evidence
    if candidate.rank in (Rank.SUBJECT_KEY, Rank.ROLE_KEY) or key.keeps_a_person(
        evidence.at_random
    ):
        return False
    if repeats.ids <= 2:
        return candidate.rank == Rank.ROLE or repeats.rows > _MANY
    if candidate.wordy and candidate.whose == "subject":
        return not (evidence.adjacent and evidence.balanced) and repeats.rows > 5 * repeats.ids
    crowded = repeats.ids < _MANY and repeats.rows > 20 * repeats.ids
    return crowded and not evidence.adjacent and (candidate.wordy or candidate.rank > Rank.ROLE)


def _numbers_members(key: _Key) -> bool:
    """Whether it starts again in each family, which has a first member and seldom a tenth."""
    repeats, drawn = key.repeats, key.evidence.at_random
    if key.candidate.whose not in ("person", "child", "member") or key.keeps_a_person(drawn):
        return False
    if repeats.ids <= LARGEST_HOUSEHOLD and key.varies(drawn, VARIES):
        return True
    crowded = repeats.largest > max(0.08 * repeats.rows, 2.5 * repeats.rows / repeats.ids, 20)
    first = (key.table.numbers(key.at) <= 5).mean() > 0.2
    return crowded and bool(first) and not key.evidence.adjacent


def _named_key_holds(key: _Key) -> bool:
    candidate, drawn = key.candidate, key.evidence.at_random
    if _is_category(key) or _numbers_members(key):
        return False
    if not key.contradicted:
        return True
    # Two sites may each have a patient 1. Taking them for one person exposes nobody.
    surely = candidate.rank <= Rank.SUBJECT or (candidate.whose == "subject" and candidate.shape)
    shared = [
        at for at in key.fixed_columns(drawn) if key.table.traits.get(at) in (None, Trait.HOME)
    ]
    household = key.varies(drawn, VARIES) and (drawn.bits[shared] > CONVINCING).any()
    return bool(surely and not household)


def _name_holds(key: _Key) -> bool:
    """Namesakes share a sex, and nothing else."""
    candidate, evidence = key.candidate, key.evidence
    if key.keeps_a_person(evidence.at_first) or _values_hold(key):
        return True
    part_of_a_name = candidate.rank == UNRANKED and not candidate.full_names
    if part_of_a_name or key.contradicted or _is_category(key):
        return False
    traits = key.traits(evidence.at_random)
    if ages := [traits[trait] for trait in (Trait.BIRTH, Trait.AGE) if trait in traits]:
        return max(ages) >= VARIES and key.repeats.repeated_share > 0.5
    personal = candidate.rank < BARE_NAME or candidate.full_names
    return (personal and key.repeats.repeated_share > 0.5) or evidence.balanced or key.has_occasions


def _witnesses(key: _Key) -> list[int]:
    """The fixed columns, but for those that a column of its kind would fix in any table."""
    table, fixed = key.table, key.fixed_columns(key.evidence.at_random)
    if key.in_panel:
        return fixed
    if key.candidate.wordy:  # a first name or an occupation goes with a sex, and a people
        implied = [Trait.SEX] if key.candidate.full_names else [Trait.SEX, Trait.OTHER]
        return [at for at in fixed if table.traits.get(at) not in implied]
    return [at for at in fixed[:_MANY] if not table.follows_from(key.at, at)]


def _values_hold(key: _Key) -> bool:
    """Whether the values alone show a person: a trait, or two unrelated things, stay fixed."""
    candidate, repeats, table = key.candidate, key.repeats, key.table
    drawn, adjacent = key.evidence.at_random, key.evidence.adjacent
    if drawn.bits[key.fixed_columns(drawn)].sum() < CONVINCING:
        return False
    if key.varies(drawn, FIXED) or key.contradicted:
        return False
    fixed = _witnesses(key)
    if drawn.bits[fixed].sum() < CONVINCING - 3:
        return False
    levels = np.prod([float(table.combinations(at)) for at in fixed[:4]])
    coded, numbered = candidate.shape >= Shape.CODE, candidate.shape is Shape.SERIAL
    if not (adjacent or coded) and len(fixed) > 1 and 0.8 * levels <= repeats.ids <= levels:
        return False  # it numbers the cells of a cross-classification
    traits = [at for at in fixed if at in table.traits]
    if traits and key.keeps_a_person(drawn):
        return coded or numbered or candidate.wordy or repeats.repeated_share >= 0.5

    # Less is fixed, so the column itself must look like a key, and not like a score or a count.
    if repeats.ids < _MANY and not key.in_panel:
        return False
    numbered &= repeats.largest < 0.1 * repeats.rows and (adjacent or repeats.ids >= 3 * _MANY)
    if not (coded or numbered or candidate.full_names or key.in_panel) and not (
        traits and (adjacent or candidate.wordy)
    ):
        return False
    if traits:
        return bool(drawn.kappa[traits].max() >= 0.8)
    named = [kappa for trait, kappa in key.traits(drawn).items() if trait is not Trait.LIKELY]
    if (named and max(named) < VARIES) or not candidate.shape or repeats.ids < _MANY:
        return False
    # A code fixes its description, and a postal code a town and so a state: one thing, not two.
    return any(
        table.combinations(one, other) > 1.2 * max(map(table.combinations, (one, other)))
        for one, other in combinations(fixed[:6], 2)
    )


def _is_followed(key: _Key) -> bool:
    """Whether something with no traits to go by is seen wave after wave, or has a UUID."""
    repeats, drawn = key.repeats, key.evidence.at_random
    if repeats.ids < _MANY or repeats.repeated_share < 0.5:
        return False
    if key.varies(drawn, FIXED) or key.contradicted:
        return False
    return key.candidate.shape is Shape.TOKEN or (key.has_occasions and not key.candidate.wordy)


def _holds(key: _Key, surest_unique: int, length: int) -> bool:
    """``surest_unique`` is the best rank among the candidates that never repeat."""
    candidate, evidence = key.candidate, key.evidence
    if candidate.rank > Rank.ROLE_KEY and key.repeats.rows * 2 < length:
        return False  # most rows would be nobody's
    outranked = surest_unique < min(candidate.rank, Rank.STAFF_KEY)
    if surest_unique == Rank.RECORD and candidate.claim is not Claim.PERSON:
        outranked = False  # a record may be a visit
    if outranked and not key.keeps_a_person(evidence.at_random):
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
        case Claim.ROW:  # explode repeats the numbers in place; pd.concat may start them anew
            numbered = not np.isnan(key.table.numbers(key.at)).all()
            if numbered and not evidence.adjacent:
                return key.keeps_a_person(evidence.at_random) and _values_hold(key)
    return _values_hold(key) or _is_followed(key)


def _standing(key: _Key) -> tuple[bool, int, bool, bool]:
    """The least is the likeliest. A subject beside another key is what is taught."""
    candidate = key.candidate
    return key.contradicted, candidate.rank, candidate.whose == "subject", not key.fixed_traits


def _preference(key: _Key) -> tuple[object, ...]:
    """Among keys that name the same people, the one that is most like an id comes first."""
    candidate, repeats = key.candidate, key.repeats
    unlike = not candidate.shape, key.at in key.table.traits, candidate.claim is not Claim.UNKNOWN
    return *_standing(key), *unlike, -repeats.rows, -repeats.ids, -candidate.shape


def _takes_over(outer: _Key, inner: _Key) -> bool:
    """Whether ``inner`` is a visit or an account, and ``outer`` the person who has several."""
    if inner.within(outer) < _WITHIN or outer.within(inner) >= _WITHIN or outer.contradicted:
        return False
    if inner.candidate.rank < Rank.BELONGING:
        return _standing(outer) == _standing(inner)
    if not inner.fixed_traits <= outer.fixed_traits or outer.candidate.rank == Rank.STAFF_KEY:
        return False
    if outer.candidate.rank < UNRANKED:
        return True
    # An income is fixed too, and now and then two people have the same.
    if (
        inner.evidence.balanced
        and not outer.evidence.balanced
        and inner.repeats.ids < 1.5 * outer.repeats.ids
    ):
        return False
    like_a_key = bool(outer.candidate.shape) and outer.at not in outer.table.traits
    personal = outer.keeps_a_person(outer.evidence.at_random)
    return like_a_key and (personal or inner.candidate.rank == UNRANKED)


def _merges_namesakes(name: _Key, key: _Key) -> bool:
    """Whether an id splits the holders of a name into people with traits of their own."""
    if name.candidate.claim is not Claim.NAME or key.candidate.claim is not Claim.PERSON:
        return False
    by_name, by_id = (each.traits(each.evidence.at_random) for each in (name, key))
    steadier = any(
        by_id.get(trait, 0) >= max(FIXED, by_name.get(trait, 1) + _STEADIER)
        for trait in (Trait.SEX, Trait.BIRTH, Trait.AGE)
    )
    return steadier and key.within(name) >= _WITHIN and not key.contradicted


def _chosen(keys: Sequence[_Key]) -> Hashable:
    keys = [key for key in keys if not any(_merges_namesakes(key, other) for other in keys)]
    best, *others = sorted(keys, key=_preference)
    for other in others:
        if _takes_over(other, best):
            best = other
    # With neither a name nor a trait to go by, a clinic looks much like its patients.
    agreeing = 0.5 if best.candidate.rank < UNRANKED or best.fixed_traits else _WITHIN
    rivals = [
        key.candidate.name
        for key in keys
        if key is best
        or (
            _standing(key) == _standing(best)
            and key.candidate.shape >= min(best.candidate.shape, Shape.CODE)
            and max(key.within(best), best.within(key)) < agreeing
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
    table = Inspected(rows, surveyed, length)
    unique = [c.rank for c, each in counted if not each.repeated_ids and each.rows * 2 > length]
    keys = [_Key(c, each, table, table.place(c.name)) for c, each in counted if each.repeated_ids]
    surest_unique = min(unique, default=UNRANKED)
    held = [key for key in keys if _holds(key, surest_unique, length)]
    if surest_unique > Rank.ROLE_KEY and all(k.candidate.claim is Claim.HOUSEHOLD for k in held):
        for key in keys:
            if not _numbers_members(key) and not key.keeps_a_person(key.evidence.at_random):
                refuse_two_column_key(table, key.candidate, key.repeats, key.evidence.adjacent)
    return _chosen(held) if held else None

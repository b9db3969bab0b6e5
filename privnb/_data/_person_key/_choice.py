"""Weighing each candidate's name against what its rows show, and choosing among those left."""

from collections.abc import Hashable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from privnb._data._person_key._candidates import (
    BARE_NAME,
    UNRANKED,
    Claim,
    KeyClues,
    Shape,
    Trait,
    make_a_person,
)
from privnb._data._person_key._evidence import (
    CONVINCING,
    FIXED,
    MANY_IDS,
    VARIES,
    Agreement,
    InspectedRows,
    RepeatedKey,
)
from privnb._data._person_key._repeats import Repeats
from privnb._data._person_name import Rank, TwoColumnKeyError, names_a_member
from privnb._reporting._notices import list_names
from privnb.errors import InputError

_WITHIN = 0.9  # the share of one key's pairs of rows that must agree on another that contains it
_STEADIER = 0.05  # in kappa
_LARGEST_HOUSEHOLD = 40
_BESIDE = 3  # columns, within which a member's number with no telling name is sought


def _is_category(key: RepeatedKey) -> bool:
    """Whether it holds categories: a ``subject`` may be what is taught, and a ``pid`` a party."""
    candidate, repeats = key.candidate, key.repeats
    if candidate.rank in (Rank.SUBJECT_KEY, Rank.ROLE_KEY) or key.keeps_a_person(key.at_random):
        return False
    if repeats.ids <= 2:
        return candidate.rank == Rank.ROLE or repeats.rows > MANY_IDS
    if candidate.wordy and candidate.whose == "subject":
        return not (key.adjacent and key.balanced) and repeats.rows > 5 * repeats.ids
    common = repeats.ids < MANY_IDS and repeats.rows > 20 * repeats.ids
    return common and not key.adjacent and (candidate.wordy or candidate.rank > Rank.ROLE)


def _numbers_members(key: RepeatedKey) -> bool:
    """Whether it starts again in each family, which has a first member and seldom a tenth."""
    repeats, drawn = key.repeats, key.at_random
    if key.candidate.whose not in ("person", "child", "member") or key.keeps_a_person(drawn):
        return False
    if repeats.ids <= _LARGEST_HOUSEHOLD and key.varies(drawn, VARIES):
        return True
    common = repeats.largest > max(0.08 * repeats.rows, 2.5 * repeats.rows / repeats.ids, 20)
    first = (key.table.numbers(key.at) <= 5).mean() > 0.2
    return common and bool(first) and not key.adjacent


def _named_key_is_person(key: RepeatedKey) -> bool:
    candidate, drawn = key.candidate, key.at_random
    if _is_category(key) or _numbers_members(key):
        return False
    if not key.is_contradicted:
        return True
    # Two sites may each have a patient 1. Taking them for one person exposes nobody.
    surely = candidate.rank <= Rank.SUBJECT or (candidate.whose == "subject" and candidate.shape)
    traits = key.table.traits
    shared = [at for at in key.fixed_columns(drawn) if traits.get(at) in (None, Trait.HOME)]
    household = key.varies(drawn, VARIES) and (drawn.bits[shared] > CONVINCING).any()
    return bool(surely and not household)


def _name_is_person(key: RepeatedKey) -> bool:
    """Whether equal names are one person, and not namesakes, who share a sex and nothing else."""
    candidate = key.candidate
    if key.keeps_a_person(key.at_first) or _values_show_person(key):
        return True
    part_of_a_name = candidate.rank == UNRANKED and not candidate.full_names
    if part_of_a_name or key.is_contradicted or _is_category(key):
        return False
    traits = key.traits(key.at_random)
    if ages := [traits[trait] for trait in (Trait.BIRTH, Trait.AGE) if trait in traits]:
        return max(ages) >= VARIES and key.repeats.repeated_share > 0.5
    personal = candidate.rank < BARE_NAME or candidate.full_names
    return (personal and key.repeats.repeated_share > 0.5) or key.balanced or key.has_occasions


def _independent_fixed_columns(key: RepeatedKey) -> list[int]:
    """The fixed columns, but for those that a column of its kind would fix in any table."""
    table, fixed = key.table, key.fixed_columns(key.at_random)
    if key.in_panel:
        return fixed
    if key.candidate.wordy:  # a first name or an occupation goes with a sex, and a people
        implied = [Trait.SEX] if key.candidate.full_names else [Trait.SEX, Trait.OTHER]
        return [at for at in fixed if table.traits.get(at) not in implied]
    return [at for at in fixed[:MANY_IDS] if not table.follows_from(key.at, at)]


def _values_show_person(key: RepeatedKey) -> bool:
    """Whether the values alone show a person: a trait, or two unrelated things, stay fixed."""
    candidate, repeats, table, drawn = key.candidate, key.repeats, key.table, key.at_random
    if drawn.bits[key.fixed_columns(drawn)].sum() < CONVINCING:
        return False
    if key.varies(drawn, FIXED) or key.is_contradicted:
        return False
    fixed = _independent_fixed_columns(key)
    if drawn.bits[fixed].sum() < CONVINCING - 3:
        return False
    levels = np.prod([float(table.combinations(at)) for at in fixed[:4]])
    coded, numbered = candidate.shape >= Shape.CODE, candidate.shape is Shape.SERIAL
    if not (key.adjacent or coded) and len(fixed) > 1 and 0.8 * levels <= repeats.ids <= levels:
        return False  # it numbers the combinations of those columns
    traits = [at for at in fixed if at in table.traits]
    if traits and key.keeps_a_person(drawn):
        return coded or numbered or candidate.wordy or repeats.repeated_share >= 0.5

    # Less is fixed, so the column itself must look like a key, and not like a score or a count.
    if repeats.ids < MANY_IDS and not key.in_panel:
        return False
    numbered &= repeats.largest < 0.1 * repeats.rows and (
        key.adjacent or repeats.ids >= 3 * MANY_IDS
    )
    like_a_key = coded or numbered or candidate.full_names or key.in_panel
    if not like_a_key and not (traits and (key.adjacent or candidate.wordy)):
        return False
    if traits:
        return bool(drawn.kappa[traits].max() >= 0.8)
    # Over the years of a panel, people marry, study and move.
    silent = (Trait.LIKELY, Trait.OTHER, Trait.HOME) if key.in_panel else (Trait.LIKELY,)
    named = [kappa for trait, kappa in key.traits(drawn).items() if trait not in silent]
    if (named and max(named) < VARIES) or not candidate.shape or repeats.ids < MANY_IDS:
        return False
    # A code fixes its description, and a postal code a town and so a state: one thing, not two.
    return any(
        table.combinations(one, other) > 1.2 * max(map(table.combinations, (one, other)))
        for one, other in combinations(fixed[:6], 2)
    )


def _is_panel_unit(key: RepeatedKey) -> bool:
    """Whether something with no traits to go by is seen wave after wave, or has a UUID."""
    repeats, drawn = key.repeats, key.at_random
    if repeats.ids < MANY_IDS or repeats.repeated_share < 0.5:
        return False
    if key.varies(drawn, FIXED) or key.is_contradicted:
        return False
    return key.candidate.shape is Shape.TOKEN or (key.has_occasions and not key.candidate.wordy)


def _may_be_person(key: RepeatedKey, surest_unique: int, length: int) -> bool:
    """Whether it may be the person. ``surest_unique`` is the best rank of those with no repeats."""
    candidate = key.candidate
    if candidate.rank > Rank.ROLE_KEY and key.repeats.rows * 2 < length:
        return False  # most rows would be nobody's
    outranked = surest_unique < min(candidate.rank, Rank.STAFF_KEY)
    if surest_unique == Rank.RECORD and candidate.claim is not Claim.PERSON:
        outranked = False  # a record may be a visit
    if outranked and not key.keeps_a_person(key.at_random):
        return False
    match candidate.claim:
        case Claim.PERSON:
            return _named_key_is_person(key)
        case Claim.NAME:
            return _name_is_person(key)
        case Claim.HOUSEHOLD:  # of one, or of members who have several rows each
            return key.repeats.repeated_share >= 0.5 and key.keeps_a_person(key.at_first)
        case Claim.THING:
            return key.keeps_a_person(key.at_random) and _values_show_person(key)
        case Claim.ROW:  # explode repeats the numbers in place; pd.concat may start them anew
            numbered = not np.isnan(key.table.numbers(key.at)).all()
            if numbered and not key.adjacent:
                return key.keeps_a_person(key.at_random) and _values_show_person(key)
    return _values_show_person(key) or _is_panel_unit(key)


def _standing(key: RepeatedKey) -> tuple[bool, int, bool, bool]:
    """Rank a key, the likeliest first. A subject beside another key is what is taught."""
    candidate = key.candidate
    return key.is_contradicted, candidate.rank, candidate.whose == "subject", not key.fixed_traits


def _preference(key: RepeatedKey) -> tuple[object, ...]:
    """Rank keys that name the same people, the one that is most like an id first."""
    candidate, repeats = key.candidate, key.repeats
    unlike = not candidate.shape, key.at in key.table.traits, candidate.claim is not Claim.UNKNOWN
    return *_standing(key), *unlike, -repeats.rows, -repeats.ids, -candidate.shape


def _is_owner_of(outer: RepeatedKey, inner: RepeatedKey) -> bool:
    """Whether ``inner`` is a visit or an account, and ``outer`` the person who has several."""
    if inner.within(outer) < _WITHIN or outer.within(inner) >= _WITHIN or outer.is_contradicted:
        return False
    if inner.candidate.rank < Rank.BELONGING:
        return _standing(outer) == _standing(inner)
    if not inner.fixed_traits <= outer.fixed_traits or outer.candidate.rank == Rank.STAFF_KEY:
        return False
    if outer.candidate.rank < UNRANKED:
        return True
    # An income is fixed too, and now and then two people have the same.
    if inner.balanced and not outer.balanced and inner.repeats.ids < 1.5 * outer.repeats.ids:
        return False
    like_a_key = bool(outer.candidate.shape) and outer.at not in outer.table.traits
    personal = outer.keeps_a_person(outer.at_random)
    return like_a_key and (personal or inner.candidate.rank == UNRANKED)


def _merges_namesakes(name: RepeatedKey, key: RepeatedKey) -> bool:
    """Whether an id splits the holders of a name into people with traits of their own."""
    if name.candidate.claim is not Claim.NAME or key.candidate.claim is not Claim.PERSON:
        return False
    by_name, by_id = (each.traits(each.at_random) for each in (name, key))
    steadier = any(
        by_id.get(trait, 0) >= max(FIXED, by_name.get(trait, 1) + _STEADIER)
        for trait in (Trait.SEX, Trait.BIRTH, Trait.AGE)
    )
    return steadier and key.within(name) >= _WITHIN and not key.is_contradicted


def _pick_best(keys: Sequence[RepeatedKey]) -> Hashable:
    keys = [key for key in keys if not any(_merges_namesakes(key, other) for other in keys)]
    best, *others = sorted(keys, key=_preference)
    for other in others:
        if _is_owner_of(other, best):
            best = other
    # With neither a name nor a trait to go by, a clinic looks much like its patients.
    agreeing = 0.5 if best.candidate.rank < UNRANKED or best.fixed_traits else _WITHIN
    shape = min(best.candidate.shape, Shape.CODE)
    peers = [k for k in keys if _standing(k) == _standing(best) and k.candidate.shape >= shape]
    rivals = [
        key.candidate.name
        for key in peers
        if key is best or max(key.within(best), best.within(key)) < agreeing
    ]
    if len(rivals) > 1:
        lines = " or ".join(f"person={name!r}" for name in rivals[:4])
        raise InputError(
            f"Each of {list_names(rivals)} could say whose row it is, and they disagree. Say whom "
            f"to protect with {lines}, or pass person=False if each row is a different person."
        )
    return best.candidate.name


def _shows_a_person(table: InspectedRows, agreement: Agreement) -> bool:
    fixed = [at for at in table.traits if agreement.kappa[at] >= FIXED]
    enough = make_a_person({table.traits[at] for at in fixed})
    return enough and bool(agreement.bits[fixed].sum() >= CONVINCING)


def _is_member(household: RepeatedKey, at: int) -> bool:
    """Whether rows that share the household and this column are one person's."""
    table = household.table
    if at in (household.at, *table.traits) or not 1 < table.combinations(at) <= _LARGEST_HOUSEHOLD:
        return False
    within, across = household.agreement_given(at)
    if household.candidate.claim is Claim.HOUSEHOLD and names_a_member(table.names[at]):
        sexes = [within.kappa[at] for at, trait in table.traits.items() if trait is Trait.SEX]
        return bool(within.pairs[at]) and not any(kappa < FIXED for kappa in sexes)
    # A band of age and sex fixes both in any household.
    return _shows_a_person(table, within) and not _shows_a_person(table, across)


def _refuse_two_column_key(key: RepeatedKey) -> None:
    """Raise, with the line to type, if this is a household whose members have several rows each."""
    table, household = key.table, key.candidate
    if _numbers_members(key) or key.keeps_a_person(key.at_random):
        return
    if household.claim is not Claim.HOUSEHOLD:
        if not household.shape or not {Trait.SEX, Trait.BIRTH} & {*table.traits.values()}:
            return
        if household.shape < Shape.CODE and not key.adjacent:
            return
    named = [at for at, name in enumerate(table.names) if names_a_member(name)]
    beside = sorted(range(len(table.names)), key=lambda at: abs(at - key.at - 0.5))[: 2 * _BESIDE]
    for at in dict.fromkeys([*named, *beside]):
        if _is_member(key, at):
            raise TwoColumnKeyError(household.name, table.names[at])


def choose_person(
    clues: KeyClues, repeats: Sequence[Repeats], rows: pd.DataFrame, length: int
) -> Hashable | None:
    """The person's key in a table of ``length`` rows, given the ``rows_to_inspect``."""
    counted = list(zip(clues.candidates, repeats, strict=True))
    if not any(each.repeated_ids for each in repeats):
        return None
    table = InspectedRows(rows, clues, length)
    unique = [c.rank for c, each in counted if not each.repeated_ids and each.rows * 2 > length]
    keys = [RepeatedKey(c, each, table) for c, each in counted if each.repeated_ids]
    surest_unique = min(unique, default=UNRANKED)
    held = [key for key in keys if _may_be_person(key, surest_unique, length)]
    if surest_unique > Rank.ROLE_KEY and all(k.candidate.claim is Claim.HOUSEHOLD for k in held):
        for key in keys:
            _refuse_two_column_key(key)
    return _pick_best(held) if held else None

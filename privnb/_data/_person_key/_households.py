"""A key that takes two columns: a household's id, and a member's number within it."""

import numpy as np

from privnb._data._person_key._candidates import Candidate, Claim, Shape, Trait, make_a_person
from privnb._data._person_key._evidence import CONVINCING, FIXED, Agreement, Inspected
from privnb._data._person_key._repeats import Repeats
from privnb._data._person_name import TwoColumnKeyError, names_a_member

LARGEST_HOUSEHOLD = 40
_BESIDE = 3  # columns, within which a number with no telling name is sought


def _shows_a_person(table: Inspected, agreement: Agreement) -> bool:
    fixed = [at for at in table.traits if agreement.kappa[at] >= FIXED]
    enough = make_a_person({table.traits[at] for at in fixed})
    return enough and bool(agreement.bits[fixed].sum() >= CONVINCING)


def _is_member(table: Inspected, household: Candidate, repeats: Repeats, at: int) -> bool:
    """Whether rows that share the household and this column are one person's."""
    key = table.place(household.name)
    if at == key or at in table.traits or not 1 < table.combinations(at) <= LARGEST_HOUSEHOLD:
        return False
    within, across = table.members(key, repeats, at)
    if household.claim is Claim.HOUSEHOLD and names_a_member(table.names[at]):
        sexes = [within.kappa[at] for at, trait in table.traits.items() if trait is Trait.SEX]
        return bool(within.pairs[at]) and not any(kappa < FIXED for kappa in sexes)
    # A band of age and sex fixes both in any household.
    return _shows_a_person(table, within) and not _shows_a_person(table, across)


def refuse_two_column_key(
    table: Inspected, household: Candidate, repeats: Repeats, adjacent: bool
) -> None:
    """Raise, with the line to type, if this candidate's members have several rows each."""
    key = table.place(household.name)
    if household.claim is not Claim.HOUSEHOLD:
        if not household.shape or not {Trait.SEX, Trait.BIRTH} & {*table.traits.values()}:
            return
        if household.shape < Shape.CODE and not adjacent:
            return
    named = [at for at, name in enumerate(table.names) if names_a_member(name)]
    places = np.arange(len(table.names))
    beside = places[np.argsort(np.abs(places - key - 0.5), kind="stable")][: 2 * _BESIDE]
    for at in dict.fromkeys([*named, *map(int, beside)]):
        if _is_member(table, household, repeats, at):
            raise TwoColumnKeyError(household.name, table.names[at])

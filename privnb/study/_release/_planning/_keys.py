"""Which tokens are equal, and which links say as much about a person as a trait does."""

from dataclasses import replace

import numpy as np
import pandas as pd

from privnb.study._release._cohorts import link_by_person, strict_strata
from privnb.study._release._columns._cells import (
    cells_at,
    count_holders,
    distinct_ids,
    distinct_pairs,
    sample_rows,
)
from privnb.study._release._columns._lookups import Links
from privnb.study._release._stored._memory import name_of
from privnb.study._release._treatment import PERSON, Plan, Treatment, dropped, place_name, places_of
from privnb.study._structure._schema import Place, Schema

_MOST_SITES = 200


def name_spaces(schema: Schema, plan: Plan, settled: set[Place]) -> None:
    """Name each kind of token after a column, since guesses at what it names may change."""
    entities: dict[object, list[Place]] = {}
    for place in sorted(places_of(plan, "token"), key=name_of):
        entities.setdefault(schema.entities.get(place, place), []).append(place)
    for entity, places in entities.items():
        if earlier := [plan[place] for place in places if place in settled]:
            treatment = replace(earlier[0], groups=False)
        elif entity == schema.person_entity:
            treatment = Treatment("token", namespace=PERSON)
        else:
            exact = any(_spelling_counts(cells_at(schema, place)) for place in places)
            treatment = Treatment("token", namespace=ascii(name_of(places[0])), exact=exact)
        plan.update({place: treatment for place in places if place not in settled})


def _spelling_counts(column: pd.Series) -> bool:
    """Whether it is a key in which ``aB`` and ``Ab``, or ``08`` and ``008``, are two things."""
    if (
        column.dtype.kind in "biufmM"
        or not column.iloc[sample_rows(len(column))].dropna().is_unique
    ):
        return False
    codes = distinct_ids(column)[0]
    spelt = column[codes >= 0]
    return bool(codes.max(initial=-1) + 1 < len(spelt) and spelt.is_unique)


def _fixed_links(schema: Schema, plan: Plan) -> dict[Place, int]:
    """Links that people share and never change, such as their site, and their sizes."""
    found = {}
    for place in places_of(plan, "token"):
        people = schema.people[place[0]]
        if people is None or plan[place].namespace == PERSON:
            continue
        rows = np.flatnonzero(np.isin(people, people[sample_rows(len(people))[:200]]))
        for chosen in (rows, None):
            codes, ids = distinct_ids(cells_at(schema, place, chosen))
            whose = people if chosen is None else people[chosen]
            owners = distinct_pairs(codes, whose)[1]
            if len(owners) != len(np.unique(owners)):
                break
        else:
            if len(owners) and count_holders(codes, len(ids), whose).max() > 1:
                found[place] = len(ids)
    return dict(sorted(found.items(), key=lambda item: (item[1], name_of(item[0]))))


def _can_group(schema: Schema, plan: Plan, place: Place, sites: int, k: int) -> bool:
    sizes = np.bincount(strict_strata(schema, {**plan, place: replace(plan[place], groups=True)}))
    before = np.bincount(strict_strata(schema, plan))
    fits = sizes[sizes < k].sum() == before[before < k].sum() and len(sizes) <= _MOST_SITES
    return bool(fits and np.count_nonzero(link_by_person(schema, place)) >= 2 * k * sites)


def group_by_sites(schema: Schema, plan: Plan, links: Links, k: int, *, is_first: bool) -> None:
    """Form classes within each person's site, or else keep quiet about what the sites are.

    A link may prove to be a site only in a later extract, when the classes are already formed.
    """
    for place, count in _fixed_links(schema, plan).items():
        if plan[place].groups or (is_first and _can_group(schema, plan, place, count, k)):
            plan[place] = replace(plan[place], groups=True)
            continue
        reason = f"would add to the traits of those whom {place_name(place)} leads to it"
        reached: set[str] = set()
        for key, sources in links.items():
            if any(source == place or source[0] in reached for source in sources):
                reached.add(key[0])
                plan.update(dict.fromkeys(places_of(plan, "detail", table=key[0]), dropped(reason)))

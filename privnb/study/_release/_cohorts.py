"""Who is released, and with which labels, so that all the releases together hide people among k."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._codes import group, group_representatives
from privnb._reporting._notices import count_of, list_names
from privnb.errors import Infeasible, InputError
from privnb.study._release._columns._cells import cells_at, distinct_ids
from privnb.study._release._columns._traits import BIRTH, Traits, label_traits
from privnb.study._release._stored._memory import Memory, name_of
from privnb.study._release._treatment import Plan, filled_roles, place_name, places_of
from privnb.study._structure._schema import Place, Schema, has_rows, registers


@dataclass(frozen=True)
class Turnover:
    """How many people are in a release, or left out of it, and why."""

    returning: int  # in this release and an earlier one
    new: int
    waiting: int  # never released, and too few to form a class
    withheld: int  # released before, but their class is now under k
    left: int  # in the last release, and not in this extract


@dataclass(frozen=True, eq=False)
class Cohorts:
    """Arrays by person code."""

    shown: np.ndarray
    labels: dict[Place, np.ndarray]
    last_seen: np.ndarray  # 0: never released, 1: earlier, 2: in the last release
    turnover: Turnover
    changed: dict[Place, int]  # returning people whose trait differs from when it was labelled
    uneven: dict[Place, int]  # people whose label is blank, as some of their class have no row
    struck: dict[str, np.ndarray]  # by register, those whose rows in it are left out
    memory: Memory

    def strike_rows(self, schema: Schema) -> Schema:
        """The study in which the rows that are left out of registers are nobody's."""
        people = dict(schema.people)
        for table, struck in self.struck.items():
            if (whose := people[table]) is not None:
                people[table] = np.where(struck[whose], -1, whose)
        return replace(schema, people=people)


def link_by_person(schema: Schema, place: Place) -> np.ndarray:
    """A code from 1 for what each person's rows point to, and 0 for nothing."""
    values = np.zeros(len(schema.person_ids) + 1, np.intp)
    if (people := schema.people[place[0]]) is not None:
        np.maximum.at(values, people, distinct_ids(cells_at(schema, place))[0] + 1)
    return values[:-1]


def strict_strata(schema: Schema, plan: Plan) -> np.ndarray:
    """What no label can blur: a person's site, and whether they have a row of their own."""
    parts = [link_by_person(schema, place) for place, each in plan.items() if each.groups]
    parts.append(np.zeros(len(schema.person_ids), np.intp))
    if schema.person_table and places_of(plan, "trait", table=schema.person_table):
        parts.append(has_rows(schema, schema.person_table))
    return group(parts)[0]


def _sizes(groups: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each person, how many of ``among`` share their group."""
    return np.bincount(groups[among], minlength=groups.max(initial=0) + 1)[groups]


def _even_out(
    schema: Schema, plan: Plan, crowd: np.ndarray, shown: np.ndarray, k: int
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Who is shown, and who is struck from each register because some of their crowd are not in it.

    Whoever then has no row at all is gone from their crowd, which may leave it under k.
    """
    rows = {table: has_rows(schema, table) for table in schema.tables}
    listed = registers(schema, filled_roles(plan))
    released = {table for (table, _), each in plan.items() if each.kind != "dropped"}
    while True:
        shown = shown & (_sizes(crowd, shown) >= k)
        struck = {t: shown & rows[t] & (_sizes(crowd, shown & ~rows[t]) > 0) for t in listed}
        left = np.zeros_like(shown)
        for table in released:
            left |= rows[table] & ~struck[table] if table in struck else rows[table]
        if left[shown].all():
            return shown, {table: each for table, each in struck.items() if each.any()}
        shown = shown & left


def _strata(schema: Schema, plan: Plan, strict: np.ndarray, new: np.ndarray, k: int) -> np.ndarray:
    """Keep together those who have rows in the same tables, where there are k of them."""
    described = [table for table, _ in places_of(plan, "trait")]
    tables = dict.fromkeys(described + registers(schema, filled_roles(plan)))
    strata = group([strict, *(has_rows(schema, table) for table in tables)])[0]
    sizes = _sizes(strata, new)
    for each in np.unique(strict[new & (sizes < k)]):
        within = new & (strict == each)
        few = within & (sizes < k)
        others = np.flatnonzero(within & ~few)
        alone = few.sum() >= k or not len(others)
        strata[few] = strata[few].min() if alone else strata[others[sizes[others].argmax()]]
    return strata


def _count_changes(
    digests: dict[Place, np.ndarray], previous: Memory, was: np.ndarray
) -> dict[Place, int]:
    """Count changed traits, and refuse an extract whose ids have gone to other people."""
    known = was >= 0
    if not known.any():
        raise InputError(
            "Nobody in this extract was in the previous release, so the ids seem to have changed, "
            "and the same people would be labelled twice. Use the same ids as last time. For "
            "other people altogether, leave out previous=."
        )
    changed = {
        place: int((now[known] != before[was[known]]).sum())
        for place, now in digests.items()
        if (before := previous.digests.get(name_of(place))) is not None
    }
    births = [
        p for p, count in changed.items() if p[1] in BIRTH and count > max(known.sum() / 2, 4)
    ]
    if births:
        raise InputError(
            f"{list_names(map(place_name, births))} has changed for most returning people, so "
            "their ids seem to have gone to others, as row numbers do. Use ids that stay with a "
            "person, the same as last time."
        )
    return {place: count for place, count in changed.items() if count}


def _hide_uneven(
    schema: Schema, labels: dict[Place, np.ndarray], cohorts: np.ndarray, shown: np.ndarray
) -> dict[Place, int]:
    """Blank a trait for a cohort in which only some have a row to show it in, and count those."""
    counts = {}
    for place, texts in labels.items():
        present = has_rows(schema, place[0])
        uneven = _sizes(cohorts, shown & ~present) > 0
        counts[place] = int((uneven & shown & present & pd.notna(texts)).sum())
        texts[uneven] = None
    return counts


def _label_newcomers(
    traits: Traits, plan: Plan, newcomers: np.ndarray, strata: np.ndarray, old: Memory
) -> tuple[np.ndarray, dict[Place, np.ndarray]]:
    """Each newcomer's cohort, and the labels of all cohorts. The last, for no cohort, is blank."""
    fresh = label_traits(traits, plan, newcomers, strata, old.k)
    classes, count = group([strata, *(pd.factorize(each)[0] + 1 for each in fresh.values())])
    examples, before = group_representatives(classes, count), int(old.cohorts.max(initial=-1)) + 1
    blank = np.full(before, None)
    return before + classes, {
        place: np.concatenate([old.labels.get(name_of(place), blank), each[examples], [None]])
        for place, each in fresh.items()
    }


def _remember(
    old: Memory,
    tokens: list[str],
    was: np.ndarray,
    cohorts: tuple[np.ndarray, np.ndarray],
    digests: dict[Place, np.ndarray],
    labels: dict[Place, np.ndarray],
) -> Memory:
    """Add those who are shown now, with their earlier cohort and their present one.

    Whoever is away or withheld stays in memory, in a cohort apart from those who are shown.
    """
    away = np.setdiff1d(np.arange(len(old.tokens)), was)
    origin = np.append(cohorts[0], old.cohorts[away])
    split, count = group([origin, np.append(cohorts[1] + 1, np.zeros_like(away))])
    origins = origin[group_representatives(split, count)]
    first = {}
    for place, now in digests.items():
        earlier = old.digests.get(name_of(place), np.zeros(len(old.tokens), int))
        own = np.where(was >= 0, np.append(earlier, 0)[was], now)
        first[name_of(place)] = np.append(own, earlier[away])
    return replace(
        old,
        number=old.number + 1,
        tokens=tokens + [old.tokens[at] for at in away],
        cohorts=split,
        shown=np.arange(len(split)) < len(tokens),
        digests=first,
        labels={name_of(place): each[origins] for place, each in labels.items()},
    )


def form_cohorts(
    schema: Schema, plan: Plan, traits: Traits, tokens: pa.Array, k: int, previous: Memory | None
) -> Cohorts:
    """Give returning people their labels, and newcomers classes of their own.

    Anyone who holds several releases sees who was in which. So people are shown only with k - 1
    others who have the same labels and have been in exactly the same releases.
    """
    none = np.empty(0, np.intp)
    old = replace(previous or Memory(k, 0, {}, [], none, none.astype(bool), {}, {}), k=k)
    was = pc.index_in(tokens, pa.array(old.tokens, tokens.type)).fill_null(-1).to_numpy()
    digests = {place: traits.digests(place) for place in traits.values}
    changed = _count_changes(digests, previous, was) if previous else {}
    present = np.logical_or.reduce([has_rows(schema, table) for table in schema.tables])
    strict = strict_strata(schema, plan)

    unknown, known = present & (was < 0), present & (was >= 0)
    new = unknown & (_sizes(strict, unknown) >= k)
    # In the order of their tokens, so that the classes do not depend on the order of the rows.
    order = pc.sort_indices(tokens).to_numpy().astype(np.intp)
    newcomers = order[new[order]]
    strata = _strata(schema, plan, strict, new, k)[newcomers]
    cohort = np.append(old.cohorts, -1)[was]
    cohort[newcomers], by_cohort = _label_newcomers(traits, plan, newcomers, strata, old)

    crowd = group([cohort + 1, strict])[0]
    shown, struck = _even_out(schema, plan, crowd, new | known, k)
    if not shown.any():
        raise _nobody_left(int(present.sum()), k, previous)
    memory = _remember(
        old,
        tokens.filter(pa.array(shown)).to_pylist(),
        was[shown],
        (cohort[shown], crowd[shown]),
        {place: each[shown] for place, each in digests.items()},
        by_cohort,
    )
    last_seen = np.append(old.shown + 1, 0)[was]
    turnover = Turnover(
        returning=int((shown & known).sum()),
        new=int((shown & new).sum()),
        waiting=int((unknown & ~shown).sum()),
        withheld=int((known & ~shown).sum()),
        left=int(old.shown.sum() - (present & (last_seen == 2)).sum()),
    )
    labels = {place: each[cohort] for place, each in by_cohort.items()}
    uneven = _hide_uneven(schema, labels, crowd, shown)
    uneven = {place: count for place, count in uneven.items() if place[0] not in struck}
    return Cohorts(shown, labels, last_seen, turnover, changed, uneven, struck, memory)


def _nobody_left(people: int, k: int, previous: Memory | None) -> Infeasible:
    if previous:
        return Infeasible(
            f"Nobody can be released: every earlier class is now under k={k}, and the newcomers "
            "are too few. Use an extract that still has the people of the previous release."
        )
    return Infeasible(
        f"k={k} needs {k} people who can share their traits, but the study has "
        f"{count_of(people, 'person', 'people')}. Use a smaller k, or more people."
    )

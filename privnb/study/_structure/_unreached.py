"""Tables that lead to no person. They are not protected, so they must plainly be about nobody."""

from collections.abc import Sequence

from privnb._data._person_name import Rank, rank_of
from privnb._io._reading._folders import Tables
from privnb.errors import InputError
from privnb.study._questions import question
from privnb.study._structure._columns import Column
from privnb.study._structure._links import Entity
from privnb.study._structure._names import STAFF, names_a_key, names_people, stem
from privnb.study._structure._person import describes_people, standing_of


def _not_looked_up(pending: list[str], entities: Sequence[Entity]) -> list[str]:
    """Without the lists, such as of wards or products, that the other tables lead to."""
    lists = {
        entity.key.table
        for entity in entities
        if any(column.table not in pending for column in entity.columns) and entity.key.is_unique
    }
    left = [name for name in pending if name not in lists]
    return left if left == pending else _not_looked_up(left, entities)


def _suspect(name: str, entities: Sequence[Entity], everyone: set[str]) -> Column | None:
    """A column that may name the table's people, though it was not seen to."""
    for entity in entities:
        for column in (each for each in entity.within(name) if each.may_hold_ids):
            ranked = rank_of(column.name)
            named = ranked and ranked[0] <= Rank.ROLE and standing_of(column)[1]
            if named and not (column.is_unique and name in STAFF):
                return column
            among = len(everyone.intersection(column.sample)) >= max(0.9 * len(column.sample), 3)
            names_another = names_a_key(column.name) and stem(column.name)
            if among and len(entity.columns) == 1 and not (column.is_unique or names_another):
                return column
    return None


def _refusal(name: str, suspect: Column | None, key: Column) -> InputError:
    cause = "If one of its columns holds their ids"
    if suspect is not None:
        cause = (
            f"Too little shows that {suspect.name!r} holds the ids of {key.name!r} in "
            f"{key.table!r}. If it does"
        )
    line = {key.table: key.name, name: suspect.name if suspect else "column"}
    return question(
        f"{name!r} seems to be about people, but no link to the study's people was found.",
        f"{cause}, spell them alike and pass person={line!r}. If it is about other people, leave "
        f"it out. If it is about nobody, pass person={ {name: False}!r}.",
        {"leave_out": [name]},
        *[{"person": line}] * (suspect is not None),
        {"person": {name: False}},
    )


def check_unreached(
    names: list[str], tables: Tables, entities: Sequence[Entity], person: Entity, everyone: set[str]
) -> list[str]:
    """Refuse those that seem to be about people, and give a notice for each other but the lists."""
    loose = [name for name in _not_looked_up(names, entities) if not tables[name].empty]
    for name in loose:
        keys = [e.key for e in entities if e.within(name) and e.key.table != name]
        of_others = any(names_people(key.table) or names_people(key.name) for key in keys)
        of_others |= names_people(name)
        suspect = _suspect(name, entities, everyone)
        if suspect is not None or of_others or describes_people(tables[name]):
            raise _refusal(name, suspect, person.key)
    return [f"{name!r} leads to no person, and is taken to be about none." for name in loose]

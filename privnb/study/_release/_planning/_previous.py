"""Treating each column as the previous release did."""

from dataclasses import replace

from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.study._questions import question
from privnb.study._release._columns._cells import (
    cells_at,
)
from privnb.study._release._stored._memory import Memory, name_of
from privnb.study._release._treatment import (
    PERSON,
    Plan,
    dropped,
    place_name,
)
from privnb.study._structure._schema import Place, Schema

_ROLES = {"token", "trait", "date", "code", "measure"}


def carry_over(schema: Schema, plan: Plan, previous: Memory) -> set[Place]:
    """Treat columns as last time, whatever is guessed now. Return those that are settled."""
    now = {name_of(place): place for place in plan}
    released = [name for name, each in previous.treatments.items() if each.kind != "dropped"]
    if gone := [place_name(name) for name in released if name not in now]:
        raise InputError(
            f"The previous release has {list_names(gone)}, which this extract lacks. Give the "
            "tables and columns their earlier names, or add the column with blank cells."
        )
    own = [p for p, entity in schema.entities.items() if entity == schema.person_entity]
    keys = [name for name, each in previous.treatments.items() if each.namespace == PERSON]
    personal = {
        t
        for (t, _), each in previous.treatments.items()
        if each.kind in ("trait", "date", "code", "measure")
    }
    lookups = {table for (table, _), each in previous.treatments.items() if each.kind == "detail"}
    lost = [t for t in personal if schema.people[t] is None and len(schema.tables[t])]
    lost += [table for table in lookups if schema.people[table] is not None]
    if lost or (keys and set(keys).isdisjoint(map(name_of, own))):
        named = dict(reversed(keys))
        raise question(
            "This extract's rows were not matched to people as the previous release's were.",
            f"Say whose they are: privnb.Study(tables, person={named!r}).",
            {"person": named},
        )
    settled = set()
    for name, place in now.items():
        before, guess = previous.treatments.get(name), plan[place]
        if before is None:
            plan[place] = dropped("was not in the previous release")
        elif (
            before.kind == "empty"
            or (guess.kind == "redacted" and before.kind == "dropped")
            or (guess.kind == "dropped" and place in schema.declared)
        ):
            continue
        elif place in schema.declared and len({guess.kind, before.kind} & _ROLES) == 2:
            raise InputError(
                f"{place_name(place)!r} was a {before.kind} in the previous release, and treating "
                f"it as a {guess.kind} now could undo that. Take it out of roles=, or drop it "
                "with the role 'identifier'."
            )
        elif before.kind in ("measure", "detail") and schema.roles[place] in ("key", "identifier"):
            # These are shown as they are, so the safer guess wins.
            blank = not cells_at(schema, place).count()
            plan[place] = before if blank else dropped("now looks like an id")
        elif before.kind == "date" or before.dated:
            plan[place] = replace(
                before, placeholders=tuple(sorted({*before.placeholders, *guess.placeholders}))
            )
        else:
            plan[place] = before
        settled.add(place)
    return settled

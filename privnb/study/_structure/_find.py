"""From tables to a schema."""

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_codes, distinct_counts
from privnb._data._people import person_ids
from privnb._data._person_key import find_person
from privnb._data._person_name import person_by_name
from privnb._data._roles import identifiers_among
from privnb.errors import InputError
from privnb.study._structure._schema import Place, Role, Schema


def find_schema(tables: dict[str, pd.DataFrame]) -> Schema:
    """Find the keys, the links, each row's person and each column's role."""
    tables = {name: table.reset_index(drop=True) for name, table in tables.items()}
    found = {
        (name, column): reason
        for name, table in tables.items()
        for column, reason in identifiers_among(table, table.columns).items()
    }
    ids = {place: pd.Series(person_ids(tables[place[0]][place[1]])) for place in found}
    links = {
        link: key
        for key in ids
        if ids[key].is_unique
        for link in ids
        if link[0] != key[0] and ids[link].dropna().isin(ids[key]).mean() > 0.9
    }
    roots = [key for key in links.values() if key[0] not in {link[0] for link in links}]
    first = next(iter(tables))
    own = (
        roots[0] if roots else (first, find_person(tables[first]) or person_by_name(tables[first]))
    )
    if own not in ids:
        raise InputError("No column says whose each row is. Name it with person=.")
    everyone = pd.Index(ids[own].dropna().unique())
    people: dict[str, np.ndarray | None] = dict.fromkeys(tables)
    for place in [own, *(link for link, key in links.items() if key == own)]:
        people[place[0]] = everyone.get_indexer(ids[place])
    for link, key in list(links.items()) * len(tables):
        if people[link[0]] is None and (theirs := people[key[0]]) is not None:
            people[link[0]] = np.append(theirs, -1)[pd.Index(ids[key]).get_indexer(ids[link])]
    entities = {place: key[0] for link, key in links.items() for place in (link, key)}
    entities.setdefault(own, "person")
    roles: dict[Place, Role] = {}
    for name, table in tables.items():
        for column, cells in table.items():
            place, reason, whose = (name, column), found.get((name, column), ""), people[name]
            if place in entities or "ID" in reason.replace("or ID", ""):
                roles[place] = "key"
                entities.setdefault(place, f"{name}.{column}")
            elif reason:
                roles[place] = "text" if "text" in reason else "identifier"
            elif (
                whose is not None
                and distinct_counts(whose + 1, 0, distinct_codes(cells))[1:].max() == 1
            ):
                roles[place] = "trait"
            else:
                roles[place] = {"M": "date", "f": "measure"}.get(cells.dtype.kind, "code")  # type: ignore[assignment]
    return Schema(
        tables,
        own[0] if ids[own].is_unique else None,
        entities[own],
        everyone.to_numpy(dtype=object),
        people,
        entities,
        roles,
        {place: found.get(place, "by its values") for place in roles},
        (),
    )

"""Tables about no person, such as sites or a code list. A row is shown if k people lead to it."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from privnb.study._release._columns._cells import cells_at, distinct_ids, distinct_pairs
from privnb.study._release._treatment import Plan, places_of
from privnb.study._structure._schema import Place, Schema

Links = dict[Place, list[Place]]  # a lookup's column, and the columns that lead to it


def _matching(schema: Schema, link: Place, key: Place) -> tuple[np.ndarray, np.ndarray, int]:
    """Codes of both columns that are equal where they join, and how many the key has."""
    codes, ids = distinct_ids(cells_at(schema, link))
    key_codes, keys = distinct_ids(cells_at(schema, key))
    found = pc.index_in(ids, keys).fill_null(-1).to_numpy()
    return np.append(found, -1)[codes], key_codes, len(keys)


def _joined_to(schema: Schema, plan: Plan, key: Place) -> list[Place]:
    """The columns that name the same things, as tokens or as the codes of a list."""
    joined = [at for at in places_of(plan, "token") if plan[at].namespace == plan[key].namespace]
    pairs = [((link[0], link[1]), (link[2], link[3])) for link in schema.links]
    joined += [one for pair in pairs for one, other in (pair, pair[::-1]) if other == key]
    return list(dict.fromkeys(joined))


def find_lookup_links(schema: Schema, plan: Plan) -> Links:
    """How each lookup table is reached from people, nearest first. Some are not reached."""
    reached = {name for name, people in schema.people.items() if people is not None}
    links: Links = {}
    for _ in schema.tables:
        nearer = set(reached)
        for table in (name for name in schema.tables if name not in nearer):
            found = {
                (table, name): sources
                for name in schema.tables[table].columns
                if (
                    sources := [
                        at for at in _joined_to(schema, plan, (table, name)) if at[0] in nearer
                    ]
                )
            }
            own = [key for key in found if cells_at(schema, key).is_unique][:1]
            links.update({key: found[key] for key in own or found})
            reached.update(key[0] for key in found)
    return links


def count_users(schema: Schema, links: Links, shown: np.ndarray) -> dict[str, np.ndarray]:
    """For each row of each lookup table, how many released people lead to it."""
    reach: dict[str, pd.DataFrame] = {}
    counts: dict[str, np.ndarray] = {}
    for key, sources in links.items():
        parts = []
        for link in sources:
            codes, key_codes, size = _matching(schema, link, key)
            if (people := schema.people[link[0]]) is None:
                codes, people = codes[reach[link[0]]["row"]], reach[link[0]]["person"].to_numpy()
            parts.append(
                distinct_pairs(codes, np.where(np.append(shown, False)[people], people, -1))
            )
        codes, people = distinct_pairs(*map(np.concatenate, zip(*parts, strict=True)))
        users = np.append(np.bincount(codes, minlength=size), 0)[key_codes]
        counts[key[0]] = np.minimum(users, counts.get(key[0], users))
        if any(link[0] == key[0] for others in links.values() for link in others):
            rows = pd.DataFrame({"code": key_codes, "row": np.arange(len(key_codes))})
            reach.setdefault(key[0], rows.merge(pd.DataFrame({"code": codes, "person": people})))
    return counts

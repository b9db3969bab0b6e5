"""The friendships of an invented town."""

from typing import TYPE_CHECKING

import numpy as np

from privnb._checks import check_count, check_seed
from privnb.datasets._people import people

if TYPE_CHECKING:
    import networkx as nx

_CIRCLE_SIZE = 30
_THROUGH_A_FRIEND = 0.5
_OUTSIDE_THE_CIRCLE = 0.08


def social_network(n: int = 150, contacts: int = 6, *, seed: int | None = 0) -> "nx.Graph":
    """Generate the friendships of ``n`` invented people.

    As in real networks, a few people have many friends, most friendships stay inside a circle, and
    friends of friends tend to meet. The proportions are plausible, not measured.

    Parameters
    ----------
    n, seed
        How many people, and a seed to get the same again.
    contacts
        The mean number of friends. A network that is too small for it gets fewer.

    Returns
    -------
    networkx.Graph
        Each node is a name, with the number of its ``circle`` as an attribute.

    Examples
    --------
    >>> G = social_network(100, contacts=6, seed=1)
    >>> G.number_of_nodes(), G.number_of_edges()
    (100, 300)
    """
    import networkx as nx

    n, contacts = check_count(n, "n"), check_count(contacts, "contacts")
    rng = check_seed(seed)
    circle = rng.integers(max(1, n // max(_CIRCLE_SIZE, 4 * contacts)), size=n)
    # Everyone holds tickets in proportion to how sociable they are, and a draw picks a ticket.
    tickets = np.repeat(np.arange(n), np.ceil(4 * rng.lognormal(0, 0.8, n)).astype(int)).tolist()
    by_circle: dict[int, list[int]] = {}
    for person in tickets:
        by_circle.setdefault(circle[person], []).append(person)

    friends: list[list[int]] = [[] for _ in range(n)]
    wanted, made = min(n * contacts // 2, n * (n - 1) // 2), 0
    for attempt in range(n + 50 * wanted):
        if made == wanted:
            break
        anyone, way, first, second = rng.random(4)
        person = attempt if attempt < n else tickets[int(anyone * len(tickets))]
        if friends[person] and way < _THROUGH_A_FRIEND:
            pool = friends[friends[person][int(first * len(friends[person]))]]
        else:
            pool = tickets if way > 1 - _OUTSIDE_THE_CIRCLE else by_circle[circle[person]]
        other = pool[int(second * len(pool))]
        if other != person and other not in friends[person]:
            friends[person].append(other)
            friends[other].append(person)
            made += 1

    names = people(n, seed=seed)["name"].tolist()
    graph = nx.Graph()
    graph.add_nodes_from(
        (name, {"circle": int(at)}) for name, at in zip(names, circle, strict=True)
    )
    graph.add_edges_from((names[u], names[v]) for u in range(n) for v in friends[u] if u < v)
    return graph

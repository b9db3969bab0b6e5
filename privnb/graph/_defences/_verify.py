"""The check of a release, made on the networkx graph that the user receives.

It trusts nothing that made the release. Classes, an automorphism and isomorphisms arrive as
claims, and each counts only after it has been compared with the graph edge by edge.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from privnb._reporting._progress import Progress
from privnb.errors import CheckFailed
from privnb.graph._audit._isomorphism import Links, isomorphism, neighbourhood

if TYPE_CHECKING:
    import networkx as nx


def _require(holds: bool, failure: str) -> None:
    if not holds:
        raise CheckFailed(
            f"The release was withheld because {failure}. This is a fault in privnb: please "
            "report it. Another seed may avoid it."
        )


def check_blank(graph: "nx.Graph", n: int) -> None:
    """Require nodes ``0..n-1`` and edges in rising order, with no attribute or self-loop."""
    _require(list(graph) == list(range(n)), "its nodes are not numbered afresh")
    for node, around in graph.adjacency():
        _require(list(around) == sorted(around), "the order of its edges tells their history")
        _require(node not in around, "it has a self-loop")
        _require(
            not (graph.graph or graph.nodes[node] or any(around.values())), "it has attributes"
        )


def check_hidden(
    graph: "nx.Graph", k: int, d: int, claimed: Sequence[int], successor: Sequence[int] | None
) -> None:
    """Require that every node in a ``claimed`` class of ``k`` or more is alike to ``k`` nodes."""
    links = [set(graph[node]) for node in range(len(graph))]
    members: dict[int, list[int]] = defaultdict(list)
    for node, label in enumerate(claimed):
        members[label].append(node)
    group = _twins(links) if successor is None else _cycles(links, successor)
    group_size = Counter(group)

    with Progress("Checking the release", len(links)) as progress:
        for nodes in members.values():
            if len(nodes) < k:
                continue
            if d == 0:
                _require(len({len(links[node]) for node in nodes}) == 1, "a class mixes degrees")
            elif any(group_size[group[node]] < k for node in nodes):
                first, *others = {group[node]: node for node in nodes}.values()
                shape = neighbourhood(links, first, d)
                for other in others:
                    alike = _alike(shape, first, neighbourhood(links, other, d), other)
                    _require(alike, "a class mixes different neighbourhoods")
                    progress.advance()


def _twins(links: list[set[int]]) -> list[int]:
    """Group nodes with the same neighbours, counting or not counting themselves."""
    first: dict[tuple[bool, frozenset[int]], int] = {}
    return [
        min(
            first.setdefault((False, frozenset(around)), node),
            first.setdefault((True, frozenset(around | {node})), node),
        )
        for node, around in enumerate(links)
    ]


def _cycles(links: list[set[int]], successor: Sequence[int]) -> list[int]:
    """Group the nodes that an automorphism moves into each other's places."""
    whole = dict(enumerate(links))
    _require(_maps_onto(whole, whole, dict(enumerate(successor))), "it is not symmetric")
    group = [-1] * len(links)
    for start in range(len(links)):
        node = start
        while group[node] < 0:
            group[node], node = start, successor[node]
    return group


def _maps_onto(first: Links, second: Links, mapping: Mapping[int, int]) -> bool:
    return (
        len(first) == len(second)
        and mapping.keys() == first.keys()
        and set(mapping.values()) == second.keys()
        and all(
            {mapping[other] for other in around} == second[mapping[node]]
            for node, around in first.items()
        )
    )


def _alike(first: Links, root: int, second: Links, image: int) -> bool:
    def by_degree(shape: Links, centre: int) -> list[int]:
        return sorted(shape, key=lambda node: (node != centre, len(shape[node])))

    guess = dict(zip(by_degree(first, root), by_degree(second, image), strict=False))
    if _maps_onto(first, second, guess):  # enough for stars and cliques, which are most of them
        return True
    found = isomorphism(first, root, second, image)
    return found is not None and found.get(root) == image and _maps_onto(first, second, found)

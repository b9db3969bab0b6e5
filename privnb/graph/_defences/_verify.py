"""The check of a release, made on the networkx graph that the user receives.

It trusts nothing that made the release. Classes, an automorphism and isomorphisms arrive as
claims, and each counts only after it has been compared with the graph edge by edge.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

from privnb._reporting._progress import Progress
from privnb.errors import CheckFailed
from privnb.graph._audit._isomorphism import ColouredGraph, colour_graph, isomorphism, neighbourhood

if TYPE_CHECKING:
    import networkx as nx


def require(holds: bool, failure: str) -> None:
    if not holds:
        raise CheckFailed(
            f"The release was withheld because {failure}. This is a fault in privnb: please "
            "report it. Another seed may avoid it."
        )


def check_blank(graph: "nx.Graph", n: int, attributes: Sequence[Hashable] = ()) -> None:
    """Require nodes ``0..n-1`` and edges in rising order, and no self-loop or other attribute."""
    require(not graph.is_directed(), "it has directions, which nothing here checks")
    require(list(graph) == list(range(n)), "its nodes are not numbered afresh")
    for node, around in graph.adjacency():
        require(list(around) == sorted(around), "the order of its edges tells their history")
        require(node not in around, "it has a self-loop")
        others = graph.nodes[node].keys() - attributes
        require(not (graph.graph or others or any(around.values())), "it has attributes")


def check_hidden(
    graph: "nx.Graph", k: int, d: int, claimed: Sequence[int], successor: Sequence[int] | None
) -> None:
    """Require that every node in a ``claimed`` class of ``k`` or more is alike to ``k`` nodes.

    Whatever attributes the nodes have count, as they would be written.
    """
    numbers: dict[str, int] = {}
    keys = [numbers.setdefault(repr(data), len(numbers)) for data in graph.nodes.values()]
    require(min(Counter(keys).values()) >= min(k, len(keys)), "it shows rare attributes")
    links = [set(graph[node]) for node in range(len(graph))]
    members: dict[int, list[int]] = defaultdict(list)
    for node, label in enumerate(claimed):
        members[label].append(node)
    group = _twins(links, keys) if successor is None else _cycles(links, keys, successor)
    group_size = Counter(group)

    with Progress("Checking the release", len(links)) as progress:
        for nodes in members.values():
            if len(nodes) < k:
                continue
            require(len({keys[node] for node in nodes}) == 1, "a class mixes attributes")
            if d == 0:
                require(len({len(links[node]) for node in nodes}) == 1, "a class mixes degrees")
            elif any(group_size[group[node]] < k for node in nodes):
                first, *others = {group[node]: node for node in nodes}.values()
                shape = colour_graph(neighbourhood(links, first, d), first, keys)
                for other in others:
                    alike = _alike(shape, colour_graph(neighbourhood(links, other, d), other, keys))
                    require(alike, "a class mixes different neighbourhoods")
                    progress.advance()


def _twins(links: list[set[int]], keys: list[int]) -> list[int]:
    """Group nodes with the same key and neighbours, counting or not counting themselves."""
    first: dict[tuple[bool, int, frozenset[int]], int] = {}
    return [
        min(
            first.setdefault((False, keys[node], frozenset(around)), node),
            first.setdefault((True, keys[node], frozenset(around | {node})), node),
        )
        for node, around in enumerate(links)
    ]


def _cycles(links: list[set[int]], keys: list[int], successor: Sequence[int]) -> list[int]:
    """Group the nodes that an automorphism moves into each other's places."""
    whole = ColouredGraph(dict(enumerate(links)), dict(enumerate(keys)))
    require(_maps_onto(whole, whole, dict(enumerate(successor))), "it is not symmetric")
    group = [-1] * len(links)
    for start in range(len(links)):
        node = start
        while group[node] < 0:
            group[node], node = start, successor[node]
    return group


def _maps_onto(first: ColouredGraph, second: ColouredGraph, mapping: Mapping[int, int]) -> bool:
    return (
        len(first.links) == len(second.links)
        and mapping.keys() == first.links.keys()
        and set(mapping.values()) == second.links.keys()
        and all(
            {mapping[other] for other in around} == second.links[mapping[node]]
            and first.colours[node] == second.colours[mapping[node]]
            for node, around in first.links.items()
        )
    )


def _alike(first: ColouredGraph, second: ColouredGraph) -> bool:
    def by_degree(shape: ColouredGraph) -> list[int]:
        return sorted(shape.links, key=lambda node: (shape.colours[node], len(shape.links[node])))

    guess = dict(zip(by_degree(first), by_degree(second), strict=False))
    if _maps_onto(first, second, guess):  # enough for stars and cliques, which are most of them
        return True
    found = isomorphism(first, second)
    return found is not None and _maps_onto(first, second, found)

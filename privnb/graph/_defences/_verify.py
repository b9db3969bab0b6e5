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


def check_no_history(graph: "nx.Graph", n: int, attributes: Sequence[Hashable] = ()) -> None:
    """Require nodes ``0..n-1`` and edges in rising order, and no self-loop or other attribute."""
    require(not graph.is_directed(), "it has directions, which nothing here checks")
    require(list(graph) == list(range(n)), "its nodes are not numbered afresh")
    for node, around in graph.adjacency():
        require(list(around) == sorted(around), "the order of its edges tells their history")
        require(node not in around, "it has a self-loop")
        others = graph.nodes[node].keys() - attributes
        require(not (graph.graph or others or any(around.values())), "it has attributes")


def check_classes(
    graph: "nx.Graph", k: int, d: int, claimed: Sequence[int], successor: Sequence[int] | None
) -> None:
    """Require that every node in a ``claimed`` class of ``k`` or more is alike to ``k`` nodes.

    Whatever attributes the nodes have count, as they would be written.
    """
    numbers: dict[str, int] = {}
    keys = [numbers.setdefault(repr(data), len(numbers)) for data in graph.nodes.values()]
    require(min(Counter(keys).values()) >= min(k, len(keys)), "it shows rare attributes")
    adjacency = [set(graph[node]) for node in range(len(graph))]
    members: dict[int, list[int]] = defaultdict(list)
    for node, label in enumerate(claimed):
        members[label].append(node)
    group = _twins(adjacency, keys) if successor is None else _cycles(adjacency, keys, successor)
    group_size = Counter(group)

    with Progress("Checking the release", len(adjacency)) as progress:
        for nodes in members.values():
            if len(nodes) < k:
                continue
            require(len({keys[node] for node in nodes}) == 1, "a class mixes attributes")
            if d == 0:
                require(len({len(adjacency[node]) for node in nodes}) == 1, "a class mixes degrees")
            elif any(group_size[group[node]] < k for node in nodes):
                first, *others = {group[node]: node for node in nodes}.values()
                shape = colour_graph(neighbourhood(adjacency, first, d), first, keys)
                for other in others:
                    alike = _alike(
                        shape, colour_graph(neighbourhood(adjacency, other, d), other, keys)
                    )
                    require(alike, "a class mixes different neighbourhoods")
                    progress.advance()


def _twins(adjacency: list[set[int]], keys: list[int]) -> list[int]:
    """Group nodes with the same key and neighbours, counting or not counting themselves."""
    first: dict[tuple[bool, int, frozenset[int]], int] = {}
    return [
        min(
            first.setdefault((False, keys[node], frozenset(around)), node),
            first.setdefault((True, keys[node], frozenset(around | {node})), node),
        )
        for node, around in enumerate(adjacency)
    ]


def _cycles(adjacency: list[set[int]], keys: list[int], successor: Sequence[int]) -> list[int]:
    """Group the nodes that an automorphism moves into each other's places."""
    import networkx as nx

    whole = ColouredGraph(dict(enumerate(adjacency)), dict(enumerate(keys)))
    require(_maps_onto(whole, whole, dict(enumerate(successor))), "it is not symmetric")
    cycles = nx.connected_components(nx.Graph(enumerate(successor)))
    group = {node: number for number, cycle in enumerate(cycles) for node in cycle}
    return [group[node] for node in range(len(adjacency))]


def _maps_onto(first: ColouredGraph, second: ColouredGraph, mapping: Mapping[int, int]) -> bool:
    return (
        len(first.adjacency) == len(second.adjacency)
        and mapping.keys() == first.adjacency.keys()
        and set(mapping.values()) == second.adjacency.keys()
        and all(
            {mapping[other] for other in around} == second.adjacency[mapping[node]]
            and first.colours[node] == second.colours[mapping[node]]
            for node, around in first.adjacency.items()
        )
    )


def _alike(first: ColouredGraph, second: ColouredGraph) -> bool:
    def by_degree(shape: ColouredGraph) -> list[int]:
        return sorted(
            shape.adjacency, key=lambda node: (shape.colours[node], len(shape.adjacency[node]))
        )

    guess = dict(zip(by_degree(first), by_degree(second), strict=False))
    if _maps_onto(first, second, guess):  # enough for stars and cliques, which are most of them
        return True
    found = isomorphism(first, second)
    return found is not None and _maps_onto(first, second, found)

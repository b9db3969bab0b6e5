"""An exact search for an isomorphism between two coloured graphs, in plain Python.

It works by colour refinement and individualisation. networkx's VF2 can take exponential time
on regular neighbourhoods, and its graphs take longer to build than most searches here take.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

Adjacency = dict[int, set[int]]
Colours = dict[int, int]

_TAIL, _HEAD = -1, -2


class ColouredGraph(NamedTuple):
    """An undirected graph, of which an isomorphism must keep each node's colour."""

    adjacency: Adjacency
    colours: Colours


def neighbourhood(adjacency: Sequence[set[int]], root: int, d: int) -> Adjacency:
    """The subgraph induced by the nodes at most ``d`` hops from ``root``."""
    members, rim = {root}, {root}
    for _ in range(d):
        rim = set().union(*(adjacency[node] for node in rim)) - members
        if not rim:
            break
        members |= rim
    return {node: adjacency[node] & members for node in members}


def colour_graph(
    adjacency: Adjacency, root: int, keys: Sequence[int], one_way: Iterable[tuple[int, int]] = ()
) -> ColouredGraph:
    """Express a root, node keys and ``one_way`` edges as colours. This takes ``adjacency`` over.

    A one-way edge is made to run through its source's tail node and its target's head node.
    """
    colours = {node: 2 * keys[node] + (node == root) for node in adjacency}
    for source, target in one_way:
        adjacency[source].remove(target)
        adjacency[target].remove(source)
        tail, head = len(keys) + source, 2 * len(keys) + target
        colours[tail], colours[head] = _TAIL, _HEAD
        for first, second in ((source, tail), (tail, head), (head, target)):
            adjacency.setdefault(first, set()).add(second)
            adjacency.setdefault(second, set()).add(first)
    return ColouredGraph(adjacency, colours)


def isomorphism(first: ColouredGraph, second: ColouredGraph) -> dict[int, int] | None:
    """Map ``first`` onto ``second``, or give None if nothing does.

    >>> path = {0: {1}, 1: {0, 2}, 2: {1}}
    >>> left, middle, right = (colour_graph(path, root, [0, 0, 0]) for root in path)
    >>> isomorphism(left, right) == {0: 2, 1: 1, 2: 0}, isomorphism(left, middle)
    (True, None)
    """
    # The two graphs are held as one, with the second's nodes written as negative numbers.
    adjacency = {~node: {~other for other in around} for node, around in second.adjacency.items()}
    colours = {~node: colour for node, colour in second.colours.items()}
    found = _match(first.adjacency | adjacency, first.colours | colours)
    return None if found is None else {node: ~other for node, other in found.items()}


def _refine_colours(adjacency: Adjacency, colours: Colours) -> Colours | None:
    """Split colours until neighbours tell no more. None if the two sides stop agreeing."""
    count = len(set(colours.values()))
    while True:
        palette: dict[tuple[int, ...], int] = {}
        colours = {
            node: palette.setdefault(
                (colours[node], *sorted([colours[other] for other in around])), len(palette)
            )
            for node, around in adjacency.items()
        }
        balance = [0] * len(palette)
        for node, colour in colours.items():
            balance[colour] += 1 if node >= 0 else -1
        if any(balance):
            return None
        if len(palette) == count:
            return colours
        count = len(palette)


def _complement_dense_blocks(
    adjacency: Adjacency, colours: Colours, colour_classes: Mapping[tuple[bool, int], set[int]]
) -> Adjacency:
    """Swap edges and non-edges between two colours wherever the non-edges are fewer.

    This keeps every isomorphism, and it cuts loose cliques, twins and nodes of a unique colour,
    which would otherwise make the search exponential.
    """
    sparser = {}
    for node, around in adjacency.items():
        kept = set(around)
        for colour, joined in Counter(colours[other] for other in around).items():
            members = colour_classes[node >= 0, colour]
            if 2 * joined > len(members) - (node in members):
                kept ^= members
        sparser[node] = kept - {node}
    return sparser


def _components(adjacency: Adjacency) -> list[Adjacency]:
    components, seen = [], set()
    for start in adjacency:
        if start not in seen:
            seen.add(start)
            members = [start]
            for node in members:
                members.extend(adjacency[node] - seen)
                seen |= adjacency[node]
            components.append({node: adjacency[node] for node in members})
    return components


def _match(adjacency: Adjacency, start: Colours) -> dict[int, int] | None:
    colours = _refine_colours(adjacency, start)
    if colours is None:
        return None
    colour_classes: dict[tuple[bool, int], set[int]] = defaultdict(set)
    for node, colour in colours.items():
        colour_classes[node >= 0, colour].add(node)
    adjacency = _complement_dense_blocks(adjacency, colours, colour_classes)
    components = _components(adjacency)
    if len(components) > 2 or len(adjacency) == 2:
        return _match_components(components, colours)

    rarest = min(colours.values(), key=lambda colour: len(colour_classes[True, colour]))
    node = min(colour_classes[True, rarest])
    for other in colour_classes[False, rarest]:
        found = _match(adjacency, colours | {node: -1, other: -1})
        if found is not None:
            return found
    return None


def _match_components(components: list[Adjacency], colours: Colours) -> dict[int, int] | None:
    """Match connected components greedily, which is enough because isomorphism is transitive."""
    kinds: dict[tuple[int, ...], tuple[list[Adjacency], list[Adjacency]]] = defaultdict(
        lambda: ([], [])
    )
    for component in components:
        kinds[tuple(sorted(colours[node] for node in component))][min(component) < 0].append(
            component
        )

    mapping: dict[int, int] = {}
    for ours, theirs in kinds.values():
        if len(ours) != len(theirs):
            return None
        for component in ours:
            for at in reversed(range(len(theirs))):
                both = component | theirs[at]
                if len(component) == 1:
                    found: dict[int, int] | None = {max(both): min(both)}
                else:
                    found = _match(both, {node: colours[node] for node in both})
                if found is not None:
                    mapping |= found
                    del theirs[at]
                    break
            else:
                return None
    return mapping

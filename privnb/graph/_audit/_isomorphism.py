"""An exact search for an isomorphism between two coloured graphs, in plain Python."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

Links = dict[int, set[int]]
Colours = dict[int, int]

_TAIL, _HEAD = -1, -2


class ColouredGraph(NamedTuple):
    """An undirected graph, of which an isomorphism must keep each node's colour."""

    links: Links
    colours: Colours


def neighbourhood(links: Sequence[set[int]], root: int, d: int) -> Links:
    """The subgraph induced by the nodes at most ``d`` hops from ``root``."""
    members, rim = {root}, {root}
    for _ in range(d):
        rim = set().union(*(links[node] for node in rim)) - members
        if not rim:
            break
        members |= rim
    return {node: links[node] & members for node in members}


def colour_graph(
    links: Links, root: int, keys: Sequence[int], one_way: Iterable[tuple[int, int]] = ()
) -> ColouredGraph:
    """Express a root, node keys and ``one_way`` edges as colours. This takes ``links`` over.

    A one-way edge is made to run through its source's tail node and its target's head node.
    """
    colours = {node: 2 * keys[node] + (node == root) for node in links}
    for source, target in one_way:
        links[source].remove(target)
        links[target].remove(source)
        tail, head = len(keys) + source, 2 * len(keys) + target
        colours[tail], colours[head] = _TAIL, _HEAD
        for first, second in ((source, tail), (tail, head), (head, target)):
            links.setdefault(first, set()).add(second)
            links.setdefault(second, set()).add(first)
    return ColouredGraph(links, colours)


def isomorphism(first: ColouredGraph, second: ColouredGraph) -> dict[int, int] | None:
    """Map ``first`` onto ``second``, or give None if nothing does.

    >>> path = {0: {1}, 1: {0, 2}, 2: {1}}
    >>> left, middle, right = (colour_graph(path, root, [0, 0, 0]) for root in path)
    >>> isomorphism(left, right) == {0: 2, 1: 1, 2: 0}, isomorphism(left, middle)
    (True, None)
    """
    # The two graphs are held as one, with the second's nodes written as negative numbers.
    links = {~node: {~other for other in around} for node, around in second.links.items()}
    colours = {~node: colour for node, colour in second.colours.items()}
    found = _match(first.links | links, first.colours | colours)
    return None if found is None else {node: ~other for node, other in found.items()}


def _refined(links: Links, colours: Colours) -> Colours | None:
    """Split colours until neighbours tell no more. None if the two sides stop agreeing."""
    count = len(set(colours.values()))
    while True:
        palette: dict[tuple[int, ...], int] = {}
        colours = {
            node: palette.setdefault(
                (colours[node], *sorted([colours[other] for other in around])), len(palette)
            )
            for node, around in links.items()
        }
        balance = [0] * len(palette)
        for node, colour in colours.items():
            balance[colour] += 1 if node >= 0 else -1
        if any(balance):
            return None
        if len(palette) == count:
            return colours
        count = len(palette)


def _thinned(links: Links, colours: Colours, cells: Mapping[tuple[bool, int], set[int]]) -> Links:
    """Swap edges and gaps between two colours wherever the gaps are fewer.

    This keeps every isomorphism, and it cuts loose cliques, twins and nodes of a unique colour,
    which would otherwise make the search exponential.
    """
    thinned = {}
    for node, around in links.items():
        kept = set(around)
        for colour, joined in Counter(colours[other] for other in around).items():
            cell = cells[node >= 0, colour]
            if 2 * joined > len(cell) - (node in cell):
                kept ^= cell
        thinned[node] = kept - {node}
    return thinned


def _parts(links: Links) -> list[Links]:
    parts, seen = [], set()
    for start in links:
        if start not in seen:
            seen.add(start)
            members = [start]
            for node in members:
                members.extend(links[node] - seen)
                seen |= links[node]
            parts.append({node: links[node] for node in members})
    return parts


def _match(links: Links, start: Colours) -> dict[int, int] | None:
    colours = _refined(links, start)
    if colours is None:
        return None
    cells: dict[tuple[bool, int], set[int]] = defaultdict(set)
    for node, colour in colours.items():
        cells[node >= 0, colour].add(node)
    links = _thinned(links, colours, cells)
    parts = _parts(links)
    if len(parts) > 2 or len(links) == 2:
        return _pair_off(parts, colours)

    rarest = min(colours.values(), key=lambda colour: len(cells[True, colour]))
    node = min(cells[True, rarest])
    for other in cells[False, rarest]:
        found = _match(links, colours | {node: -1, other: -1})
        if found is not None:
            return found
    return None


def _pair_off(parts: list[Links], colours: Colours) -> dict[int, int] | None:
    """Match connected parts greedily, which is enough because isomorphism is transitive."""
    kinds: dict[tuple[int, ...], tuple[list[Links], list[Links]]] = defaultdict(lambda: ([], []))
    for part in parts:
        kinds[tuple(sorted(colours[node] for node in part))][min(part) < 0].append(part)

    mapping: dict[int, int] = {}
    for ours, theirs in kinds.values():
        if len(ours) != len(theirs):
            return None
        for part in ours:
            for at in reversed(range(len(theirs))):
                both = part | theirs[at]
                if len(part) == 1:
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

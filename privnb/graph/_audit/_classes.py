"""Sorting nodes into classes with isomorphic rooted neighbourhoods, exactly.

Hashing only ever separates nodes. Two nodes share a class only after a proof: they are twins,
their neighbourhoods are written out identically, or a search finds the isomorphism. An
isomorphism keeps every edge's direction and every node's key, if the graph has those.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from privnb._data._codes import group
from privnb._data._slices import steps_per_slice
from privnb._reporting._progress import Progress
from privnb.graph._audit._isomorphism import ColouredGraph, colour_graph, isomorphism, neighbourhood
from privnb.graph._network import MUTUAL, OUT, Network

_SMALL = 800  # nodes plus edges: below this, plain Python is done before numba has loaded
_MOST_COMPARED = 200_000  # unless the pairs of neighbourhoods to compare hold more than this


def classes(
    network: Network,
    d: int,
    *,
    symmetry: np.ndarray | None = None,
    focus: np.ndarray | None = None,
) -> np.ndarray:
    """Number each node's class: equal degrees and key at ``d=0``, else isomorphic neighbourhood.

    ``symmetry`` gives each node one that is already proven alike, which saves work. With
    ``focus``, only the classes of those nodes are exact.

    >>> classes(Network.of(3, [(0, 1), (1, 2)]), d=2)
    array([0, 1, 0])
    """
    labels = _pairwise_classes(network, d) if d and network.n + network.m < _SMALL else None
    return hashed_classes(network, d, symmetry, focus) if labels is None else labels


def class_sizes(labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels)[labels]


def exposed_nodes(network: Network, k: int, d: int) -> np.ndarray:
    """Whether each node is in a class of fewer than ``k``."""
    return class_sizes(classes(network, d)) < k


def _degree_classes(network: Network) -> np.ndarray:
    """Classes at ``d=0``: by key and degree, or by key, in-degree and out-degree."""
    degrees = (np.bincount(ends, minlength=network.n) for ends in network.arcs.T)
    return group([network.keys, *degrees])[0]


def _pairwise_classes(network: Network, d: int) -> np.ndarray | None:
    """``classes`` in plain Python, or None if too many nodes look alike to compare in pairs."""
    adjacency, keys = network.neighbour_sets(), network.keys.tolist()
    arcs = set(map(tuple, network.arcs.tolist())) if network.directed else set()
    one_way = [(source, target) for source, target in arcs if (target, source) not in arcs]
    shapes = []
    buckets: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for root, label in enumerate(_degree_classes(network).tolist()):
        shape = neighbourhood(adjacency, root, d)
        inside = [arc for arc in one_way if arc[0] in shape and arc[1] in shape]
        shapes.append(colour_graph(shape, root, keys, inside))
        buckets[label, *sorted(map(len, shape.values()))].append(root)
    compared = sum(
        math.comb(len(bucket), 2) * (len(adjacency[bucket[0]]) + sum(degrees))
        for (_, *degrees), bucket in buckets.items()
    )
    if compared > _MOST_COMPARED:
        return None
    labels = np.arange(network.n)
    for bucket in buckets.values():
        labels[bucket] = np.take(bucket, _first_alike(shapes[root] for root in bucket))
    return np.unique(labels, return_inverse=True)[1]


def _first_alike(shapes: Iterable[ColouredGraph]) -> list[int]:
    """For each graph, the position of the first one that is isomorphic to it."""
    found: list[int] = []
    firsts: dict[int, ColouredGraph] = {}
    for position, shape in enumerate(shapes):
        alike = (at for at, first in firsts.items() if isomorphism(shape, first) is not None)
        found.append(next(alike, position))
        firsts.setdefault(found[-1], shape)
    return found


def hashed_classes(
    network: Network, d: int, symmetry: np.ndarray | None = None, focus: np.ndarray | None = None
) -> np.ndarray:
    """``classes`` by the compiled route, whatever the size."""
    labels = _degree_classes(network)
    if d == 0:
        return labels
    from privnb.graph._audit import _neighbourhood_kernels as kernels

    d = min(d, network.n)
    graph = network.starts, network.neighbours, network.neighbour_directions, network.keys
    scratch = kernels.new_scratch(network.n, network.m)
    representative = _first_twin(network) if symmetry is None else symmetry[_first_twin(network)]
    representatives = np.unique(representative)

    def undecided_roots() -> np.ndarray:
        roots = representatives[class_sizes(labels[representatives]) > 1]
        return roots if focus is None else roots[np.isin(labels[roots], labels[focus])]

    with Progress("Comparing neighbourhoods") as progress:
        for hops in (min(1 << power, d) for power in range((d - 1).bit_length() + 1)):
            if hops > 1:  # the neighbours' smaller neighbourhoods lie inside this one
                labels = _split(labels, _neighbour_hashes(network, labels))
            hashes, roots = np.zeros(network.n, dtype=np.uint64), undecided_roots()
            while len(roots):
                found = kernels.fingerprints(graph, roots, hops, scratch, steps_per_slice())
                hashes[roots[: len(found)]], roots = found, roots[len(found) :]
                progress.advance()
            labels = _split(labels, hashes[representative])

        def certify(root: int) -> bytes:
            progress.advance()
            return kernels.certificate(graph, root, d, scratch).tobytes()

        subclasses = np.zeros(network.n, dtype=np.int64)
        by_label = sorted(undecided_roots().tolist(), key=labels.__getitem__)
        for _, members in itertools.groupby(by_label, key=labels.__getitem__):
            bucket = list(members)
            subclasses[bucket] = _split_by_proof(map(certify, bucket))
    return _split(labels, subclasses[representative])


def _split(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    return group([labels, np.unique(values, return_inverse=True)[1]])[0]


def _neighbour_hashes(network: Network, labels: np.ndarray) -> np.ndarray:
    tokens = np.random.default_rng(0).integers(2**64, size=network.n, dtype=np.uint64)
    running = np.zeros(2 * network.m + 1, dtype=np.uint64)
    np.cumsum(tokens[labels[network.neighbours]], out=running[1:])
    return np.diff(running[network.starts])


def _first_twin(network: Network) -> np.ndarray:
    """Find the lowest node with the same key and neighbours, counting itself or not."""
    nodes = np.arange(network.n)
    lower = np.bincount(network.edges[:, 1], minlength=network.n)
    entries = 4 * network.neighbours + network.neighbour_directions
    closed = np.insert(entries, network.starts[:-1] + lower, 4 * nodes + MUTUAL)

    def first_with_same(lists: np.ndarray, starts: np.ndarray) -> list[int]:
        lists = np.insert(lists, starts[:-1], network.keys)
        raw, first = lists.tobytes(), dict[bytes, int]()
        spans = itertools.pairwise(((starts + np.arange(len(starts))) * lists.itemsize).tolist())
        return [first.setdefault(raw[start:stop], node) for node, (start, stop) in enumerate(spans)]

    return np.minimum(
        first_with_same(entries, network.starts),
        first_with_same(closed, network.starts + np.arange(network.n + 1)),
    )


def _split_by_proof(certificates: Iterable[bytes]) -> list[int]:
    """Divide nodes that hash alike: by certificate, then by search between certificates."""
    numbers: dict[bytes, int] = {}
    forms = [numbers.setdefault(written, len(numbers)) for written in certificates]
    if len(numbers) == 1:
        return forms
    found = _first_alike(map(_read_certificate, numbers))
    return [found[form] for form in forms]


def _read_certificate(written: bytes) -> ColouredGraph:
    values = np.frombuffer(written, dtype=np.int32)
    size, root = values[:2].tolist()
    keys, starts = values[2 : 2 + 2 * size].reshape(2, size).tolist()
    spans = itertools.pairwise([*starts, len(values)])
    ranks = (values // 4).tolist()
    adjacency = {node: set(ranks[start:stop]) for node, (start, stop) in enumerate(spans)}
    places = starts[0] + np.flatnonzero(values[starts[0] :] % 4 == OUT)
    targets = np.searchsorted(starts, places, side="right") - 1
    one_way = zip((values[places] // 4).tolist(), targets.tolist(), strict=True)
    return colour_graph(adjacency, root, keys, one_way)

"""Sorting nodes into classes with isomorphic rooted neighbourhoods, exactly.

Hashing only ever separates nodes. Two nodes share a class only after a proof: they are twins,
their neighbourhoods are written out identically, or a search finds the isomorphism.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from privnb._reporting._progress import Progress
from privnb.graph._audit._isomorphism import Links, isomorphism, neighbourhood
from privnb.graph._network import Network

_SMALL = 800  # nodes plus edges: below this, plain Python is done before numba has loaded
_MOST_COMPARED = 200_000  # unless the pairs of neighbourhoods to compare hold more than this
_SLICE = 128


def classes(
    network: Network,
    d: int,
    *,
    symmetry: np.ndarray | None = None,
    focus: np.ndarray | None = None,
) -> np.ndarray:
    """Number each node's class: equal degree at ``d=0``, else isomorphic d-hop neighbourhood.

    ``symmetry`` gives each node one that is already proven alike, which saves work. With
    ``focus``, only the classes of those nodes are exact.

    >>> classes(Network.of(3, [(0, 1), (1, 2)]), d=2)
    array([0, 1, 0])
    """
    labels = _searched_classes(network, d) if d and network.n + network.m < _SMALL else None
    return hashed_classes(network, d, symmetry=symmetry, focus=focus) if labels is None else labels


def class_sizes(labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels)[labels]


def exposed_nodes(network: Network, k: int, d: int) -> np.ndarray:
    """Whether each node is in a class of fewer than ``k``."""
    return class_sizes(classes(network, d)) < k


def _searched_classes(network: Network, d: int) -> np.ndarray | None:
    """``classes`` in plain Python, or None if too many nodes look alike to compare in pairs."""
    links = network.neighbour_sets()
    shapes = [(neighbourhood(links, root, d), root) for root in range(network.n)]
    buckets: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for shape, root in shapes:
        buckets[len(links[root]), *sorted(map(len, shape.values()))].append(root)
    compared = sum(math.comb(len(bucket), 2) * sum(degrees) for degrees, bucket in buckets.items())
    if compared > _MOST_COMPARED:
        return None
    labels = np.arange(network.n)
    for bucket in buckets.values():
        labels[bucket] = np.take(bucket, _first_alike(shapes[root] for root in bucket))
    return np.unique(labels, return_inverse=True)[1]


def _first_alike(shapes: Iterable[tuple[Links, int]]) -> list[int]:
    """For each rooted graph, the position of the first one that is isomorphic to it."""
    found: list[int] = []
    firsts: dict[int, tuple[Links, int]] = {}
    for position, shape in enumerate(shapes):
        alike = (at for at, first in firsts.items() if isomorphism(*shape, *first) is not None)
        found.append(next(alike, position))
        firsts.setdefault(found[-1], shape)
    return found


def hashed_classes(
    network: Network,
    d: int,
    *,
    symmetry: np.ndarray | None = None,
    focus: np.ndarray | None = None,
) -> np.ndarray:
    """``classes`` by the compiled route, whatever the size."""
    labels = np.unique(network.degrees, return_inverse=True)[1]
    if d == 0:
        return labels
    from privnb.graph._audit import _neighbourhood_kernels as kernels

    d = min(d, network.n)
    graph = network.starts, network.neighbours
    room = kernels.scratch(network.n, network.m)
    stand_in = _first_twin(network) if symmetry is None else symmetry[_first_twin(network)]
    stand_ins = np.unique(stand_in)

    def undecided() -> np.ndarray:
        roots = stand_ins[class_sizes(labels[stand_ins]) > 1]
        return roots if focus is None else roots[np.isin(labels[roots], labels[focus])]

    with Progress("Comparing neighbourhoods") as progress:
        for hops in _doubling(d):
            if hops > 1:  # the neighbours' smaller neighbourhoods lie inside this one
                labels = _split(labels, _neighbour_hashes(network, labels))
            hashes, roots = np.zeros(network.n, dtype=np.uint64), undecided()
            for start in range(0, len(roots), _SLICE):
                some = roots[start : start + _SLICE]
                hashes[some] = kernels.fingerprints(*graph, some, hops, room)
                progress.advance()
            labels = _split(labels, hashes[stand_in])

        def certify(root: int) -> bytes:
            progress.advance()
            return kernels.certificate(*graph, root, d, room).tobytes()

        leaders = np.zeros(network.n, dtype=np.int64)
        by_label = sorted(undecided().tolist(), key=labels.__getitem__)
        for _, members in itertools.groupby(by_label, key=labels.__getitem__):
            bucket = list(members)
            leaders[bucket] = _proven_leaders(bucket, certify)
    return _split(labels, leaders[stand_in])


def _doubling(d: int) -> Iterator[int]:
    yield from (1 << power for power in range((d - 1).bit_length()))
    yield d


def _split(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    ranks = np.unique(values, return_inverse=True)[1]
    return np.unique(labels * len(labels) + ranks, return_inverse=True)[1]


def _neighbour_hashes(network: Network, labels: np.ndarray) -> np.ndarray:
    tokens = np.random.default_rng(0).integers(2**64, size=network.n, dtype=np.uint64)
    running = np.zeros(2 * network.m + 1, dtype=np.uint64)
    np.cumsum(tokens[labels[network.neighbours]], out=running[1:])
    return np.diff(running[network.starts])


def _first_twin(network: Network) -> np.ndarray:
    """The lowest node with the same neighbours, counting or not counting the node itself."""
    nodes = np.arange(network.n)
    lower = np.bincount(network.edges[:, 1], minlength=network.n)
    closed = np.insert(network.neighbours, network.starts[:-1] + lower, nodes)

    def first_with_same(lists: np.ndarray, starts: np.ndarray) -> list[int]:
        raw, first = lists.tobytes(), dict[bytes, int]()
        spans = itertools.pairwise((starts * lists.itemsize).tolist())
        return [first.setdefault(raw[start:stop], node) for node, (start, stop) in enumerate(spans)]

    return np.minimum(
        first_with_same(network.neighbours, network.starts),
        first_with_same(closed, network.starts + np.arange(network.n + 1)),
    )


def _proven_leaders(bucket: list[int], certify: Callable[[int], bytes]) -> list[int]:
    """Divide nodes that hash alike: by certificate, then by search between certificates."""
    numbers: dict[bytes, int] = {}
    forms = [numbers.setdefault(certify(root), len(numbers)) for root in bucket]
    if len(numbers) == 1:
        return forms
    found = _first_alike(map(_read_certificate, numbers))
    return [found[form] for form in forms]


def _read_certificate(written: bytes) -> tuple[Links, int]:
    values = np.frombuffer(written, dtype=np.int32).tolist()
    size, root = values[:2]
    spans = itertools.pairwise([*values[2 : 2 + size], len(values)])
    return {node: set(values[start:stop]) for node, (start, stop) in enumerate(spans)}, root

"""Anonymity at every d at once, by giving the graph an automorphism (Zou, Chen and Ozsu, 2009).

This is k-automorphism. Nodes are assigned to slots on cycles of at least k, and those on one cycle
share a key. Rotating every cycle sorts the pairs of nodes into orbits, and a graph made of whole
orbits looks the same from every slot of a cycle. So each orbit is filled or emptied, and annealing
finds an assignment for which that takes few edits.
"""

import numpy as np

from privnb._data._slices import slices_by_work, steps_per_slice
from privnb._reporting._progress import Progress
from privnb.graph._audit._classes import class_sizes
from privnb.graph._network import Network

_SWAPS_PER_NODE = 1200
_LEAST_SWAPS_PER_EDGE = 1000
_LEAST_SWAPS = 400_000
_MOST_EDGE_VISITS = 6e8
_MOST_ORBITS = 1 << 23
_SLICE = 100_000
_HOT, _COLD = 1.5, 0.12


def make_symmetric(
    network: Network, k: int, labels: np.ndarray, rng: np.random.Generator
) -> tuple[Network, np.ndarray]:
    """Give the edited graph and its automorphism, as the node that each node moves to.

    ``labels`` are the classes to be made large. Components that are safe already stay as they are.
    """
    moving = np.flatnonzero(~_safe_components(network, k, labels))
    if len(moving) < k or class_sizes(network.keys[moving]).min() < k:
        moving = np.arange(network.n)
    part = network.subgraph(moving)
    slots = _lay_out_cycles(part.keys, k)
    slot_of = _anneal_assignment(part, k, slots, rng)
    node_in = np.argsort(slot_of)

    kept = _complete_orbits(Network.of(part.n, slot_of[part.edges]), k, slots, rng)
    untouched = network.edges[~np.isin(network.edges[:, 0], moving)]
    successor = np.arange(network.n)
    successor[moving] = moving[node_in[_rotate(slots, slot_of, 1)]]
    edges = np.vstack([untouched, moving[node_in[kept.edges]]])
    return Network.of(network.n, edges, keys=network.keys), successor


def _safe_components(network: Network, k: int, labels: np.ndarray) -> np.ndarray:
    """The nodes of the largest set of components that is anonymous on its own."""
    safe = np.ones(network.n, dtype=bool)
    while True:
        exposed = np.flatnonzero(safe)[class_sizes(labels[safe]) < k]
        if not len(exposed):
            return safe
        safe &= ~np.isin(network.components, network.components[exposed])


def _lay_out_cycles(keys: np.ndarray, k: int) -> np.ndarray:
    """Lay out cycles of ``k`` slots for each key in turn. A key's last cycle takes the rest."""
    keys, number = np.sort(keys), np.arange(len(keys))
    among_key = number - np.searchsorted(keys, keys)
    cycle = np.cumsum((among_key % k == 0) & (among_key + k <= class_sizes(keys))) - 1
    return np.column_stack(
        [cycle, number - np.searchsorted(cycle, cycle), class_sizes(cycle), keys]
    )


def _width(slots: np.ndarray, k: int) -> int:
    """Bound the orbits between two cycles, by the length of the second longest."""
    return int(np.sort(slots[slots[:, 1] == 0, 2])[:-1].max(initial=k))


def _rotate(slots: np.ndarray, start: np.ndarray, steps: np.ndarray | int) -> np.ndarray:
    place = slots[start, 1]
    return np.asarray(start - place + (place + steps) % slots[start, 2])


def _anneal_assignment(
    network: Network, k: int, slots: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    from privnb.graph._defences._editing._symmetry_kernels import anneal

    node_in = np.lexsort((rng.random(network.n), -network.degrees, network.keys))
    slot_of = np.argsort(node_in)
    if not network.m:
        return slot_of
    degrees = network.degrees
    visits_per_swap = 2 + degrees.mean() + (degrees**2).sum() / degrees.sum() / 4
    wanted = max(_SWAPS_PER_NODE * network.n, min(_LEAST_SWAPS, _LEAST_SWAPS_PER_EDGE * network.m))
    swaps = int(min(wanted, _MOST_EDGE_VISITS / visits_per_swap))
    slices = max(20, swaps // _SLICE)
    width = _width(slots, k)
    most_orbits = (int(slots[-1, 0]) + 2) ** 2 * width // 2
    hashed = most_orbits > _MOST_ORBITS
    keys = np.empty(1 << (6 * network.m).bit_length() if hashed else 0, dtype=np.int64)
    counts = np.empty(len(keys) if hashed else most_orbits, dtype=np.int32)
    state = network.starts, network.neighbours, slots, slot_of, node_in, keys, counts
    with Progress("Making the graph symmetric", slices) as progress:
        for done in np.linspace(0, 1, slices):
            draws = rng.random((swaps // slices, 6))
            temperature = _HOT * (_COLD / _HOT) ** done
            while len(draws):
                used = anneal(*state, width, draws, temperature, done**2, steps_per_slice())
                draws = draws[used:]
            progress.advance()
    return slot_of


def _complete_orbits(
    placed: Network, k: int, slots: np.ndarray, rng: np.random.Generator
) -> Network:
    """Fill the orbits that are over half full, and choose among those that are exactly half."""
    from privnb.graph._defences._editing._symmetry_kernels import orbits

    keys, sizes = orbits(slots, placed.edges, _width(slots, k)).T
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    wanted = 2 * counts >= sizes[first]
    first, counts = first[wanted], counts[wanted]
    sizes = sizes[first]
    orbit = np.repeat(np.arange(len(first)), sizes)
    steps = np.arange(len(orbit)) - (np.cumsum(sizes) - sizes)[orbit]
    pairs = _rotate(slots, placed.edges[first][orbit], steps[:, None])

    tied = np.flatnonzero(2 * counts == sizes)
    fullest = Network.of(placed.n, pairs)
    if not len(tied):
        return fullest
    # A tie costs the same either way, so ties restore the edge count and the clustering.
    similarity = _cosine_similarity(fullest, placed.edges[first[tied]])
    rank = np.argsort(np.argsort(similarity)) / len(tied)
    surplus = fullest.m - placed.m

    def choice(weight: float) -> Network:
        order = tied[np.argsort(weight * rank + (1 - weight) * rng.random(len(tied)))]
        emptied = order[np.cumsum(sizes[order]) - sizes[order] / 2 <= surplus]
        return Network.of(placed.n, pairs[~np.isin(orbit, emptied)])

    choices = map(choice, (0, 0.2, 0.35, 0.5, 0.7, 1))
    return min(choices, key=lambda each: abs(each.transitivity - placed.transitivity))


def _cosine_similarity(network: Network, pairs: np.ndarray) -> np.ndarray:
    """The cosine between the neighbours of each pair's ends."""
    matrix = network.matrix
    common = [
        matrix[pairs[some, 0]].multiply(matrix[pairs[some, 1]]).sum(axis=1)
        for some in slices_by_work(8 * network.degrees[pairs].sum(axis=1))
    ]
    return np.asarray(np.concatenate(common) / np.sqrt(network.degrees[pairs].prod(axis=1)))

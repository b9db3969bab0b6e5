"""Triangles and cliques, which are what tells 1-hop neighbourhoods apart."""

import numpy as np

from privnb._data._slices import slices_by_work
from privnb._reporting._progress import Progress
from privnb.graph._defences._editing import _triangle_kernels as kernels
from privnb.graph._network import Network

MOST_SIDES = 30_000_000  # three to a triangle, and eight bytes each
_LEAST_CLIQUE = 14
_WORK_PER_EDGE = 60_000


def list_triangles(network: Network, *, skip: bool) -> tuple[np.ndarray, np.ndarray]:
    """List the other two sides of each edge's triangles, after the row where each edge starts."""
    side_starts = np.zeros(network.m + 1, dtype=np.int64)
    sides = np.empty((0 if skip else network.triangles.sum(), 2), dtype=np.int32)
    if not skip:
        adjacency = network.starts, network.neighbours, network.edge_numbers
        for some in slices_by_work(network.degrees[network.edges].sum(axis=1)):
            rest = side_starts[some.start :]
            kernels.list_triangles(network.edges[some], *adjacency, rest, sides)
    return side_starts, sides


def cut_out_cliques(network: Network, k: int) -> Network:
    """Remove the edges that leave large cliques, whose members then become twins.

    One edit at a time, the search would sooner take such a clique apart.
    """
    least = max(k, _LEAST_CLIQUE)
    links = network.neighbour_sets()
    free = set(np.flatnonzero(network.triangles >= (least - 1) * (least - 2) // 2).tolist())
    clique_of = np.full(network.n, -1)
    density = network.triangles / np.maximum(network.degrees, 1)
    for seed in sorted(free, key=lambda node: -density[node]):
        members, options = [seed], links[seed] & free
        for node in sorted(options, key=lambda other: -len(links[other] & options)):
            if node in options:
                members.append(node)
                options &= links[node]
        if seed in free and len(members) >= least:
            clique_of[members] = seed
            free.difference_update(members)
    first, second = clique_of[network.edges].T
    return network.keep_edges(first == second)


def remove_triangles(network: Network, rng: np.random.Generator) -> Network:
    """Find a large subgraph with no triangles, where one hop tells only the degree.

    It starts from the edges across a large cut, and then takes in any others that it can.
    """
    listed = network.triangles.sum() <= MOST_SIDES
    side_starts, sides = list_triangles(network, skip=not listed)
    side = rng.choice([-1, 1], network.n)
    with Progress("Removing triangles") as progress:
        for temperature in np.linspace(1, 0, 1000):
            thresholds = rng.exponential(temperature * network.degrees**0.5)
            kernels.improve_cut(network.starts, network.neighbours, side, thresholds)
            progress.advance()
        present = side[network.edges].sum(axis=1) == 0
        sweeps = int(
            np.clip(_WORK_PER_EDGE * network.m // (1 + len(sides) + 10 * network.m), 5, 1000)
        )
        for chance in np.geomspace(0.1, 1e-4, sweeps if listed else 0):
            kernels.thin_triangles(side_starts, sides, present, rng.random(network.m), chance)
            progress.advance()
    return network.keep_edges(present)

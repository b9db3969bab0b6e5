"""Hiding the least connected nodes by cutting them off: the floor for what an edit limit achieves.

Isolated nodes look alike at every d, and so do the leaves of one node. Getting there takes several
edits of which none helps alone, so the local search can miss it.
"""

import bisect
import heapq
from collections.abc import Callable, Iterator

import numpy as np

from privnb._data._slices import slices_by_work, steps_per_slice
from privnb._reporting._progress import Progress
from privnb.graph._audit._classes import exposed_nodes
from privnb.graph._defences._editing import _isolation_kernels as kernels
from privnb.graph._network import Network

_DEPTHS = (1, 2, 4, 16)  # in hops: a deeper bound is tighter and slower
_AUDITS_PER_DEPTH = 3


def isolate_nodes(
    network: Network, k: int, d: int, limit: int, to_beat: int, bound: Callable[[Network], int]
) -> Network | None:
    """Cut off the least connected nodes within ``limit`` edits, leaving the fewest exposed.

    Every prefix of every order is either audited or ruled out by a lower bound. Gives None if none
    leaves fewer than ``to_beat`` exposed. The network is undirected; its keys count.
    ``bound`` is one more lower bound on the exposed, which is asked just before an audit.
    """
    exposed = exposed_nodes(network, k, d)
    depths = sorted({min(depth, d) for depth in _DEPTHS})
    best = None

    def audit(candidate: Network) -> None:
        nonlocal best, to_beat
        if bound(candidate) >= to_beat:
            return
        if (count := int(exposed_nodes(candidate, k, d).sum())) < to_beat:
            best, to_beat = candidate, count

    with Progress("Cutting off the least connected nodes") as progress:
        for nodes in (np.flatnonzero(exposed), np.arange(network.n)):
            by_degree = nodes[np.argsort(network.degrees[nodes], kind="stable")]
            audit(_prune_to_leaves(network, by_degree, k, limit))
            for greedy in (False, True):
                order = np.fromiter(_cutting_order(network, nodes, limit, greedy), dtype=np.int64)
                for depth in depths:
                    bounds = _exposure_bounds(network, order, k, depth, progress)
                    most = None if depth == depths[-1] else _AUDITS_PER_DEPTH
                    for last in np.argsort(bounds, kind="stable")[:most]:
                        if bounds[last] < to_beat:
                            cut = np.isin(network.edges, order[: last + 1])
                            audit(network.keep_edges(~(cut[:, 0] | cut[:, 1])))
                            progress.advance()
                    if (bounds >= to_beat).all():
                        break
    return best


def _cutting_order(network: Network, nodes: np.ndarray, limit: int, greedy: bool) -> Iterator[int]:
    """Yield those of ``nodes`` that fit the limit, by original or (``greedy``) remaining degree."""
    remaining, waiting = network.degrees.tolist(), set(nodes.tolist())
    heap = sorted((remaining[node], node) for node in waiting)
    while heap and limit:
        _, node = heapq.heappop(heap)
        if node in waiting and 0 < remaining[node] <= limit:
            limit -= remaining[node]
            for other in network.around(node).tolist():
                remaining[other] -= 1
                if greedy and other in waiting:
                    heapq.heappush(heap, (remaining[other], other))
            yield node
        waiting.discard(node)


def _exposure_bounds(
    network: Network, order: np.ndarray, k: int, depth: int, progress: Progress
) -> np.ndarray:
    """Bound from below how many are exposed, at ``d >= depth``, after each node is cut off."""
    graph = network.starts, network.neighbours, network.edge_numbers, network.keys
    common = np.zeros(network.m, dtype=np.int64)
    if depth:
        steps = np.minimum(network.matrix @ network.degrees, network.degrees**2)
        for nodes in slices_by_work(steps):
            kernels.count_common(*graph[:3], common, nodes.start, nodes.stop)
    sums, colours = np.zeros((2, max(depth, 1), network.n), dtype=np.uint64)
    state = *graph, common, sums, colours
    kernels.hash_neighbourhoods(*state, depth)
    bounds = np.empty(len(order), dtype=np.int64)
    done = 0
    while done < len(order):
        done += kernels.cut_in_turn(
            *state, order[done:], k, depth, bounds[done:], steps_per_slice()
        )
        progress.advance()
    return bounds


def _prune_to_leaves(network: Network, order: np.ndarray, k: int, limit: int) -> Network:
    """Cut off as many of ``order`` as fit, but let ``k`` with a common neighbour keep that edge."""

    def prune(count: int) -> Network:
        cut = np.isin(network.edges, order[:count])
        crossing = np.flatnonzero(cut[:, 0] != cut[:, 1])
        ends = network.edges[crossing]
        leaf, anchor = ends[cut[crossing]], ends[~cut[crossing]]
        popular_first = np.lexsort((anchor, -np.bincount(anchor)[anchor]))
        chosen = popular_first[np.unique(leaf[popular_first], return_index=True)[1]]
        chosen = chosen[np.bincount(anchor[chosen])[anchor[chosen]] >= k]
        kept = ~(cut[:, 0] | cut[:, 1])
        kept[crossing[chosen]] = True
        return network.keep_edges(kept)

    # The cost need not rise steadily, but bisection always ends just after a count that fits.
    counts = range(len(order) + 1)
    return prune(bisect.bisect(counts, limit, key=lambda count: network.m - prune(count).m) - 1)

"""Local search for few edits that leave few nodes exposed, or none.

Each node in a small class pays a penalty, weighted by a pressure that grows for as long as the node
stays exposed. Fixed weights would stall on the last few nodes.
"""

from collections.abc import Iterator

import numpy as np

from privnb._reporting._progress import Progress
from privnb.graph._audit._classes import class_sizes, hashed_classes
from privnb.graph._defences import _search_kernels as kernels
from privnb.graph._defences._isolation import isolate_nodes
from privnb.graph._network import Network

_MOST_SIDES = 30_000_000  # three to a triangle, and eight bytes each
_LEAST_CLIQUE = 14
_WORK_PER_EDGE = 60_000  # in the kernels' steps, of a few nanoseconds each
_LEAST_WORK, _MOST_WORK = 2e8, 8e9
_EDGES_PER_SWEEP = 50_000
_OVERTIME_ROUNDS = 300
_DESPERATE = 100.0  # the pressure at which a node may break up a clique
_STUCK = 1e5  # and at which it is let go, so that others can move it out of its dead end


def _edge_lists(network: Network, *, triangles: bool) -> kernels.Graph:
    """A network in the form that the kernels take."""
    graph = kernels.Graph(
        network.edges,
        network.starts,
        network.neighbours,
        network.edge_numbers,
        np.zeros(network.m + 1, dtype=np.int64),
        np.empty((network.triangles.sum() if triangles else 0, 2), dtype=np.int32),
        np.random.default_rng(0).integers(2**64, size=(network.n, 2), dtype=np.uint64),
    )
    if triangles:
        kernels.list_sides(graph)
    return graph


class _Search:
    """Toggles the edges that ``original`` or ``extra`` has."""

    def __init__(
        self, original: Network, extra: Network, k: int, d: int, rng: np.random.Generator
    ) -> None:
        self.k, self.d, self.rng = k, d, rng
        self.universe = Network(original.n, np.union1d(original.codes, extra.codes))
        self.original = self.universe.shared_with(original)
        # The keys may look fewer hops out than the audit, where that is all that we can afford.
        self.hops = min(d, 4 if original.is_sparse else 2)
        if d == 1 and self.universe.triangles.sum() > _MOST_SIDES:
            self.hops = 0
        self.graph = _edge_lists(self.universe, triangles=self.hops == 1)
        n, m = self.universe.n, self.universe.m
        self.state = kernels.State(
            present=np.zeros(m, dtype=bool),
            common=np.zeros(m, dtype=np.int32),
            keys=np.zeros(n, dtype=np.uint64),
            degrees=np.zeros(n, dtype=np.int64),
            inner=np.zeros(n, dtype=np.int64),
            place=np.full(n, -1),
            members=np.empty(n, dtype=np.int64),
            colours=np.empty((2, n), dtype=np.uint64),
        )
        rows = kernels.WAYS << n.bit_length()
        self.table = kernels.Table(
            keys=np.zeros(rows, dtype=np.uint64),
            counts=np.zeros(rows, dtype=np.int32),
            weights=np.zeros(rows),
            row=np.zeros(n, dtype=np.int64),
            weight=np.zeros(n),
            pressure=np.zeros(n),
            false_key=np.zeros(n, dtype=np.uint64),
            salt=np.zeros(n, dtype=np.uint64),
        )
        self.work = 0

    def load(self, network: Network) -> None:
        kernels.load(self.graph, self.state, self.universe.shared_with(network), self.hops)

    @property
    def edits(self) -> int:
        return int((self.state.present != self.original).sum())

    @property
    def network(self) -> Network:
        return Network(self.universe.n, self.universe.codes[self.state.present])

    def rounds(self) -> Iterator[float]:
        """How far along each round is, up to 1: by rounds or by work, never by the clock."""
        most_rounds = np.clip(8 * self.universe.m, 100, 2000)
        most_work = np.clip(_WORK_PER_EDGE * self.universe.m, _LEAST_WORK, _MOST_WORK)
        done = 0.0
        with Progress("Searching for fewer edits", 1) as progress:
            while done < 1:
                before = self.work
                yield done
                step = max(1 / most_rounds, (self.work - before) / most_work)
                done += step
                progress.advance(step)
        yield 1.0

    def worth_trying(self, exposed: np.ndarray) -> np.ndarray:
        """Edited edges, those around exposed nodes and a few others, but none in a clique."""
        first, second = self.universe.edges.T
        present, common, degrees = self.state.present, self.state.common, self.state.degrees
        near = exposed | (self.universe.matrix @ exposed > 0)
        chosen = (near[first] & near[second]) | (present != self.original)
        chosen |= self.rng.random(len(chosen)) < 0.05
        in_clique = present & (common >= 4) & (3 * common + 4 >= degrees[first] + degrees[second])
        desperate = self.table.pressure > _DESPERATE
        return np.asarray(chosen & (~in_clique | desperate[first] | desperate[second]))

    def sweep(
        self, chosen: np.ndarray, temperature: float, spare: int, bulkiness: float = 1.0
    ) -> np.ndarray:
        """Try toggling the chosen edges, within ``spare`` more edits. Gives who seems exposed."""
        edges = self.rng.permutation(np.flatnonzero(chosen))[:_EDGES_PER_SWEEP]
        thresholds = self.rng.exponential(temperature, len(edges))
        problem = self.graph, self.state, self.table, self.k, self.original, self.hops
        self.work += 20 * len(chosen) + kernels.sweep(*problem, edges, thresholds, spare, bulkiness)
        return np.asarray(self.table.counts[self.table.row] < self.k)

    def audit(self) -> np.ndarray:
        """Who is exposed, exactly. Keys that hid a difference are salted so that they cannot."""
        labels = hashed_classes(self.network, self.d)
        self.work += 300 * self.universe.m
        keys, sizes = self.state.keys, class_sizes(labels)
        order = np.lexsort((labels, -sizes, keys))
        largest = labels[order[np.searchsorted(keys[order], keys)]]
        self.table.false_key[:] = keys
        self.table.salt[:] = np.where(labels == largest, 0, labels + 1)
        return np.asarray(sizes < self.k)


def searched(
    original: Network, start: Network, k: int, d: int, rng: np.random.Generator, to_beat: int
) -> Network | None:
    """The anonymous graph with the fewest edits, under ``to_beat``, that the search finds."""
    search = _Search(original, start, k, d, rng)
    search.load(start)
    pressure, exposed = search.table.pressure, np.ones(original.n, dtype=bool)
    best = None
    for done in search.rounds():
        pressure *= np.where(exposed, 1.1 + 0.3 * done**2, 0.98 if exposed.any() else 0.8)
        np.maximum(pressure, 10 ** (done - 1), out=pressure)
        pressure[pressure > _STUCK] = 1
        exposed = search.sweep(search.worth_trying(exposed), 0.2 - 0.1 * done, search.universe.m)
        if not exposed.any() and search.edits < to_beat:
            exposed = search.audit()
            if not exposed.any():
                best, to_beat = search.network, search.edits
        if search.edits > 1.2 * to_beat + 100:
            return best
    return best or _finished(search, exposed, to_beat)


def _finished(search: _Search, exposed: np.ndarray, to_beat: int) -> Network | None:
    """Stop putting edges back, which is what lets the last exposed nodes trade places for ever."""
    pressure = search.table.pressure
    with Progress("Hiding the last nodes") as progress:
        for _ in range(_OVERTIME_ROUNDS):
            pressure[:] = np.clip(pressure * np.where(exposed, 1.5, 0.9), 2, _STUCK)
            stranded = (exposed & (search.state.degrees == 0))[search.universe.edges].any(axis=1)
            chosen = search.worth_trying(exposed) & (search.state.present | stranded)
            exposed = search.sweep(chosen, 0.1, search.universe.m)
            if search.edits >= to_beat:
                break
            if not exposed.any() and not (exposed := search.audit()).any():
                return search.network
            progress.advance()
    return None


def within_budget(
    original: Network, extra: Network, k: int, d: int, budget: int, rng: np.random.Generator
) -> Network:
    """The graph with the fewest exposed nodes that ``budget`` edits were found to give.

    The edits are removals, and additions of edges that ``extra`` has. They never hide fewer than
    cutting off the least connected nodes would.
    """
    search = _Search(original, extra, k, d, rng)
    best, exposed = _spend_budget(search, original, budget, worth=0.3)
    if start := isolate_nodes(original, k, d, budget, exposed):
        # Hiding a node must be worth more than it cost, or the search would undo its start.
        cost = original.edits_to(start) / max((start.degrees < 2).sum(), 1)
        best, _ = _spend_budget(search, start, budget, worth=2 * cost)
    return best


def _spend_budget(
    search: _Search, start: Network, budget: int, worth: float
) -> tuple[Network, int]:
    """Anneal from ``start``. Gives the best graph met, and how many it leaves exposed."""
    search.load(start)
    exposed = search.audit()
    best, fewest = start, (exposed.sum(), search.edits)
    spent = search.edits / budget
    # The worth of hiding a node, in edits, is steered so that the budget runs out at the end.
    urgency, audited = np.ones(start.n), 0.0
    for done in search.rounds():
        underspent = search.edits < budget * min(max(0.6 + 0.5 * done, spent), 0.995)
        worth = float(np.clip(worth * (1.05 if underspent else 0.95), 0.01, _DESPERATE))
        urgency = np.clip(urgency * np.where(exposed, 1.03, 0.98), 1, 4)
        search.table.pressure[:] = worth * urgency ** min(1, 5 * (1 - done))
        temperature = 0.3 * min(worth, 1) * (1.05 - done)
        spare = budget - search.edits
        exposed = search.sweep(search.worth_trying(exposed), temperature, spare, 0.5 * (1 - done))
        promising = done > audited + 0.05 or done == 1 or not exposed.any()
        if promising and (exposed.sum(), search.edits) < fewest:
            exposed, audited = search.audit(), done
            if (exposed.sum(), search.edits) < fewest:
                best, fewest = search.network, (exposed.sum(), search.edits)
    return best, int(fewest[0])


def with_cliques_cut_out(network: Network, k: int) -> Network:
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
    return Network(network.n, network.codes[first == second])


def without_triangles(network: Network, rng: np.random.Generator) -> Network:
    """A large subgraph with no triangles, in which a 1-hop neighbourhood tells only the degree.

    It starts from the edges across a large cut, and then takes in any others that it can.
    """
    listed = network.triangles.sum() <= _MOST_SIDES
    graph = _edge_lists(network, triangles=listed)
    side = rng.choice([-1, 1], network.n)
    with Progress("Removing triangles") as progress:
        for temperature in np.linspace(1, 0, 1000):
            kernels.flip_sides(graph, side, rng.exponential(temperature * network.degrees**0.5))
            progress.advance()
        present = side[network.edges].sum(axis=1) == 0
        sweeps = int(
            np.clip(_WORK_PER_EDGE * network.m // (1 + len(graph.sides) + 10 * network.m), 5, 1000)
        )
        for chance in np.geomspace(0.1, 1e-4, sweeps if listed else 0):
            kernels.thin_triangles(graph, present, rng.random(network.m), chance)
            progress.advance()
    return Network(network.n, network.codes[present])

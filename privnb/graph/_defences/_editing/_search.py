"""Local search for few edits that leave few nodes exposed, or none.

Each node in a small class pays a penalty, weighted by a pressure that grows for as long as the node
stays exposed. Fixed weights would stall on the last few nodes.

A move toggles one edge. At d=1 it may also turn similar nodes into twins, which have the same
neighbours, or edit lookalikes in step: no run of single edits that each pay leads to either.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from privnb._data._slices import steps_per_slice
from privnb._reporting._progress import Progress
from privnb.graph._audit._classes import class_sizes, hashed_classes
from privnb.graph._defences._editing import _search_kernels as kernels
from privnb.graph._defences._editing._isolation import isolate_nodes
from privnb.graph._defences._editing._triangles import MOST_SIDES, list_triangles
from privnb.graph._network import Network

_WORK_PER_EDGE = 60_000  # in the kernels' steps, of a few nanoseconds each
_LEAST_WORK, _MOST_WORK = 2e8, 8e9
_EDGES_PER_SWEEP = 50_000
_OVERTIME_ROUNDS = 300
_DESPERATE = 100.0  # the pressure at which a node may break up a clique
_STUCK = 1e5  # and at which it is let go, so that others can move it out of its dead end


class EdgeSearch:
    """Simulated annealing over the edges that ``original`` or ``extra`` has. Keys count."""

    def __init__(
        self, original: Network, extra: Network, k: int, d: int, rng: np.random.Generator
    ) -> None:
        self.k, self.d, self.rng = k, d, rng
        self.universe = replace(original, codes=np.union1d(original.codes, extra.codes))
        self.original = self.universe.shared_with(original)
        # The hashes may look fewer hops out than the audit, where that is all that we can afford.
        self.hops = min(d, 4 if original.is_sparse else 2)
        if d == 1 and self.universe.triangles.sum() > MOST_SIDES:
            self.hops = 0
        n, m = self.universe.n, self.universe.m
        tokens = np.random.default_rng(0).integers(2**64, size=(n, 3), dtype=np.uint64)
        key_tokens = tokens[original.keys, 2] | np.uint64(1)
        self.graph = kernels.CandidateEdges(
            self.universe.edges,
            self.universe.starts,
            self.universe.neighbours,
            self.universe.edge_numbers,
            *list_triangles(self.universe, skip=self.hops != 1),
            tokens=tokens[:, :2].copy(),
            key_tokens=key_tokens if self.hops else np.ones(n, dtype=np.uint64),
        )
        self.state = kernels.CurrentGraph(
            present=np.zeros(m, dtype=bool),
            common=np.zeros(m, dtype=np.int32),
            hashes=key_tokens.copy(),
            degrees=np.zeros(n, dtype=np.int64),
            inner=np.zeros(n, dtype=np.int64),
            place=np.full(n, -1),
            members=np.empty(n, dtype=np.int64),
            colours=np.empty((2, n), dtype=np.uint64),
            reads=np.zeros(1, dtype=np.int64),
        )
        rows = kernels.WAYS << n.bit_length()
        self.table = kernels.ClassTable(
            hashes=np.zeros(rows, dtype=np.uint64),
            counts=np.zeros(rows, dtype=np.int32),
            weights=np.zeros(rows),
            row=np.zeros(n, dtype=np.int64),
            weight=np.zeros(n),
            pressure=np.zeros(n),
            false_hash=np.zeros(n, dtype=np.uint64),
            salt=np.zeros(n, dtype=np.uint64),
        )
        self.buffers = kernels.MoveBuffers(
            move=np.empty(m, dtype=np.int64),
            group=np.empty(n, dtype=np.int64),
            marked=np.zeros(n, dtype=bool),
            tally=np.zeros((3, n), dtype=np.int64),
        )
        self.work = 0

    def load(self, network: Network) -> None:
        problem, step = (self.graph, self.state, self.universe.shared_with(network), self.hops), 0
        while step := kernels.load_edges(*problem, step, steps_per_slice()):
            pass

    @property
    def edits(self) -> int:
        return int((self.state.present != self.original).sum())

    @property
    def network(self) -> Network:
        return self.universe.keep_edges(self.state.present)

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

    def choose_edges(self, exposed: np.ndarray) -> np.ndarray:
        """Choose edited edges, those near exposed nodes and a few others, but none in a clique."""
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
        """Try moves at the chosen edges, within ``spare`` more edits. Gives who seems exposed."""
        edges, kinds = self._propose_moves(np.flatnonzero(chosen))
        order = self.rng.permutation(len(edges))[:_EDGES_PER_SWEEP]
        moves = edges[order], kinds[order], self.rng.exponential(temperature, len(order))
        problem = self.graph, self.state, self.table, self.buffers, self.k, self.original, self.hops
        self.work += 20 * len(chosen)
        turn = 0
        while True:
            turn, spare, work = kernels.try_moves(
                *problem, *moves, spare, bulkiness, turn, steps_per_slice()
            )
            self.work += work
            if turn == len(order):
                return self._estimate_exposed()

    def _estimate_exposed(self) -> np.ndarray:
        return np.asarray(self.table.counts[self.table.row] < self.k)

    def _propose_moves(self, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the edge and kind of each move: one for each of ``edges``, and at d=1 more."""
        if self.hops != 1:
            return edges, np.full(len(edges), kernels.SINGLE)
        blocks = edges[self.rng.random(len(edges)) < 0.5]
        first, second = self.universe.edges.T
        exposed, common = self._estimate_exposed(), self.state.common
        chance = np.where(exposed[first] | exposed[second], 0.3, 0.02)
        pairs = np.flatnonzero(self.state.present & (self.rng.random(len(common)) < chance))
        unshared = self.state.degrees[self.universe.edges[pairs]].sum(1) - 2 * common[pairs] - 2
        pairs = pairs[(common[pairs] > 0) & (unshared > 1) & (unshared <= 8 * common[pairs] + 18)]
        counts = len(edges), len(blocks), len(pairs)
        kinds = np.repeat([kernels.SINGLE, kernels.BLOCK, kernels.TWINS], counts)
        return np.concatenate([edges, blocks, pairs]), kinds

    def bound_exposure(self, network: Network) -> int:
        """Count the nodes with a rare 1-hop hash, who are certainly exposed. Loads ``network``."""
        if self.hops != 1:  # no other hashes are both quick to update and nearly exact
            return 0
        self.load(network)
        sizes = np.unique(self.state.hashes, return_counts=True)[1]
        return int(sizes[sizes < self.k].sum())

    def audit(self) -> np.ndarray:
        """Find exactly who is exposed. Hashes that hid a difference are salted."""
        labels = hashed_classes(self.network, self.d)
        self.work += 300 * self.universe.m
        hashes, sizes = self.state.hashes, class_sizes(labels)
        order = np.lexsort((labels, -sizes, hashes))
        largest = labels[order[np.searchsorted(hashes[order], hashes)]]
        self.table.false_hash[:] = hashes
        self.table.salt[:] = np.where(labels == largest, 0, labels + 1)
        return np.asarray(sizes < self.k)


def minimise_edits(
    original: Network, start: Network, k: int, d: int, rng: np.random.Generator, to_beat: int
) -> Network | None:
    """Search for the anonymous graph with the fewest edits, which must be under ``to_beat``."""
    search = EdgeSearch(original, start, k, d, rng)
    search.load(start)
    pressure, exposed = search.table.pressure, np.ones(original.n, dtype=bool)
    best = None
    for done in search.rounds():
        pressure *= np.where(exposed, 1.1 + 0.3 * done**6, 0.94 if exposed.any() else 0.8)
        np.maximum(pressure, 10 ** (done - 1), out=pressure)
        pressure[pressure > _STUCK] = 1
        exposed = search.sweep(search.choose_edges(exposed), 0.55 - 0.4 * done, search.universe.m)
        if not exposed.any() and search.edits < to_beat:
            exposed = search.audit()
            if not exposed.any():
                best, to_beat = search.network, search.edits
        if search.edits > 1.2 * to_beat + 100:
            return best
    return best or _hide_last_nodes(search, exposed, to_beat)


def _hide_last_nodes(search: EdgeSearch, exposed: np.ndarray, to_beat: int) -> Network | None:
    """Stop putting edges back, which is what lets the last exposed nodes trade places for ever."""
    pressure = search.table.pressure
    with Progress("Hiding the last nodes") as progress:
        for _ in range(_OVERTIME_ROUNDS):
            pressure[:] = np.clip(pressure * np.where(exposed, 1.5, 0.9), 2, _STUCK)
            stranded = (exposed & (search.state.degrees == 0))[search.universe.edges].any(axis=1)
            chosen = search.choose_edges(exposed) & (search.state.present | stranded)
            exposed = search.sweep(chosen, 0.1, search.universe.m)
            if search.edits >= to_beat:
                break
            if not exposed.any() and not (exposed := search.audit()).any():
                return search.network
            progress.advance()
    return None


def minimise_exposure(
    original: Network, extra: Network, k: int, d: int, limit: int, rng: np.random.Generator
) -> Network:
    """Search for the graph with the fewest exposed nodes within ``limit`` edits.

    The edits are removals, and additions of edges that ``extra`` has. They never hide fewer than
    cutting off the least connected nodes would.
    """
    search = EdgeSearch(original, extra, k, d, rng)
    best, exposed = _spend_edits(search, original, limit, worth=0.3)
    if start := isolate_nodes(original, k, d, limit, exposed, search.bound_exposure):
        # Hiding a node must be worth more than it cost, or the search would undo its start.
        cost = original.edits_to(start) / max((start.degrees < 2).sum(), 1)
        best, _ = _spend_edits(search, start, limit, worth=2 * cost)
    return best


def _spend_edits(
    search: EdgeSearch, start: Network, limit: int, worth: float
) -> tuple[Network, int]:
    """Anneal from ``start``. Gives the best graph met, and how many it leaves exposed."""
    search.load(start)
    exposed = search.audit()
    best, fewest = start, (exposed.sum(), search.edits)
    spent = search.edits / limit
    # The worth of hiding a node, in edits, is steered so that the limit runs out at the end.
    urgency, audited = np.ones(start.n), 0.0
    for done in search.rounds():
        underspent = search.edits < limit * min(max(0.6 + 0.5 * done, spent), 0.995)
        worth = float(np.clip(worth * (1.05 if underspent else 0.95), 0.01, _DESPERATE))
        urgency = np.clip(urgency * np.where(exposed, 1.03, 0.98), 1, 4)
        search.table.pressure[:] = worth * urgency ** min(1, 5 * (1 - done))
        temperature = 0.3 * min(worth, 1) * (1.05 - done)
        spare = limit - search.edits
        exposed = search.sweep(search.choose_edges(exposed), temperature, spare, 0.5 * (1 - done))
        promising = done > audited + 0.05 or done == 1 or not exposed.any()
        if promising and (exposed.sum(), search.edits) < fewest:
            exposed, audited = search.audit(), done
            if (exposed.sum(), search.edits) < fewest:
                best, fewest = search.network, (exposed.sum(), search.edits)
    return best, int(fewest[0])

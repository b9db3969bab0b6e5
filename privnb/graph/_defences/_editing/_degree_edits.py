"""k-degree anonymity: editing a graph until its degrees reach their targets."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from privnb._reporting._progress import Progress
from privnb.graph._defences._editing._degree_targets import (
    edit_bound,
    kmeans_targets,
    optimal_targets,
    targets_by_key,
)
from privnb.graph._network import Network

_REPLANS = 20
_REPEATS = 3  # plans made from the same degrees before a try is given up
_REFUSALS = 200  # partners that may turn one node down before it tries another kind of edit
_PATHS_TRIED = 5_000
_SORTS = 500  # how often, at most, partners are ranked again within one kind of edit
# A hub can nearly always gain an edge to another hub that needs one, but can shed one only where
# it exists. So targets that lean upwards often take fewer edits than the nearest ones.
_QUANTILES = (0.5, 0.6, 0.57, 0.64, 0.5, 0.55, 0.75, 0.42)


def anonymize_degrees(
    network: Network,
    k: int,
    rng: np.random.Generator,
    grouping: str = "optimal",
    *,
    triangle_free: bool = False,
) -> Network | None:
    """The fewest edits, of several tries, that leave every degree on ``k`` nodes. None on failure.

    Those nodes also share a key. With ``triangle_free``, no edge that is added closes a triangle.
    """
    editor = _DegreeEditor(network, k, rng, triangle_free)
    bound = edit_bound(network.degrees, k, network.keys)
    tries = int(np.clip(30_000 // (bound + 200 + network.n // 20), 4, 64))
    best: set[int] | None = None
    with Progress("Editing degrees", tries) as progress:
        for turn, quantile in zip(range(tries), itertools.cycle(_QUANTILES)):
            if best is None and turn >= max(2, tries // 4):
                break
            reached = editor.anonymise(grouping, quantile)
            if reached and (best is None or len(editor.edits) < len(best)):
                best = set(editor.edits)
                if len(best) == bound:
                    break
            editor.undo()
            progress.advance()
    if best is None:
        return None
    return replace(network, codes=np.setxor1d(network.codes, np.fromiter(best, dtype=np.int64)))


class _DegreeEditor:
    """A graph being edited. ``need`` is how far each node still is from its target degree.

    A node's class is numbered by its degree plus its ``offset``, which keeps keys apart.
    """

    def __init__(
        self, network: Network, k: int, rng: np.random.Generator, triangle_free: bool
    ) -> None:
        self.n = network.n
        self.k = k
        self.keys = network.keys
        self.offset = self.keys * (self.n + 1)
        self.rng = rng
        self.triangle_free = triangle_free
        self.adjacency = network.neighbour_sets()
        self.everyone = rng.permutation(network.n).tolist()
        self.edits: set[int] = set()
        self.need = [0] * network.n
        self.class_size: Counter[int] = Counter()
        self.off_target: list[int] = []

    def anonymise(self, grouping: str, quantile: float) -> bool:
        def choose(degrees: np.ndarray) -> np.ndarray:
            if grouping == "kmeans":
                return kmeans_targets(degrees, self.k)
            return optimal_targets(degrees, self.k, self.rng, quantile)

        seen: Counter[bytes] = Counter()
        for plan in range(_REPLANS + 1):
            degrees = np.fromiter(map(len, self.adjacency), dtype=np.int64)
            if np.unique(degrees + self.offset, return_counts=True)[1].min() >= self.k:
                return True
            seen[degrees.tobytes()] += 1
            if seen[degrees.tobytes()] > _REPEATS:
                break
            # From here on, both are numbered as classes.
            targets = targets_by_key(choose, degrees, self.keys) + self.offset
            degrees += self.offset
            if plan and (targets - self.offset).sum() % 2:
                targets = _with_even_sum(targets, degrees, self.rng)
            self.need = (targets - degrees).tolist()
            self.class_size = Counter(targets.tolist())
            self.off_target = self.rng.permutation(np.flatnonzero(targets != degrees)).tolist()
            self._pair_up()
            # These two cost the same for each step, and either may use up what the other needs.
            moves = self._transfer_edges, self._use_spare_nodes
            for move in moves if self.rng.random() < 0.5 else reversed(moves):
                move()
            self._rewire()
        return False

    def undo(self) -> None:
        for code in list(self.edits):
            self._toggle(*divmod(code, self.n))

    def _toggle(self, u: int, v: int) -> None:
        step = -1 if v in self.adjacency[u] else 1
        for end, other in ((u, v), (v, u)):
            self.adjacency[end] ^= {other}
            self.need[end] -= step
        self.edits ^= {min(u, v) * self.n + max(u, v)}

    def _can(self, step: int, u: int, v: int) -> bool:
        """Whether the edge can be removed (``step`` is -1) or added (1)."""
        if step < 0:
            return v in self.adjacency[u]
        if u == v or v in self.adjacency[u]:
            return False
        return not self.triangle_free or self.adjacency[u].isdisjoint(self.adjacency[v])

    def _off_target_by(self, step: int) -> list[int]:
        """The nodes that must move in one direction, furthest first."""
        nodes = [node for node in self.off_target if self.need[node] * step > 0]
        return sorted(nodes, key=lambda node: -abs(self.need[node]))

    def _with_partners(self, step: int, partner_step: int) -> Iterator[tuple[int, Iterator[int]]]:
        """Each node that must move by ``step``, and those that still must by ``partner_step``."""
        nodes, partners = self._off_target_by(step), list[int]()
        for turn, node in enumerate(nodes):
            if turn % (1 + len(nodes) // _SORTS) == 0:
                partners = self._off_target_by(partner_step)
            if self.need[node]:
                yield node, (other for other in partners if self.need[other])

    def _shuffle_copy(self, nodes: Iterable[int]) -> list[int]:
        listed = list(nodes)
        self.rng.shuffle(listed)
        return listed

    def _pair_up(self) -> None:
        """Edits that help both ends, which are the only ones that meet the lower bound."""
        for step in (-1, 1):
            for u, partners in self._with_partners(step, step):
                if step < 0:
                    partners = filter(self.adjacency[u].__contains__, partners)
                for v in itertools.islice(partners, abs(self.need[u]) + _REFUSALS):
                    if self._can(step, u, v):
                        self._toggle(u, v)
                        if not self.need[u]:
                            break

    def _transfer_edges(self) -> None:
        """Move an edge's end from a node with too many to a node with too few."""
        for u, partners in self._with_partners(-1, 1):
            offered = self._shuffle_copy(self.adjacency[u])
            for v in itertools.islice(partners, _REFUSALS - self.need[u]):
                refused = []
                while offered and self.need[u] and self.need[v]:
                    w = offered.pop()
                    if self._can(1, v, w):
                        self._toggle(u, w)
                        self._toggle(v, w)
                    else:
                        refused.append(w)
                offered += refused
                if not self.need[u]:
                    break

    def _use_spare_nodes(self) -> None:
        """Edit edges to nodes that can step into a neighbouring class without exposing anyone."""
        offset = self.offset.tolist()
        for step in (-1, 1):
            for u in self._off_target_by(step):
                if not any(self._has_room(degree, step) for degree in self.class_size):
                    break
                for w in self._partners(step, u):
                    degree = len(self.adjacency[w]) + offset[w]
                    if not self.need[w] and self._has_room(degree, step) and self._can(step, u, w):
                        self.class_size[degree] -= 1
                        self.class_size[degree + step] += 1
                        self.need[w] = step
                        self._toggle(u, w)
                        if not self.need[u]:
                            break

    def _has_room(self, degree: int, step: int) -> bool:
        """Whether a class can spare a node for the next, short of isolating it."""
        isolates = degree % (self.n + 1) + step <= 0
        return not isolates and self.class_size[degree] > self.k <= self.class_size[degree + step]

    def _partners(self, step: int, u: int) -> Iterator[int]:
        """List whom ``u`` might unlink or link: near nodes first, to keep edges in communities."""
        if step < 0:
            yield from self._shuffle_copy(self.adjacency[u])
            return
        if not self.triangle_free:
            for friend in self._shuffle_copy(self.adjacency[u]):
                yield from self._shuffle_copy(self.adjacency[friend] - self.adjacency[u])
        start = int(self.rng.integers(self.n))
        yield from (self.everyone[at - start] for at in range(self.n))

    def _rewire(self) -> None:
        """Three edits for two steps: swap ``u-a`` and ``v-b`` for ``a-b``, or the reverse."""
        for step in (-1, 1):
            ends = [node for node in self._off_target_by(step) for _ in range(abs(self.need[node]))]
            for u, v in zip(ends[::2], ends[1::2], strict=False):
                tried = itertools.islice(self._alternating_paths(step, u, v), _PATHS_TRIED)
                path = next(filter(None, tried), None)
                if path is None:
                    break
                for pair in itertools.pairwise((u, *path, v)):
                    self._toggle(*pair)

    def _alternating_paths(self, step: int, u: int, v: int) -> Iterator[tuple[int, int] | None]:
        """Every pair that was looked at: itself if it serves, or else None."""
        for a in self._partners(step, u):
            if a != v and self._can(step, u, a):
                for b in self.adjacency[v if step < 0 else a]:
                    serves = b != u and self._can(-step, a, b) and self._can(step, v, b)
                    yield (a, b) if serves else None


def _with_even_sum(
    targets: np.ndarray, degrees: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """No graph has an odd sum of degrees, so move a class of odd size by one, cheaply."""
    n = len(targets)
    options = []
    for target, size in zip(*np.unique(targets, return_counts=True), strict=True):
        if size % 2:
            gaps = target - degrees[targets == target]
            options += [
                (np.abs(gaps + step).sum() - np.abs(gaps).sum(), target, step)
                for step in (-1, 1)
                if 0 <= target % (n + 1) + step < n
            ]
    _, target, step = min(options, key=lambda each: each[0] + 2 * rng.random())
    return np.where(targets == target, target + step, targets)

"""Matching two overlapping networks from a few known people (Narayanan and Shmatikov, 2009)."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._reporting._notices import count_of
from privnb._reporting._progress import Progress
from privnb._reporting._provenance import about
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.graph._attacks._graph_pair import GraphPair, read_pair
from privnb.graph._audit._audit import people
from privnb.graph._defences._release import Release
from privnb.graph._network import Network

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

_ROUNDS = 30
_LEAST_WITNESSES = 2
_LEAST_ECCENTRICITY = 0.5
_MISFIT = 0.2  # what is left of a score if attributes disagree: the attacker's may be out of date
_SCORES_AT_ONCE = 4_000_000
_LUCK = "The attack catches on or dies out, partly by luck. Try more seeds as well."


@dataclass(frozen=True, eq=False)
class Matching(Report):
    """What grew from the seeds. ``matches`` maps nodes of ``known`` to nodes of the release.

    It includes the ``seeds``, which no count does. ``found`` is the number of new matches, and
    ``growth`` the number held after each round. Given the truth, ``correct`` counts the right ones,
    ``precision`` is their share of those found, and ``recall`` their share of the people who are
    in both networks; otherwise the three are None.
    """

    seeds: int
    nodes: int
    found: int
    correct: int | None
    precision: float | None
    recall: float | None
    growth: tuple[int, ...]
    matches: dict[Hashable, Hashable] = field(repr=False)
    _notices: tuple[str, ...] = field(repr=False)

    def _summary(self) -> Summary:
        others, start = people(self.nodes - self.seeds), count_of(self.seeds, "seed")
        facts: dict[str, Any] = {"Seeds": self.seeds, "Matched": self.found}
        if self.correct is None:
            headline = f"From {start}, the attack claims {self.found:,} of the other {others}."
        else:
            headline = (
                f"From {start}, the attack identifies {self.correct:,} of the other {others}."
            )
            facts |= {"Correct": self.correct, "Precision": self.precision, "Recall": self.recall}
        return Summary(
            title="Seed attack",
            headline=headline,
            exposed=(self.found if self.correct is None else self.correct) > 0,
            facts=facts,
            notices=[*self._notices, _LUCK],
        )

    def _aggregates(self) -> Mapping[str, Any]:
        names = "seeds", "nodes", "found", "correct", "precision", "recall", "growth"
        return {name: getattr(self, name) for name in names}

    def _draw(self, ax: "Axes") -> None:
        ax.plot(range(len(self.growth) + 1), [0, *self.growth], marker="o", markersize=3)
        ax.locator_params(integer=True)
        ax.set(xlabel="Round (the last drops doubtful matches)", ylabel="People matched")
        ax.set_ylim(0, 1.05 * max(self.nodes - self.seeds, 1))


@about("release")
def seed_attack(
    release: "nx.Graph | Release",
    known: "nx.Graph | Release",
    seeds: Mapping[Hashable, Hashable],
    *,
    truth: Mapping[Hashable, Hashable] | None = None,
    attributes: Any = None,
) -> Matching:
    """Spread from a few identified people to the rest, along a second network with names.

    Two nodes are matched when each is the other's best partner by the number of neighbours already
    matched, weighted by how alike their degrees are. Every match is decided afresh each round, and
    a last round keeps only those that stand out. The networks need only overlap, so edits that
    defeat an exact match may not defeat this, and one failed run is no evidence of safety. See
    Narayanan and Shmatikov (2009), "De-anonymizing social networks".

    Parameters
    ----------
    release : the published graph, or its `Release`.
    known : the attacker's network. If both are directed, links in and out count separately.
    seeds : a dict from nodes of ``known`` to nodes of ``release``.
    truth : the real mapping, which scores the attack and never guides it. A `Release` brings its
        own, used if most seeds agree with it.
    attributes : as in `subgraph_attack`. Partners whose attributes fit are preferred.

    Returns
    -------
    Matching

    Examples
    --------
    >>> import privnb
    >>> G = privnb.datasets.social_network(300, contacts=16)
    >>> release = privnb.graph.anonymize(G, k=5, seed=0)
    >>> seeds = {name: release.mapping[name] for name in list(G)[:30]}
    >>> seed_attack(release, G, seeds).recall > 0.9
    True
    """
    both = read_pair(release, known, "known", attributes)
    published, attacker = both.published, both.known
    seeds = _as_mapping(seeds, "seeds")
    if truth is not None:
        truth = _as_mapping(truth, "truth")
        if not any(truth.get(node) in published.numbers for node in attacker.names):
            raise InputError(
                "truth sends no node of known to a node of release, so every match would count as "
                "wrong. Check its direction, and its types: a graph read from a file may have "
                "the text '7' for the number 7."
            )
    ours = [attacker.number_of(node, "seeds", "known") for node in seeds]
    theirs = [published.number_of(node, "seeds", "release") for node in seeds.values()]
    if len(set(theirs)) < len(theirs):
        raise InputError("seeds sends two nodes to the same node of release. Keep one of them.")

    if truth is None and isinstance(release, Release):
        agreeing = sum(release.mapping.get(node) == image for node, image in seeds.items())
        truth = release.mapping if 2 * agreeing > len(seeds) else None

    partner = np.full(attacker.network.n, -1)
    partner[ours] = theirs
    partner, growth = _propagate(both, partner)
    matches = {
        attacker.names[node]: published.names[partner[node]]
        for node in np.flatnonzero(partner >= 0)
    }
    found = len(matches) - len(seeds)
    correct = precision = recall = None
    if truth is not None:
        shared = [
            node
            for node in attacker.names
            if node not in seeds and truth.get(node) in published.numbers
        ]
        correct = sum(bool(matches.get(node) == truth[node]) for node in shared)
        precision, recall = correct / max(found, 1), correct / max(len(shared), 1)
    counts = len(seeds), attacker.network.n, found, correct
    return Matching(*counts, precision, recall, tuple(growth), matches, both.notices)


def _as_mapping(pairs: Any, name: str) -> dict[Hashable, Hashable]:
    if not isinstance(pairs, Mapping | pd.Series):
        raise InputError(
            f"{name} must be a dict from nodes of known to nodes of release, "
            f"not a {type(pairs).__name__}."
        )
    return dict(pairs.items())


def _propagate(both: GraphPair, seeds: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Each known node's partner, or -1, and how many were matched after each round."""
    known, release = both.known.network, both.published.network
    seeded = np.flatnonzero(seeds >= 0)
    growth: list[int] = []
    # The seeds tell how much denser one network is, so that degrees can be compared across them.
    denser = (1 + release.degrees[seeds[seeded]].sum()) / (1 + known.degrees[seeded].sum())
    our_degrees, their_degrees = known.degrees * denser, release.degrees

    our_side, their_side = _witness_matrix(known), _witness_matrix(release)

    def weigh(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray | float:
        return np.where(both.attributes_fit(ours, theirs), 1, _MISFIT) if both.attributes else 1.0

    def next_round(partner: np.ndarray, strict: bool) -> np.ndarray:
        ours = np.flatnonzero(partner >= 0)
        theirs = partner[ours]
        if both.directed:
            ours, theirs = np.append(ours, ours + known.n), np.append(theirs, theirs + release.n)
        near_ours = _without(our_side[:, ours], seeded)
        near_theirs = _without(their_side[:, theirs], seeds[seeded])
        forward = _picks(near_ours, near_theirs, our_degrees, their_degrees, weigh, strict)
        backward = _picks(
            near_theirs, near_ours, their_degrees, our_degrees, lambda a, b: weigh(b, a), strict
        )
        mutual = (forward >= 0) & (backward[forward] == np.arange(known.n))
        growth.append(int(mutual.sum()))
        return np.where(mutual, forward, seeds)

    partner = seeds
    with Progress("Matching", _ROUNDS) as progress:
        for _ in range(_ROUNDS):
            partner, previous = next_round(partner, strict=False), partner
            if np.array_equal(partner, previous):
                break
            progress.advance()
    # Demanding clear winners in every round, as the paper does, stalls and flatters the defence.
    return next_round(partner, strict=True), growth


def _witness_matrix(network: Network) -> Any:
    """Give the adjacency matrix or, if directed, the links out beside the links in."""
    from scipy.sparse import csr_array, hstack

    if not network.directed:
        return network.matrix
    ones = np.ones(len(network.arcs), dtype=np.int32)
    outward = csr_array((ones, network.arcs.T), shape=(network.n, network.n))
    return hstack([outward, outward.T], format="csr")


def _without(matrix: Any, rows: np.ndarray) -> Any:
    kept = np.ones((matrix.shape[0], 1), dtype=np.int32)
    kept[rows] = 0
    matrix = matrix.multiply(kept).tocsr()
    matrix.eliminate_zeros()
    return matrix


def _picks(
    choosers: Any,
    options: Any,
    own: np.ndarray,
    degrees: np.ndarray,
    weigh: Callable[[np.ndarray, np.ndarray], np.ndarray | float],
    strict: bool,
) -> np.ndarray:
    """Each chooser's best option, or -1. A row lists the matches that its node is next to."""
    picks = np.full(choosers.shape[0], -1)
    by_match = options.T.tocsr()
    load = np.cumsum(choosers @ np.diff(by_match.indptr).astype(np.int64))
    for rows in np.split(
        np.arange(len(picks)), np.flatnonzero(np.diff(load // _SCORES_AT_ONCE)) + 1
    ):
        witnesses = choosers[rows] @ by_match
        lengths = np.diff(witnesses.indptr)
        starts, rows, lengths = (
            witnesses.indptr[:-1][lengths > 0],
            rows[lengths > 0],
            lengths[lengths > 0],
        )
        if not len(rows):
            continue
        mine, theirs = np.repeat(own[rows], lengths), degrees[witnesses.indices]
        likeness = np.minimum(mine, theirs) / np.maximum(mine, theirs)
        # Without the likeness of degrees, a few seeds often fail to catch on.
        scores = witnesses.data * np.sqrt(likeness / theirs)
        scores *= weigh(np.repeat(rows, lengths), witnesses.indices)
        best = np.maximum.reduceat(scores, starts)
        tops = np.flatnonzero(scores == np.repeat(best, lengths))
        top = tops[np.searchsorted(tops, starts)]
        clear = np.ones(len(rows), dtype=bool)
        if strict:
            mean = np.add.reduceat(scores, starts) / len(degrees)
            variance = np.add.reduceat(scores**2, starts) / len(degrees) - mean**2
            scores[top] = 0
            lead = best - np.maximum.reduceat(scores, starts)
            clear = (lead > 0) & (lead**2 >= _LEAST_ECCENTRICITY**2 * variance)
            clear &= witnesses.data[top] >= _LEAST_WITNESSES
        picks[rows[clear]] = witnesses.indices[top[clear]]
    return picks

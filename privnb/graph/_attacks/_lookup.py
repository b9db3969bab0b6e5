"""Attacks that look up what is known of a person's neighbourhood in a release."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._reporting._notices import counted, inflect, warn
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.graph._audit._audit import knowledge, people
from privnb.graph._audit._classes import classes
from privnb.graph._defences._release import Release
from privnb.graph._drawing import draw_bars
from privnb.graph._network import Input, Network, read_graph

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

_MAY_BE_WRONG = "After edits, a match may be the wrong person, and no match is no proof of safety."


def read_both(release: "nx.Graph | Release", other: "nx.Graph", name: str) -> tuple[Input, Input]:
    """The attacked graph and the attacker's, with one warning for the two."""
    published = read_graph(release.graph if isinstance(release, Release) else release, "release")
    known = read_graph(other, name)
    warn(*published.dropped, *known.dropped)
    return published, known


def _shared_classes(
    published: Network, known: Network, d: int, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Class numbers that mean the same in both graphs, exact for ``targets`` of ``known``."""
    labels = classes(published.beside(known), d, focus=targets + published.n)
    return labels[: published.n], labels[published.n :]


@dataclass(frozen=True, eq=False)
class Candidates(Report):
    """The nodes of a release that fit what is known of one person.

    ``outcome`` is ``"singled out"``, ``"hidden"`` or ``"not found"``.
    """

    d: int
    nodes: int
    candidates: list[Hashable] = field(repr=False)

    @property
    def outcome(self) -> str:
        return {0: "not found", 1: "singled out"}.get(len(self.candidates), "hidden")

    def _summary(self) -> Summary:
        found, by = len(self.candidates), f"by {knowledge(self.d)}"
        headline = {
            "singled out": f"This person is singled out {by}: one node of {self.nodes:,} fits.",
            "hidden": f"This person is hidden among {found:,} nodes that fit {by}.",
            "not found": f"This person is not found {by}: no node of {self.nodes:,} fits.",
        }[self.outcome]
        return Summary(
            f"{'Subgraph' if self.d else 'Degree'} attack",
            headline,
            found == 1,
            notices=[_MAY_BE_WRONG],
        )

    def _aggregates(self) -> Mapping[str, Any]:
        found = len(self.candidates)
        return {"d": self.d, "nodes": self.nodes, "candidates": found, "outcome": self.outcome}

    def _draw(self, ax: "Axes") -> None:
        found = len(self.candidates)
        counts = pd.Series({"ruled out": self.nodes - found, "still fit": found})
        draw_bars(ax, counts, [found == 1] * 2, "", "Nodes of the release")


def subgraph_attack(
    release: "nx.Graph | Release", G: "nx.Graph", node: Hashable, d: int = 1
) -> Candidates:
    """Find the nodes of ``release`` whose d-hop neighbourhood is that of ``node`` in ``G``.

    ``G`` is what the attacker knows, and need hold no more than that neighbourhood. The match is
    exact, so after a defence the list may be empty or miss the true node, while an attacker who
    tolerates edits may still succeed: see `seed_attack`. See Hay and others (2008), "Resisting
    structural re-identification in anonymized social networks".

    Examples
    --------
    >>> import networkx as nx
    >>> club = nx.karate_club_graph()
    >>> published = nx.relabel_nodes(club, lambda member: 100 - member)
    >>> subgraph_attack(published, club, node=8).candidates
    [92]
    """
    d = check_count(d, "d", least=0)
    published, known = read_both(release, G, "G")
    members = known.network.within(known.number_of(node, "node", "G"), max(d, 1))
    shape = known.network.induced(members)
    theirs, ours = _shared_classes(published.network, shape, d, targets=np.array([0]))
    fitting = [published.names[number] for number in np.flatnonzero(theirs == ours[0])]
    return Candidates(d, published.network.n, fitting)


def degree_attack(release: "nx.Graph | Release", G: "nx.Graph", node: Hashable) -> Candidates:
    """Find the nodes of ``release`` with as many contacts as ``node`` has in ``G``.

    This is `subgraph_attack` at ``d=0``, the attack that `kdegree` stops (Liu and Terzi, 2008).

    Examples
    --------
    >>> import networkx as nx
    >>> club = nx.karate_club_graph()
    >>> degree_attack(club, club, node=33).outcome
    'singled out'
    """
    return subgraph_attack(release, G, node, d=0)


@dataclass(frozen=True, eq=False)
class Reidentification(Report):
    """The subgraph attack on everyone: how many are singled out, hidden and not found.

    ``candidates`` counts the fitting nodes for each person. ``correct`` is how many of those
    singled out are the true node; it is None unless a `Release` was attacked, from a graph
    with the names that its mapping knows.
    """

    d: int
    singled_out: int
    hidden: int
    not_found: int
    correct: int | None
    candidates: pd.Series = field(repr=False)

    def _counts(self) -> dict[str, int]:
        return {"Singled out": self.singled_out, "Hidden": self.hidden, "Not found": self.not_found}

    def _summary(self) -> Summary:
        everyone = people(len(self.candidates))
        right = {} if self.correct is None else {"Singled out correctly": self.correct}
        match = inflect(self.singled_out, "matches", "match")
        return Summary(
            title="Subgraph attack on everyone",
            headline=f"{self.singled_out:,} of {everyone} {match} one node by {knowledge(self.d)}.",
            exposed=self.singled_out > 0,
            facts=self._counts() | right,
            notices=[_MAY_BE_WRONG],
        )

    def _aggregates(self) -> Mapping[str, Any]:
        names = "d", "singled_out", "hidden", "not_found", "correct"
        return {name: getattr(self, name) for name in names}

    def _draw(self, ax: "Axes") -> None:
        draw_bars(ax, pd.Series(self._counts()), [True, False, False], "", "People")


def reidentify(release: "nx.Graph | Release", G: "nx.Graph", d: int = 1) -> Reidentification:
    """Run `subgraph_attack` on every node of ``G`` at once, and count the outcomes.

    Examples
    --------
    >>> import networkx as nx, privnb
    >>> club = nx.karate_club_graph()
    >>> reidentify(club, club, d=0).singled_out
    6
    >>> reidentify(privnb.graph.kdegree(club, k=2), club, d=0).singled_out
    0
    """
    d = check_count(d, "d", least=0)
    published, known = read_both(release, G, "G")
    theirs, ours = _shared_classes(published.network, known.network, d, np.arange(known.network.n))
    found = np.bincount(theirs, minlength=ours.max() + 1)[ours]
    correct = None
    if isinstance(release, Release) and not release.mapping.keys().isdisjoint(known.names):
        holder = dict(zip(theirs.tolist(), published.names, strict=True))
        correct = sum(
            release.mapping.get(known.names[number]) == holder[ours[number]]
            for number in np.flatnonzero(found == 1)
        )
    return Reidentification(
        d=d,
        singled_out=int((found == 1).sum()),
        hidden=int((found > 1).sum()),
        not_found=int((found == 0).sum()),
        correct=correct,
        candidates=pd.Series(found, index=known.index, name="candidates"),
    )


@dataclass(frozen=True, eq=False)
class LinkDisclosure(Report):
    """How sure an attacker is that two people are linked, without telling who is who.

    ``pairs`` has the columns ``source``, ``target`` and ``confidence``, which is missing where the
    two have no candidates. ``certain`` counts the pairs at 1 and ``likely`` those above a half.
    ``baseline`` is the confidence of a blind guess.
    """

    d: int
    certain: int
    likely: int
    not_found: int
    baseline: float
    pairs: pd.DataFrame = field(repr=False)

    @property
    def confidence(self) -> pd.Series:
        return self.pairs["confidence"]

    def _summary(self) -> Summary:
        return Summary(
            title="Link disclosure",
            headline=f"Knowing people by {knowledge(self.d)}, an attacker is certain of "
            f"{self.certain:,} of {counted(len(self.pairs), 'link')}.",
            exposed=self.likely > 0,
            facts={
                "Certain": self.certain,
                "More likely than not": self.likely,
                "Not found": self.not_found,
                "Mean confidence": self.confidence.mean(),
                "A blind guess": self.baseline,
            },
            notices=[_MAY_BE_WRONG],
        )

    def _aggregates(self) -> Mapping[str, Any]:
        names = "d", "certain", "likely", "not_found", "baseline"
        overall = {"pairs": len(self.pairs), "mean_confidence": self.confidence.mean()}
        return {name: getattr(self, name) for name in names} | overall

    def _draw(self, ax: "Axes") -> None:
        names = ["up to 10%", "10-50%", "over 50%", "certain"]
        bands = pd.cut(self.confidence, [-1, 0.1, 0.5, np.nextafter(1, 0), 1], labels=names)
        counts = bands.value_counts(sort=False)
        draw_bars(ax, counts, [False, False, True, True], "Attacker's confidence", "Pairs")


def link_attack(
    release: "nx.Graph | Release",
    G: "nx.Graph",
    pairs: Iterable[tuple[Hashable, Hashable]] | None = None,
    d: int = 0,
) -> LinkDisclosure:
    """Measure how sure an attacker is that two people are linked, for ``pairs`` or every edge.

    Each person is narrowed to their candidates, as in `subgraph_attack`. The confidence is the
    share of pairs, one candidate for each, that the release links. It can be 1 even when both
    people hide in large classes, so k-anonymity does not bound it. See Zhang and Zhang (2009),
    "Edge anonymity in social network graphs".

    Examples
    --------
    >>> import networkx as nx
    >>> G = nx.complete_bipartite_graph(5, 8)  # everyone hides among five or more
    >>> link_attack(G, G, [(0, 5), (0, 1)]).confidence.tolist()
    [1.0, 0.0]
    """
    d = check_count(d, "d", least=0)
    published, known = read_both(release, G, "G")
    ends = known.network.edges if pairs is None else _numbered_pairs(known, pairs)
    network = published.network
    theirs, ours = _shared_classes(network, known.network, d, np.unique(ends))

    count = max(theirs.max(), ours.max()) + 1
    sizes = np.bincount(theirs, minlength=count)
    joined = np.sort(theirs[np.vstack([network.edges, network.edges[:, ::-1]])] @ [count, 1])
    asked = ours[ends] @ [count, 1]
    links = np.searchsorted(joined, asked, side="right") - np.searchsorted(joined, asked)
    first, second = ours[ends].T
    possible = sizes[first] * (sizes[second] - (first == second))
    confidence = np.where(possible > 0, links / np.maximum(possible, 1), np.nan)
    names = known.index
    return LinkDisclosure(
        d=d,
        certain=int((confidence == 1).sum()),
        likely=int((confidence > 0.5).sum()),
        not_found=int((possible == 0).sum()),
        baseline=2 * network.m / max(network.n * (network.n - 1), 1),
        pairs=pd.DataFrame(
            {"source": names[ends[:, 0]], "target": names[ends[:, 1]], "confidence": confidence}
        ),
    )


def _numbered_pairs(known: Input, pairs: Any) -> np.ndarray:
    try:
        listed = [(first, second) for first, second in pairs]
    except (TypeError, ValueError):
        raise InputError("pairs must list pairs of nodes, such as [(a, b), (a, c)].") from None
    numbers = [known.number_of(node, "pairs", "G") for pair in listed for node in pair]
    ends = np.array(numbers, dtype=np.int64).reshape(-1, 2)
    if (ends[:, 0] == ends[:, 1]).any():
        raise InputError("pairs holds a node paired with itself. Give two different nodes.")
    return ends

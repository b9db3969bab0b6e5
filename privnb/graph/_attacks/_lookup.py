"""Attacks that look up what is known of a person's neighbourhood in a release."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._reporting._notices import count_of, inflect
from privnb._reporting._provenance import about
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.errors import InputError
from privnb.graph._attacks._graph_pair import read_pair
from privnb.graph._audit._audit import knowledge, people
from privnb.graph._charts import draw_bars
from privnb.graph._defences._release import Release
from privnb.graph._network import InputGraph

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

_MAY_BE_WRONG = "After edits, a match may be the wrong person, and no match is no proof of safety."


@dataclass(frozen=True, eq=False)
class _Lookup(Report):
    """The result of an attacker who knows ``d`` hops, perhaps ``directed``, and ``attributes``."""

    d: int
    directed: bool
    attributes: tuple[Hashable, ...]
    _notices: tuple[str, ...] = field(repr=False)

    @property
    def _knowledge(self) -> str:
        return knowledge(self.d, self.directed, self.attributes)

    def _figures(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("d", "directed", "attributes", *names)}


@dataclass(frozen=True, eq=False)
class Candidates(_Lookup):
    """The nodes of a release that fit what is known of one person.

    ``outcome`` is ``"singled out"``, ``"hidden"`` or ``"not found"``.
    """

    nodes: int
    candidates: list[Hashable] = field(repr=False)

    @property
    def outcome(self) -> str:
        return {0: "not found", 1: "singled out"}.get(len(self.candidates), "hidden")

    def _summary(self) -> Summary:
        found, by = len(self.candidates), f"by {self._knowledge}"
        headline = {
            "singled out": f"This person is singled out {by}: one node of {self.nodes:,} fits.",
            "hidden": f"This person is hidden among {found:,} nodes that fit {by}.",
            "not found": f"This person is not found {by}: no node of {self.nodes:,} fits.",
        }[self.outcome]
        return Summary(
            f"{'Subgraph' if self.d else 'Degree'} attack",
            headline,
            found == 1,
            notices=[*self._notices, _MAY_BE_WRONG],
        )

    def _aggregates(self) -> Mapping[str, Any]:
        return self._figures("nodes", "outcome") | {"candidates": len(self.candidates)}

    def _draw(self, ax: "Axes") -> None:
        found = len(self.candidates)
        counts = pd.Series({"ruled out": self.nodes - found, "still fit": found})
        draw_bars(ax, counts, [found == 1] * 2, "", "Nodes of the release")


@about("release")
def subgraph_attack(
    release: "nx.Graph | Release",
    G: "nx.Graph | Release",
    node: Hashable,
    d: int = 1,
    *,
    attributes: Any = None,
) -> Candidates:
    """Find the nodes of ``release`` whose d-hop neighbourhood is that of ``node`` in ``G``.

    The match is exact, so after a defence the list may be empty or miss the true node, while an
    attacker who tolerates edits may still succeed: see `seed_attack`. See Hay and others (2008),
    "Resisting structural re-identification in anonymized social networks".

    Parameters
    ----------
    release : the published graph, or its `Release`.
    G : what the attacker knows, which need be no more than the one neighbourhood. Direction counts
        if both graphs have it.
    node : the person, by their name in ``G``.
    d : the hops known; 0 is the degree.
    attributes : the name of a node attribute of ``G`` that the attacker knows, or a list. A value
        fits any released label that covers it. By default, those that a `Release` kept.

    Returns
    -------
    Candidates

    Examples
    --------
    >>> import networkx as nx
    >>> club = nx.karate_club_graph()
    >>> published = nx.relabel_nodes(club, lambda member: 100 - member)
    >>> subgraph_attack(published, club, node=8).candidates
    [92]
    """
    d = check_count(d, "d", least=0)
    both = read_pair(release, G, "G", attributes)
    target = both.known.number_of(node, "node", "G")
    theirs, ours, fits = both.candidate_classes(d, np.array([target]))
    numbers = np.flatnonzero(np.isin(theirs, fits[[ours[target]]].indices))
    fitting = [both.published.names[number] for number in numbers]
    return Candidates(*both.describe_attacker(d), len(theirs), fitting)


@about("release")
def degree_attack(
    release: "nx.Graph | Release",
    G: "nx.Graph | Release",
    node: Hashable,
    *,
    attributes: Any = None,
) -> Candidates:
    """Find the nodes of ``release`` with as many contacts as ``node`` has in ``G``.

    This is `subgraph_attack` at ``d=0``, the attack that `kdegree` stops (Liu and Terzi, 2008).

    Parameters
    ----------
    release, G, node, attributes : as in `subgraph_attack`.

    Returns
    -------
    Candidates

    Examples
    --------
    >>> import networkx as nx
    >>> club = nx.karate_club_graph()
    >>> degree_attack(club, club, node=33).outcome
    'singled out'
    """
    return subgraph_attack(release, G, node, d=0, attributes=attributes)


@dataclass(frozen=True, eq=False)
class Reidentification(_Lookup):
    """The subgraph attack on everyone: how many are singled out, hidden and not found.

    ``candidates`` counts the fitting nodes for each person. ``correct`` is how many of those
    singled out are the true node; it is None unless a `Release` was attacked, from a graph
    with the original names.
    """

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
            headline=f"{self.singled_out:,} of {everyone} {match} one node by {self._knowledge}.",
            exposed=self.singled_out > 0,
            facts=self._counts() | right,
            notices=[*self._notices, _MAY_BE_WRONG],
        )

    def _aggregates(self) -> Mapping[str, Any]:
        return self._figures("singled_out", "hidden", "not_found", "correct")

    def _draw(self, ax: "Axes") -> None:
        draw_bars(ax, pd.Series(self._counts()), [True, False, False], "", "People")


@about("release")
def reidentify(
    release: "nx.Graph | Release", G: "nx.Graph | Release", d: int = 1, *, attributes: Any = None
) -> Reidentification:
    """Run `subgraph_attack` on every node of ``G`` at once, and count the outcomes.

    Parameters
    ----------
    release, G, d, attributes : as in `subgraph_attack`.

    Returns
    -------
    Reidentification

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
    both = read_pair(release, G, "G", attributes)
    known = both.known
    theirs, ours, fits = both.candidate_classes(d, np.arange(known.network.n))
    found = (fits @ np.bincount(theirs))[ours]
    correct = None
    # A release's numbers may equal the original names, but do not stand for the same people.
    renamed = isinstance(G, Release) or (isinstance(release, Release) and G is release.graph)
    if isinstance(release, Release) and not renamed and release.mapping.keys() & known.names:
        # Where one node fits, the sum of the fitting nodes' numbers is that node's.
        match = (fits @ np.bincount(theirs, np.arange(len(theirs))).astype(np.int64))[ours]
        correct = sum(
            release.mapping.get(known.names[number]) == both.published.names[match[number]]
            for number in np.flatnonzero(found == 1)
        )
    return Reidentification(
        *both.describe_attacker(d),
        singled_out=int((found == 1).sum()),
        hidden=int((found > 1).sum()),
        not_found=int((found == 0).sum()),
        correct=correct,
        candidates=pd.Series(found, index=known.index, name="candidates"),
    )


@dataclass(frozen=True, eq=False)
class LinkDisclosure(_Lookup):
    """How sure an attacker is that two people are linked, without telling who is who.

    ``pairs`` has the columns ``source``, ``target`` and ``confidence``, which is missing where the
    two have no candidates. ``certain`` counts the pairs at 1 and ``likely`` those above a half.
    ``baseline`` is the confidence of a blind guess.
    """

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
            headline=f"Knowing people by {self._knowledge}, an attacker is certain of "
            f"{self.certain:,} of {count_of(len(self.pairs), 'link')}.",
            exposed=self.likely > 0,
            facts={
                "Certain": self.certain,
                "More likely than not": self.likely,
                "Not found": self.not_found,
                "Mean confidence": self.confidence.mean(),
                "A blind guess": self.baseline,
            },
            notices=[*self._notices, _MAY_BE_WRONG],
        )

    def _aggregates(self) -> Mapping[str, Any]:
        overall = {"pairs": len(self.pairs), "mean_confidence": self.confidence.mean()}
        return self._figures("certain", "likely", "not_found", "baseline") | overall

    def _draw(self, ax: "Axes") -> None:
        names = ["up to 10%", "10-50%", "over 50%", "certain"]
        bands = pd.cut(self.confidence, [-1, 0.1, 0.5, np.nextafter(1, 0), 1], labels=names)
        counts = bands.value_counts(sort=False)
        draw_bars(ax, counts, [False, False, True, True], "Attacker's confidence", "Pairs")


@about("release")
def link_attack(
    release: "nx.Graph | Release",
    G: "nx.Graph | Release",
    pairs: Iterable[tuple[Hashable, Hashable]] | None = None,
    d: int = 0,
    *,
    attributes: Any = None,
) -> LinkDisclosure:
    """Measure how sure an attacker is that two people are linked.

    Each person is narrowed to their candidates, as in `subgraph_attack`. The confidence is the
    share of pairs, one candidate for each, that the release links. It can be 1 even when both
    people hide in large classes, so k-anonymity does not bound it. See Zhang and Zhang (2009),
    "Edge anonymity in social network graphs".

    Parameters
    ----------
    release, G, d, attributes : as in `subgraph_attack`.
    pairs : pairs of nodes of ``G``, the source first if directed. By default, its edges.

    Returns
    -------
    LinkDisclosure

    Examples
    --------
    >>> import networkx as nx
    >>> G = nx.complete_bipartite_graph(5, 8)  # everyone hides among five or more
    >>> link_attack(G, G, [(0, 5), (0, 1)]).confidence.tolist()
    [1.0, 0.0]
    """
    from scipy.sparse import csr_array

    d = check_count(d, "d", least=0)
    both = read_pair(release, G, "G", attributes)
    network, known = both.published.network, both.known
    ends = known.network.links if pairs is None else _numbered_pairs(known, pairs)
    theirs, ours, fits = both.candidate_classes(d, np.unique(ends))

    sizes = np.bincount(theirs)
    between = csr_array((np.ones(len(network.arcs)), theirs[network.arcs].T), (len(sizes),) * 2)
    first, second = ours[ends].T
    links = (fits @ between @ fits.T)[first, second] if len(ends) else np.zeros(0)
    found, found_for_both = fits @ sizes, fits[first].multiply(fits[second]) @ sizes
    possible = found[first] * found[second] - found_for_both
    confidence = np.where(possible > 0, links / np.maximum(possible, 1), np.nan)
    names = known.index
    return LinkDisclosure(
        *both.describe_attacker(d),
        certain=int((confidence == 1).sum()),
        likely=int((confidence > 0.5).sum()),
        not_found=int((possible == 0).sum()),
        baseline=len(network.arcs) / max(network.n * (network.n - 1), 1),
        pairs=pd.DataFrame(
            {"source": names[ends[:, 0]], "target": names[ends[:, 1]], "confidence": confidence}
        ),
    )


def _numbered_pairs(known: InputGraph, pairs: Any) -> np.ndarray:
    try:
        listed = [(first, second) for first, second in pairs]
    except (TypeError, ValueError):
        raise InputError("pairs must list pairs of nodes, such as [(a, b), (a, c)].") from None
    numbers = [known.number_of(node, "pairs", "G") for pair in listed for node in pair]
    ends = np.array(numbers, dtype=np.int64).reshape(-1, 2)
    if (ends[:, 0] == ends[:, 1]).any():
        raise InputError("pairs holds a node paired with itself. Give two different nodes.")
    return ends

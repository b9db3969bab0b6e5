"""Who can be singled out by the shape of the network around them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._reporting._charts import Chart
from privnb._reporting._notices import count_of, inflect, list_names, warn
from privnb._reporting._provenance import about
from privnb._reporting._release import CheckedRelease
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.graph._audit._classes import class_sizes, classes
from privnb.graph._charts import draw_bars, draw_neighbourhoods, size_bands
from privnb.graph._network import InputGraph, Network, read_graph

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

_SHAPES_DRAWN = 4
_LARGEST_SHAPE = 300
_MOST_SUGGESTED = 8  # attributes, in the line that would count them
_CLASS_SIZE_LABEL = "People who look the same (1 is unique)"


def knowledge(d: int, directed: bool, attributes: Sequence[Hashable]) -> str:
    """What the attacker knows, to follow the word "by"."""
    if d:
        shape = f"their {'directed ' if directed else ''}{d}-hop neighbourhood"
    else:
        shape = "their numbers of links in and out" if directed else "their number of contacts"
    return f"{shape} together with {list_names(attributes)}" if attributes else shape


def _attributes_argument(names: Sequence[Hashable]) -> str:
    return f", attributes={list(names)!r}" if names else ""


def people(number: int) -> str:
    return count_of(number, "person", "people")


@dataclass(frozen=True, eq=False)
class Audit(Report):
    """Who an attacker can tell apart by knowing ``d`` hops around them.

    ``k`` is the size of the smallest class, ``classes`` their number, ``uniques`` the nodes alone
    in theirs, and ``below_k`` the nodes in classes smaller than ``threshold``, the ``k`` that was
    asked for. ``class_size`` and ``class_id`` are Series by node; ``exposed`` lists the nodes below
    the threshold, smallest class first. ``directed`` and ``attributes`` say what else the attacker
    was taken to know.
    """

    d: int
    directed: bool
    attributes: tuple[Hashable, ...]
    threshold: int
    nodes: int
    edges: int
    k: int
    classes: int
    uniques: int
    below_k: int
    notices: tuple[str, ...]
    class_size: pd.Series = field(repr=False)
    class_id: pd.Series = field(repr=False)
    _network: Network = field(repr=False)
    _uncounted: tuple[Hashable, ...] = field(repr=False)  # the nodes' other attributes

    @property
    def exposed(self) -> list[Any]:
        sizes = self.class_size.to_numpy()
        return list(self.class_size.index[np.argsort(sizes, kind="stable")[: self.below_k]])

    def _bands(self) -> pd.Series:
        return size_bands(self.class_size.to_numpy(), self.threshold)

    def _summary(self) -> Summary:
        by = f"by {knowledge(self.d, self.directed, self.attributes)}"
        if self.uniques:
            headline = f"{self.uniques:,} of {people(self.nodes)} can be singled out {by}."
        elif self.below_k:
            headline = (
                f"Nobody is unique {by}, but {self.below_k:,} of {people(self.nodes)} "
                f"hide among fewer than {self.threshold}."
            )
        else:
            headline = f"Everyone hides among at least {people(self.k)} {by}."
        if self._uncounted and not self.uniques:
            headline = f"{headline[:-1]}, not counting {list_names(self._uncounted)}."
        known = _attributes_argument(self.attributes)
        reachable = min(self.threshold, self.nodes)
        advice = [
            "`.exposed` lists them, and `.class_size` gives everyone's crowd.",
            f"Hide them with `privnb.graph.anonymize(G, k={reachable}, d={self.d}{known})`.",
        ]
        return Summary(
            title="Network audit",
            headline=headline,
            exposed=self.below_k > 0,
            facts={
                "People (nodes)": self.nodes,
                "Links (edges)": self.edges,
                "Hops known (d)": self.d,
                "Classes": self.classes,
                "Smallest class (k)": self.k,
                "Unique": self.uniques,
                f"In classes under {self.threshold}": self.below_k,
            },
            advice=advice
            if self.below_k
            else [f"An attacker may know more: try `d={self.d + 1}`."],
            notices=self.notices,
        )

    def _aggregates(self) -> Mapping[str, Any]:
        names = ["d", "directed", "attributes", "threshold", "nodes", "edges", "k", "classes"]
        names += ["uniques", "below_k", "notices"]
        return {name: getattr(self, name) for name in names} | {"class_sizes": self._bands()}

    def _draw(self, ax: "Axes") -> None:
        bands = self._bands()
        draw_bars(ax, bands, list(bands.cumsum() <= self.below_k), _CLASS_SIZE_LABEL, "People")

    def _charts(self) -> Sequence[Chart]:
        charts = list(super()._charts())
        # A picture would blame the shape for what an attribute gives away.
        if not self.attributes and (shapes := self._most_exposed()):
            alt = "The smallest neighbourhoods that expose someone, drawn without names"
            charts.append(Chart(lambda ax: draw_neighbourhoods(ax, shapes), alt, size=(7, 2.1)))
        return charts

    def _most_exposed(self) -> list[tuple[Network, int]]:
        """From the smallest classes, the neighbourhoods that take the least knowledge."""
        from scipy.sparse.csgraph import dijkstra

        network, sizes = self._network, self.class_size.to_numpy()
        reach = min(max(self.d, 1), network.n)
        extent = network.degrees if self.d < 2 else network.matrix @ network.degrees
        firsts = np.unique(self.class_id, return_index=True)[1]
        firsts = firsts[sizes[firsts] < self.threshold]
        shapes = []
        for root in firsts[np.lexsort((extent[firsts], sizes[firsts]))][:_SHAPES_DRAWN]:
            hops = dijkstra(network.matrix, indices=root, unweighted=True, limit=reach)
            members = np.argsort(hops, kind="stable")[: np.isfinite(hops).sum()]
            if len(members) <= _LARGEST_SHAPE:
                shape = network.subgraph(members)
                if self.d == 0:  # this attacker sees no edges between the contacts
                    star = shape.links[(shape.links == 0).any(axis=1)]
                    shape = Network.of(shape.n, star, directed=shape.directed)
                shapes.append((shape, int(sizes[root])))
        return shapes


def measure_exposure(given: InputGraph, d: int, k: int, labels: np.ndarray | None = None) -> Audit:
    """Audit a graph that has been read. ``labels`` are its classes, if those are at hand."""
    network, counted_names = given.network, tuple(given.attributes.columns)
    labels = classes(network, d) if labels is None else labels
    sizes = class_sizes(labels)
    notices = _dropped_from_audit(given)
    if given.unread:
        were = inflect(len(given.unread), "was", "were")
        every = _attributes_argument([*counted_names, *given.unread[:_MOST_SUGGESTED]])
        notices.append(
            f"Attributes were ignored: the nodes' {list_names(given.unread)} {were} not counted, "
            f"and could expose more people. Try `privnb.graph.audit(G, d={d}{every})`."
        )
    if given.has_other_data:
        notices.append(
            "Attributes were ignored on the edges and on the graph itself. Published, they could "
            "only expose more people."
        )
    return Audit(
        d=d,
        directed=network.directed,
        attributes=counted_names,
        threshold=k,
        nodes=network.n,
        edges=len(network.links),
        k=int(sizes.min()),
        classes=len(np.unique(labels)),
        uniques=int((sizes == 1).sum()),
        below_k=int((sizes < k).sum()),
        notices=tuple(notices),
        class_size=pd.Series(sizes, index=given.index, name="class_size"),
        class_id=pd.Series(labels, index=given.index, name="class_id"),
        _network=network,
        _uncounted=tuple(given.unread),
    )


def _dropped_from_audit(given: InputGraph) -> list[str]:
    return [f"{notice} What was left out can only expose more people." for notice in given.dropped]


@about("G")
def audit(
    G: "nx.Graph | CheckedRelease[Audit]",
    d: int | None = None,
    k: int | None = None,
    *,
    attributes: Any = None,
) -> Audit:
    """Count who can be singled out by the shape of the network within ``d`` hops of them.

    A node's d-hop neighbourhood is the subgraph on the nodes at most ``d`` steps away, with the
    edges among the outermost and with the node itself marked. Nodes whose neighbourhoods are
    isomorphic form a class. The classes are exact: hashing separates nodes, and only a proven
    isomorphism joins them. See Zhou and Pei (2008), "Preserving privacy in social networks against
    neighborhood attacks".

    Parameters
    ----------
    G : a networkx graph or a `Release`. In a directed graph, steps go either way and the attacker
        knows every edge's direction. Repeated edges and self-loops are left out with a warning.
    d : the hops known; 0 is the degree, or the in- and out-degree. By default 1, or the release's.
    k : a node in a smaller class is exposed. By default 5, or the release's.
    attributes : the name of a node attribute that the attacker knows, or a list: the person's own
        at ``d=0``, else those of the whole neighbourhood. Missing is a value. By default none, or
        the release's.

    Returns
    -------
    Audit

    Examples
    --------
    >>> import networkx as nx
    >>> club = nx.karate_club_graph()
    >>> [audit(club, d=d).uniques for d in (0, 1, 2)]
    [6, 16, 23]
    >>> audit(club, d=0, attributes="club").uniques
    9
    """
    usual_d, usual_k = 1, 5
    if isinstance(G, CheckedRelease) and isinstance(G.after, Audit):
        usual_d, usual_k = G.after.d, G.k
        attributes = list(G.after.attributes) if attributes is None else attributes
    d = check_count(usual_d if d is None else d, "d", least=0)
    k = check_count(usual_k if k is None else k, "k")
    given = read_graph(G, attributes=attributes)
    warn(*_dropped_from_audit(given))
    return measure_exposure(given, d, k)

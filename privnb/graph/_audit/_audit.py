"""Who can be singled out by the shape of the network around them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._reporting._charts import Chart
from privnb._reporting._notices import counted, warn
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.graph._audit._classes import class_sizes, classes
from privnb.graph._drawing import draw_bars, draw_neighbourhoods, size_bands
from privnb.graph._network import Input, Network, read_graph

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

_SHAPES_DRAWN = 4
_LARGEST_SHAPE = 300
_CLASS_SIZE_LABEL = "People who look the same (1 is unique)"


def knowledge(d: int) -> str:
    """What the attacker knows, to follow the word "by"."""
    return f"their {d}-hop neighbourhood" if d else "their number of contacts"


def people(number: int) -> str:
    return counted(number, "person", "people")


@dataclass(frozen=True, eq=False)
class Audit(Report):
    """Who an attacker can tell apart by knowing ``d`` hops around them.

    ``k`` is the size of the smallest class, ``classes`` their number, ``uniques`` the nodes alone
    in theirs, and ``below_k`` the nodes in classes smaller than ``threshold``, the ``k`` that was
    asked for. ``class_size`` and ``class_id`` are Series by node; ``exposed`` lists the nodes below
    the threshold, smallest class first.
    """

    d: int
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

    @property
    def exposed(self) -> list[Any]:
        sizes = self.class_size.to_numpy()
        return list(self.class_size.index[np.argsort(sizes, kind="stable")[: self.below_k]])

    def _bands(self) -> pd.Series:
        return size_bands(self.class_size.to_numpy(), self.threshold)

    def _summary(self) -> Summary:
        by = f"by {knowledge(self.d)}"
        if self.uniques:
            headline = f"{self.uniques:,} of {people(self.nodes)} can be singled out {by}."
        elif self.below_k:
            headline = (
                f"Nobody is unique {by}, but {self.below_k:,} of {people(self.nodes)} "
                f"hide among fewer than {self.threshold}."
            )
        else:
            headline = f"Everyone hides among at least {people(self.k)} {by}."
        reachable = min(self.threshold, self.nodes)
        advice = [
            "`.exposed` lists them, and `.class_size` gives everyone's crowd.",
            f"Hide them with `privnb.graph.anonymize(G, k={reachable}, d={self.d})`.",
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
        names = "d", "threshold", "nodes", "edges", "k", "classes", "uniques", "below_k", "notices"
        return {name: getattr(self, name) for name in names} | {"class_sizes": self._bands()}

    def _draw(self, ax: "Axes") -> None:
        bands = self._bands()
        draw_bars(ax, bands, list(bands.cumsum() <= self.below_k), _CLASS_SIZE_LABEL, "People")

    def _charts(self) -> Sequence[Chart]:
        charts = list(super()._charts())
        if shapes := self._most_exposed():
            alt = "The smallest neighbourhoods that expose someone, drawn without names"
            charts.append(Chart(lambda ax: draw_neighbourhoods(ax, shapes), alt, size=(7, 2.1)))
        return charts

    def _most_exposed(self) -> list[tuple[Network, int]]:
        """From the smallest classes, the neighbourhoods that take the least knowledge."""
        network, sizes = self._network, self.class_size.to_numpy()
        extent = network.degrees if self.d < 2 else network.matrix @ network.degrees
        firsts = np.unique(self.class_id, return_index=True)[1]
        firsts = firsts[sizes[firsts] < self.threshold]
        shapes = []
        for root in firsts[np.lexsort((extent[firsts], sizes[firsts]))][:_SHAPES_DRAWN]:
            members = network.within(root, max(self.d, 1))
            if len(members) <= _LARGEST_SHAPE:
                shape = network.induced(members)
                if self.d == 0:  # this attacker sees no edges between the contacts
                    shape = Network.of(shape.n, shape.edges[shape.edges[:, 0] == 0])
                shapes.append((shape, int(sizes[root])))
        return shapes


def audit_of(
    network: Network,
    labels: np.ndarray,
    index: pd.Index,
    d: int,
    k: int,
    notices: Sequence[str] = (),
) -> Audit:
    sizes = class_sizes(labels)
    return Audit(
        d=d,
        threshold=k,
        nodes=network.n,
        edges=network.m,
        k=int(sizes.min()),
        classes=len(np.unique(labels)),
        uniques=int((sizes == 1).sum()),
        below_k=int((sizes < k).sum()),
        notices=tuple(notices),
        class_size=pd.Series(sizes, index=index, name="class_size"),
        class_id=pd.Series(labels, index=index, name="class_id"),
        _network=network,
    )


def _dropped_from_audit(given: Input) -> list[str]:
    return [f"{notice} What was left out can only expose more people." for notice in given.dropped]


def audit_input(given: Input, d: int, k: int) -> Audit:
    notices = _dropped_from_audit(given)
    if given.has_attributes:
        notices.append("Attributes were ignored. Published, they could only expose more people.")
    return audit_of(given.network, classes(given.network, d), given.index, d, k, notices)


def audit(G: "nx.Graph", d: int = 1, k: int = 5) -> Audit:
    """Count who can be singled out by the shape of the network within ``d`` hops of them.

    A node's d-hop neighbourhood is the subgraph on the nodes at most ``d`` steps away, with the
    edges among the outermost and with the node itself marked. Nodes whose neighbourhoods are
    isomorphic form a class; at ``d=0``, nodes of equal degree do. A node in a class of fewer than
    ``k`` is exposed. The classes are exact: hashing separates nodes, and only a proven isomorphism
    joins them.

    Attributes are ignored. Direction, repeated edges and self-loops are left out with a warning.
    All of these can only expose more people, as can knowing who some of the neighbours are: see
    `seed_attack`. See Zhou and Pei (2008), "Preserving privacy in social networks against
    neighborhood attacks".

    Examples
    --------
    >>> import networkx as nx
    >>> club = nx.karate_club_graph()
    >>> [audit(club, d=d).uniques for d in (0, 1, 2)]
    [6, 16, 23]
    """
    d, k = check_count(d, "d", least=0), check_count(k, "k")
    given = read_graph(G)
    warn(*_dropped_from_audit(given))
    return audit_input(given, d, k)

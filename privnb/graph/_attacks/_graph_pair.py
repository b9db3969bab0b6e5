"""A release beside the attacker's graph: what the two can be compared by, and who fits whom."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._data._codes import group, group_representatives
from privnb._reporting._notices import inflect, list_names, warn
from privnb._reporting._release import unwrap_release
from privnb.graph._attributes import check_attributes, compatible_keys, keys_of, read_attributes
from privnb.graph._audit._classes import classes
from privnb.graph._defences._release import Release
from privnb.graph._network import InputGraph, Network, read_graph

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class GraphPair:
    """Two graphs, reduced to the direction and the attributes that both have.

    ``compatible`` lists the pairs of one of ``known_keys`` and one of ``published_keys`` whose
    labels cover it. The networks' own keys merge labels that overlap, so that an isomorphism can
    compare them and never rules out the true node.
    """

    published: InputGraph
    known: InputGraph
    attributes: tuple[Hashable, ...]
    published_keys: np.ndarray
    known_keys: np.ndarray
    compatible: np.ndarray
    notices: tuple[str, ...]

    @property
    def directed(self) -> bool:
        return self.known.network.directed

    def describe_attacker(self, d: int) -> tuple[int, bool, tuple[Hashable, ...], tuple[str, ...]]:
        """Give the fields that every lookup's result starts with."""
        return d, self.directed, self.attributes, self.notices

    def attributes_fit(self, known_nodes: Any, published_nodes: Any) -> np.ndarray:
        """Say for each pair whether the published node's labels cover the known node's values."""
        n = self.published.network.n
        pairs = self.known_keys[known_nodes] * n + self.published_keys[published_nodes]
        return np.isin(pairs, self.compatible @ [n, 1])

    def candidate_classes(
        self, d: int, targets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, "csr_array"]:
        """Give the published and the known nodes' classes, and a matrix of which fit which.

        It has a row for each known class, and is exact for those of ``targets``.
        """
        from scipy.sparse import csr_array

        n = self.published.network.n
        labels = classes(
            self.published.network.disjoint_union(self.known.network), d, focus=targets + n
        )
        theirs, columns = _number_classes(labels[:n], self.published_keys, "published")
        ours, rows = _number_classes(labels[n:], self.known_keys, "known")
        fits = rows.merge(pd.DataFrame(self.compatible, columns=["known", "published"]))
        fits = fits.merge(columns, on=["shape", "published"], suffixes=("_row", "_column"))
        places = fits["class_row"].to_numpy(), fits["class_column"].to_numpy()
        ones = np.ones(len(fits), dtype=np.int64)
        return theirs, ours, csr_array((ones, places), shape=(len(rows), len(columns)))


def _number_classes(
    shapes: np.ndarray, keys: np.ndarray, side: str
) -> tuple[np.ndarray, pd.DataFrame]:
    """Number the nodes' pairs of a shape and a key, and tabulate those pairs."""
    numbers, count = group([shapes, keys])
    members = group_representatives(numbers, count)
    table = {"class": np.arange(count), "shape": shapes[members], side: keys[members]}
    return numbers, pd.DataFrame(table)


def read_pair(
    release: "nx.Graph | Release", other: "nx.Graph | Release", name: str, attributes: Any
) -> GraphPair:
    """Read the attacked graph and the attacker's, with one warning for the two."""
    published, known = read_graph(release, "release"), read_graph(other, name)
    in_both = [each for each in known.unread if each in published.unread]
    if attributes is None:
        wanted = in_both if isinstance(release, Release) else []
    else:
        wanted = check_attributes(attributes, known.unread, name)
    shared = [each for each in wanted if each in published.unread]
    published, known = (
        replace(given, attributes=read_attributes(unwrap_release(graph), shared))
        for given, graph in ((published, release), (known, other))
    )
    notices = [*published.dropped, *known.dropped]
    if absent := [each for each in wanted if each not in shared]:
        notices.append(
            f"The release does not have {list_names(absent)}, so knowing "
            f"{inflect(len(absent), 'it', 'them')} did not help."
        )
    theirs, ours = published.network, known.network
    if theirs.directed != ours.directed:
        notices.append("Only one of the two graphs is directed, so direction was left out.")
        theirs, ours = theirs.plain, ours.plain
    warn(*notices)
    if ignored := [each for each in in_both if each not in shared]:
        notices.append(
            f"Both graphs have {list_names(ignored)}, which this attack did not use. It could find "
            f"more people with `attributes={[*shared, *ignored]!r}`."
        )

    published_keys, known_keys = keys_of(published.attributes), keys_of(known.attributes)
    compatible = np.zeros((1, 2), dtype=np.int64)
    if shared:
        compatible = compatible_keys(published.attributes, known.attributes)
        merged = Network.of(ours.n + theirs.n, compatible + np.array([0, ours.n])).components
        theirs = replace(theirs, keys=merged[ours.n + published_keys].astype(np.int64))
        ours = replace(ours, keys=merged[known_keys].astype(np.int64))
    published, known = replace(published, network=theirs), replace(known, network=ours)
    return GraphPair(
        published, known, tuple(shared), published_keys, known_keys, compatible, tuple(notices)
    )

"""A simple graph as arrays, and the way in from networkx and back out."""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._data._slices import slices_by_work
from privnb._reporting._notices import count_of
from privnb._reporting._release import unwrap_release
from privnb.errors import InputError
from privnb.graph._attributes import check_attributes, keys_of, read_attributes

if TYPE_CHECKING:
    import networkx as nx

_SPARSE = 40  # the mean of the squared degrees, which is about the size of two hops
OUT, IN, MUTUAL = 1, 2, 3  # which way an edge points, seen from one end


@dataclass(frozen=True, eq=False)
class Network:
    """Nodes ``0..n-1``, and each edge once as the sorted code ``low * n + high``.

    ``keys`` numbers each node's combination of known attributes, and is all 0 if there are none. A
    directed graph has ``directions``: for each edge, which way it points from its lower end.
    Degrees, neighbours, hops and triangles take no notice of either.
    """

    n: int
    codes: np.ndarray
    keys: np.ndarray
    directions: np.ndarray | None = None

    @classmethod
    def of(
        cls, n: int, pairs: Any, *, directed: bool = False, keys: np.ndarray | None = None
    ) -> "Network":
        """Build from pairs of nodes, dropping repeats, self-loops and, if undirected, their order.

        >>> Network.of(3, [(2, 0), (0, 2), (1, 1)]).edges.tolist()
        [[0, 2]]
        """
        first, second = np.asarray(pairs, dtype=np.int64).reshape(-1, 2).T
        given = np.minimum(first, second) * n + np.maximum(first, second)
        codes = np.sort(given[first != second])
        codes = codes[np.diff(codes, prepend=-1) > 0]
        directions = None
        if directed:
            directions = np.zeros(len(codes), dtype=np.uint8)
            directions[np.searchsorted(codes, given[first < second])] |= OUT
            directions[np.searchsorted(codes, given[first > second])] |= IN
        return cls(n, codes, np.zeros(n, dtype=np.int64) if keys is None else keys, directions)

    @property
    def directed(self) -> bool:
        return self.directions is not None

    @property
    def plain(self) -> "Network":
        """The graph without direction or keys."""
        return Network.of(self.n, self.edges) if self.directed or self.keys.any() else self

    @cached_property
    def arcs(self) -> np.ndarray:
        """Each pair of a source and a target. An undirected edge gives two."""
        if self.directions is None:
            return np.vstack([self.edges, self.edges[:, ::-1]])
        return np.vstack(
            [self.edges[self.directions != IN], self.edges[self.directions != OUT, ::-1]]
        )

    @property
    def links(self) -> np.ndarray:
        """What networkx counts as the edges: the arcs, if the graph is directed."""
        return self.arcs if self.directed else self.edges

    @property
    def m(self) -> int:
        return len(self.codes)

    @cached_property
    def edges(self) -> np.ndarray:
        return np.column_stack(np.divmod(self.codes, self.n))

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=self.n)

    @cached_property
    def starts(self) -> np.ndarray:
        """Node ``v`` owns ``starts[v]:starts[v + 1]`` of ``neighbours`` and ``edge_numbers``."""
        return np.concatenate([[0], np.cumsum(self.degrees)])

    @cached_property
    def _by_node(self) -> np.ndarray:
        return np.argsort(self.edges.ravel(), kind="stable")

    @cached_property
    def neighbours(self) -> np.ndarray:
        """Each node's neighbours, in rising order."""
        return self.edges.ravel()[self._by_node ^ 1]

    @cached_property
    def neighbour_directions(self) -> np.ndarray:
        """Which way the edge to each of ``neighbours`` points."""
        if self.directions is None:
            return np.full(2 * self.m, MUTUAL, dtype=np.uint8)
        opposite = np.array([0, IN, OUT, MUTUAL], dtype=np.uint8)[self.directions]
        return np.column_stack([self.directions, opposite]).ravel()[self._by_node]

    @cached_property
    def edge_numbers(self) -> np.ndarray:
        return self._by_node // 2

    @cached_property
    def matrix(self) -> Any:
        from scipy.sparse import csr_array

        ones = np.ones(2 * self.m, dtype=np.int32)
        return csr_array((ones, self.neighbours, self.starts), shape=(self.n, self.n))

    @cached_property
    def triangles(self) -> np.ndarray:
        """How many triangles each node is in."""
        from scipy.sparse import csr_array

        # With edges pointing at the higher degree, no hub multiplies its neighbours together.
        rank = np.argsort(np.argsort(self.degrees, kind="stable"))
        low, high = np.sort(rank[self.edges], axis=1).T
        up = csr_array((np.ones(self.m, dtype=np.int64), (low, high)), shape=(self.n, self.n))
        counts, upward, down = np.zeros(self.n, np.int64), np.diff(up.indptr), up.T.tocsr()
        for rows in slices_by_work(up @ upward):
            outer = (up[rows] @ up).multiply(up[rows])
            counts += outer.sum(axis=0)
            counts[rows] += outer.sum(axis=1)
        for rows in slices_by_work(down @ upward):
            counts[rows] += (down[rows] @ up).multiply(up[rows]).sum(axis=1)
        return np.asarray(counts[rank])

    @property
    def transitivity(self) -> float:
        """The chance that two neighbours of one node are joined."""
        pairs = (self.degrees * (self.degrees - 1) // 2).sum()
        return float(self.triangles.sum() / max(pairs, 1))

    @cached_property
    def components(self) -> np.ndarray:
        from scipy.sparse.csgraph import connected_components

        return np.asarray(connected_components(self.matrix, directed=False)[1])

    @property
    def is_sparse(self) -> bool:
        """Whether neighbourhoods of several hops are small enough to hash again after each edit."""
        return bool((self.degrees**2).mean() <= _SPARSE)

    def non_edges(self, ranks: np.ndarray) -> np.ndarray:
        """The pairs at these positions in the sorted list of all pairs that are not joined.

        >>> Network.of(3, [(0, 2)]).non_edges(np.array([0, 1])).tolist()
        [[0, 1], [1, 2]]
        """
        nodes = np.arange(self.n)
        row_starts = nodes * (2 * self.n - nodes - 1) // 2
        low, high = self.edges.T
        non_edges_before = row_starts[low] + high - low - 1 - np.arange(self.m)
        positions = ranks + np.searchsorted(non_edges_before, ranks, side="right")
        rows = np.searchsorted(row_starts, positions, side="right") - 1
        return np.column_stack([rows, rows + 1 + positions - row_starts[rows]])

    def around(self, node: int) -> np.ndarray:
        return self.neighbours[self.starts[node] : self.starts[node + 1]]

    def neighbour_sets(self) -> list[set[int]]:
        flat = self.neighbours.tolist()
        return [set(flat[start:stop]) for start, stop in itertools.pairwise(self.starts.tolist())]

    def subgraph(self, nodes: np.ndarray) -> "Network":
        """The graph on ``nodes``, numbered in the order given."""
        number = np.full(self.n, -1)
        number[nodes] = np.arange(len(nodes))
        pairs = number[self.links]
        inside = pairs[(pairs >= 0).all(axis=1)]
        return Network.of(len(nodes), inside, directed=self.directed, keys=self.keys[nodes])

    def disjoint_union(self, other: "Network") -> "Network":
        """Two graphs of one kind as one, with the other's nodes numbered after ours."""
        pairs = np.vstack([self.links, other.links + self.n])
        keys = np.append(self.keys, other.keys)
        return Network.of(self.n + other.n, pairs, directed=self.directed, keys=keys)

    def with_attributes(self, table: pd.DataFrame) -> "Network":
        return self if table.empty else replace(self, keys=keys_of(table))

    def keep_edges(self, kept: np.ndarray) -> "Network":
        """The undirected graph with the same keys and only the edges that are ``kept``."""
        return Network(self.n, self.codes[kept], self.keys)

    def shared_with(self, other: "Network") -> np.ndarray:
        """For each of our edges, whether ``other`` has it too."""
        return np.isin(self.codes, other.codes, assume_unique=True)

    def edits_to(self, other: "Network") -> int:
        return self.m + other.m - 2 * int(self.shared_with(other).sum())

    def to_networkx(self, attributes: pd.DataFrame | None = None) -> "nx.Graph":
        """A new undirected graph, whose insertion order tells nothing that the numbers do not."""
        import networkx as nx

        graph = nx.Graph()
        graph.add_nodes_from(range(self.n))
        graph.add_edges_from(self.edges.tolist())
        for name, values in [] if attributes is None else attributes.items():
            present = {node: value for node, value in enumerate(values) if value is not None}
            nx.set_node_attributes(graph, present, name)
        return graph


@dataclass(frozen=True, eq=False)
class InputGraph:
    """A user's graph: its shape, each name's number, the attributes asked for, and the rest.

    ``unread`` names the other node attributes. ``has_other_data`` says whether the edges or the
    graph itself have attributes.
    """

    network: Network
    numbers: dict[Hashable, int]
    dropped: Sequence[str]
    attributes: pd.DataFrame
    unread: Sequence[Hashable]
    has_other_data: bool

    @cached_property
    def names(self) -> list[Hashable]:
        return list(self.numbers)

    @property
    def index(self) -> pd.Index:
        # Left to guess, pandas would turn tuples into levels, and 1 beside 2.5 into 1.0.
        plain = {type(name) for name in self.names} in ({int}, {str})
        return pd.Index(
            self.names, dtype=None if plain else object, tupleize_cols=False, name="node"
        )

    def number_of(self, node: Any, argument: str, graph: str) -> int:
        try:
            return self.numbers[node]
        except (KeyError, TypeError):
            raise InputError(
                f"{argument} names a node that {graph} does not have. Check its type too: "
                "the number 7 and the text '7' are different nodes."
            ) from None


def read_graph(graph: Any, name: str = "G", attributes: Any = None) -> InputGraph:
    """Take the simple graph from a release or any networkx graph, noting what that drops."""
    import networkx as nx

    graph = unwrap_release(graph)
    if not isinstance(graph, nx.Graph):
        links = "zip(df[source], df[target])" if isinstance(graph, pd.DataFrame) else "edges"
        fix = (
            "Start from a list of everyone, since the node count of a graph built from its edges "
            "alone reveals who has a link: G = networkx.DiGraph(); G.add_nodes_from(people); "
            f"G.add_edges_from({links}). Use networkx.Graph() only if links have no direction"
        )
        raise InputError(f"{name} must be a networkx graph, not a {type(graph).__name__}. {fix}.")
    if not len(graph):
        raise InputError(f"{name} has no nodes. Check the file or the filter that made it.")

    numbers = {node: number for number, node in enumerate(graph)}
    ends = np.fromiter((numbers[end] for edge in graph.edges() for end in edge), dtype=np.int64)
    held = list(
        dict.fromkeys(itertools.chain.from_iterable(data for _, data in graph.nodes(data=True)))
    )
    table = read_attributes(graph, check_attributes(attributes, held, name))
    network = Network.of(len(numbers), ends, directed=graph.is_directed()).with_attributes(table)
    loops = int((ends[::2] == ends[1::2]).sum())
    losses = {"repeated edge": len(ends) // 2 - loops - len(network.links), "self-loop": loops}
    lost = " and ".join(count_of(count, loss) for loss, count in losses.items() if count)
    return InputGraph(
        network,
        numbers,
        dropped=[f"{name} was read as a simple graph, without {lost}."] if lost else [],
        attributes=table,
        unread=[each for each in held if each not in list(table.columns)],
        has_other_data=bool(graph.graph or any(data for *_, data in graph.edges(data=True))),
    )

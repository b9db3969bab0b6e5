"""A simple undirected graph as arrays, and the way in from networkx and back out."""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._reporting._notices import counted
from privnb.errors import InputError

if TYPE_CHECKING:
    import networkx as nx

_SPARSE = 40  # the mean of the squared degrees, which is about the size of two hops


@dataclass(frozen=True, eq=False)
class Network:
    """Nodes ``0..n-1``, and each edge once as the sorted code ``low * n + high``."""

    n: int
    codes: np.ndarray

    @classmethod
    def of(cls, n: int, pairs: Any) -> "Network":
        """Build from pairs of nodes, dropping order, repeats and self-loops.

        >>> Network.of(3, [(2, 0), (0, 2), (1, 1)]).edges.tolist()
        [[0, 2]]
        """
        first, second = np.asarray(pairs, dtype=np.int64).reshape(-1, 2).T
        codes = np.sort(
            (np.minimum(first, second) * n + np.maximum(first, second))[first != second]
        )
        return cls(n, codes[np.diff(codes, prepend=-1) > 0])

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
        outer, upper = (up @ up).multiply(up), (up.T @ up).multiply(up)
        return np.asarray(outer.sum(axis=0) + outer.sum(axis=1) + upper.sum(axis=1))[rank]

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

    def gaps(self, ranks: np.ndarray) -> np.ndarray:
        """The pairs at these positions in the sorted list of all pairs that are not joined.

        >>> Network.of(3, [(0, 2)]).gaps(np.array([0, 1])).tolist()
        [[0, 1], [1, 2]]
        """
        nodes = np.arange(self.n)
        row_starts = nodes * (2 * self.n - nodes - 1) // 2
        low, high = self.edges.T
        gaps_before = row_starts[low] + high - low - 1 - np.arange(self.m)
        positions = ranks + np.searchsorted(gaps_before, ranks, side="right")
        rows = np.searchsorted(row_starts, positions, side="right") - 1
        return np.column_stack([rows, rows + 1 + positions - row_starts[rows]])

    def around(self, node: int) -> np.ndarray:
        return self.neighbours[self.starts[node] : self.starts[node + 1]]

    def neighbour_sets(self) -> list[set[int]]:
        flat = self.neighbours.tolist()
        return [set(flat[start:stop]) for start, stop in itertools.pairwise(self.starts.tolist())]

    def within(self, root: int, d: int) -> np.ndarray:
        """The nodes at most ``d`` hops from ``root``, nearest first."""
        reached, rim = {root: None}, [root]
        for _ in range(d):
            beyond = np.concatenate([self.around(node) for node in rim]).tolist()
            rim = [node for node in dict.fromkeys(beyond) if node not in reached]
            if not rim:
                break
            reached.update(dict.fromkeys(rim))
        return np.array(list(reached))

    def induced(self, nodes: np.ndarray) -> "Network":
        """The graph on ``nodes``, numbered in the order given."""
        number = np.full(self.n, -1)
        number[nodes] = np.arange(len(nodes))
        pairs = number[self.edges]
        return Network.of(len(nodes), pairs[(pairs >= 0).all(axis=1)])

    def beside(self, other: "Network") -> "Network":
        """Both graphs as one, with the other's nodes numbered after ours."""
        return Network.of(self.n + other.n, np.vstack([self.edges, other.edges + self.n]))

    def shared_with(self, other: "Network") -> np.ndarray:
        """For each of our edges, whether ``other`` has it too."""
        return np.isin(self.codes, other.codes, assume_unique=True)

    def edits_to(self, other: "Network") -> int:
        return self.m + other.m - 2 * int(self.shared_with(other).sum())

    def to_networkx(self) -> "nx.Graph":
        """A new graph, whose insertion order tells nothing that the numbers do not."""
        import networkx as nx

        graph = nx.Graph()
        graph.add_nodes_from(range(self.n))
        graph.add_edges_from(self.edges.tolist())
        return graph


@dataclass(frozen=True, eq=False)
class Input:
    """A user's graph: its shape, each name's number, and what the shape leaves out."""

    network: Network
    numbers: dict[Hashable, int]
    dropped: Sequence[str]
    has_attributes: bool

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


def read_graph(graph: Any, name: str = "G") -> Input:
    """Take the simple undirected graph from any networkx graph, noting what that drops."""
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        links = "zip(df[source], df[target])" if isinstance(graph, pd.DataFrame) else "edges"
        fix = (
            "Start from a list of everyone, since the node count of a graph built from its edges "
            "alone reveals who has a link: G = networkx.Graph(); G.add_nodes_from(people); "
            f"G.add_edges_from({links})"
        )
        if isinstance(getattr(graph, "graph", None), nx.Graph):
            fix = "Pass release.graph"
        raise InputError(f"{name} must be a networkx graph, not a {type(graph).__name__}. {fix}.")
    if not len(graph):
        raise InputError(f"{name} has no nodes. Check the file or the filter that made it.")

    numbers = {node: number for number, node in enumerate(graph)}
    ends = np.fromiter((numbers[end] for edge in graph.edges() for end in edge), dtype=np.int64)
    network = Network.of(len(numbers), ends)
    loops = int((ends[::2] == ends[1::2]).sum())
    repeats = len(ends) // 2 - loops - network.m
    losses = {
        "the direction of its edges": graph.is_directed(),
        counted(repeats, "repeated edge"): repeats,
        counted(loops, "self-loop"): loops,
    }
    lost = " and ".join(loss for loss, happened in losses.items() if happened)
    dropped = [f"{name} was read as a simple undirected graph, without {lost}."] if lost else []
    has_attributes = bool(
        graph.graph
        or any(data for _, data in graph.nodes(data=True))
        or any(data for *_, data in graph.edges(data=True))
    )
    return Input(network, numbers, dropped, has_attributes)

"""Edge differential privacy: answers that barely depend on whether any one link exists.

The nodes are public. Neighbouring graphs have the same nodes and differ in one undirected edge, so
this hides a relationship and not a person. No error or warning here depends on the edges,
though the running time does.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_share
from privnb._reporting._notices import collected_notices, count_of, warn
from privnb._reporting._progress import Progress
from privnb._reporting._release import unwrap_release
from privnb._reporting._report import Report
from privnb._reporting._views import Summary
from privnb.dp import Budget
from privnb.dp._core import bernoulli, charge, discrete_laplace, pure_cost, uniform
from privnb.errors import InputError
from privnb.graph._defences._verify import check_no_history
from privnb.graph._network import Network, read_graph

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

    from privnb.graph._defences._release import Release

_LEAST_EPS = 1e-6
_MOST_PAIRS = 200_000_000
_MOST_INVENTED = 5_000_000
_AT_ONCE = 2_000_000
_SCOPE = "This hides any one link, not a person and all their links. The nodes are taken as public."


@dataclass(frozen=True, eq=False)
class PrivateCount(Report):
    """A count with noise. ``low`` to ``high`` holds the true count with chance ``confidence``."""

    statistic: str
    estimate: int
    low: int
    high: int
    confidence: float
    eps: float
    delta: float

    def _summary(self) -> Summary:
        return Summary(
            title="Edge-private count",
            headline=f"About {self.estimate:,} {self.statistic} "
            f"({self.confidence * 100:g}% interval {self.low:,} to {self.high:,}).",
            facts={"Epsilon": self.eps, "Delta": self.delta},
            notices=[_SCOPE],
        )

    def _aggregates(self) -> Mapping[str, Any]:
        return vars(self)

    def _draw(self, ax: "Axes") -> None:
        reach = [[self.estimate - self.low], [self.high - self.estimate]]
        ax.errorbar([self.estimate], [self.statistic], xerr=reach, fmt="o", capsize=6)


def _read_undirected(G: "nx.Graph | Release", eps: Fraction) -> Network:
    if eps < _LEAST_EPS:
        raise InputError(f"eps below {_LEAST_EPS} leaves nothing but noise. Try eps=1.0.")
    network, graph = read_graph(G).network.plain, unwrap_release(G)
    if graph.is_directed() or graph.is_multigraph():  # the class is public; what it dropped is not
        warn("G was read as a simple undirected graph: all edges between two nodes are one link.")
    return network


def _noisy_count(
    statistic: str, count: int, scale: Fraction, confidence: float, eps: float, delta: float
) -> PrivateCount:
    estimate = count + int(discrete_laplace(scale, 1)[0])
    # The noise exceeds t in size with chance 2 q^(t + 1) / (1 + q), where q = exp(-1 / scale).
    tail = (1 - confidence) * (1 + math.exp(-1 / scale)) / 2
    reach = max(math.ceil(-scale * math.log(tail)) - 1, 0)
    return PrivateCount(
        statistic, estimate, estimate - reach, estimate + reach, confidence, eps, delta
    )


def private_edge_count(
    G: "nx.Graph | Release", eps: float, *, confidence: float = 0.95, budget: Budget | None = None
) -> PrivateCount:
    """Count the edges with eps-edge differential privacy.

    Edge privacy hides whether any one link exists, not a person with all their links, and takes
    the nodes as public. The noise comes from the operating system and cannot be seeded. See Nissim,
    Raskhodnikova and Smith (2007), "Smooth sensitivity and sampling in private data analysis".

    Parameters
    ----------
    G : a networkx graph or a `Release`. Direction, repeated edges and self-loops are left out.
    eps, budget : the privacy loss, and a `Budget` to charge it to.
    confidence : the chance that the interval holds the true count.

    Returns
    -------
    PrivateCount

    Examples
    --------
    >>> import networkx as nx
    >>> answer = private_edge_count(nx.karate_club_graph(), eps=1.0)
    >>> answer.high - answer.estimate
    3
    """
    cost = pure_cost(eps)
    confidence = check_share(confidence, "confidence", zero=False, one=False)
    network = _read_undirected(G, cost.eps)
    charge(budget, "count a graph's edges", cost)
    return _noisy_count("edges", network.m, 1 / cost.eps, confidence, float(eps), 0.0)


def private_triangle_count(
    G: "nx.Graph | Release",
    eps: float,
    delta: float = 1e-9,
    *,
    confidence: float = 0.95,
    budget: Budget | None = None,
) -> PrivateCount:
    """Count the triangles with (eps, delta)-edge differential privacy.

    An edge closes as many triangles as its ends have common neighbours. Half of ``eps`` buys a
    noisy ceiling on that number, and the other half adds noise scaled to the ceiling. The limits
    are those of `private_edge_count`. See Karwa and others (2011), "Private analysis of graph
    structure".

    Parameters
    ----------
    G, eps, confidence, budget : as in `private_edge_count`.
    delta : the greatest chance that the ceiling is too low. It is charged too.

    Returns
    -------
    PrivateCount

    Examples
    --------
    >>> import networkx as nx
    >>> answer = private_triangle_count(nx.complete_graph(100), eps=2.0)
    >>> abs(answer.estimate - 161_700) < 5_000
    True
    """
    cost = pure_cost(eps, check_share(delta, "delta", zero=False, one=False))
    confidence = check_share(confidence, "confidence", zero=False, one=False)
    network = _read_undirected(G, cost.eps)
    charge(budget, "count a graph's triangles", cost)
    half = cost.eps / 2
    margin = math.ceil(-math.log(delta) / half)
    ceiling = most_common_neighbours(network) + int(discrete_laplace(1 / half, 1)[0]) + margin
    scale = max(1, min(ceiling, network.n - 2)) / half
    triangles = int(network.triangles.sum()) // 3
    return _noisy_count("triangles", triangles, scale, confidence, float(eps), float(delta))


def most_common_neighbours(network: Network) -> int:
    """The most neighbours that two nodes share, joined or not. One edge moves it by at most 1."""
    most, order = 0, np.argsort(-network.degrees)
    # Each product costs at least n, so blocks are cut by the paths that they hold, not by rows.
    paths = np.cumsum(np.minimum(network.matrix @ network.degrees, network.n)[order])
    with Progress("Counting common neighbours") as progress:
        for rows in np.split(order, np.flatnonzero(np.diff(paths // _AT_ONCE)) + 1):
            if network.degrees[rows[0]] <= most:
                break
            shared = (network.matrix[rows] @ network.matrix).tocoo()
            most = int(shared.data[rows[shared.row] != shared.col].max(initial=most))
            progress.advance()
    return most


def private_degree_histogram(
    G: "nx.Graph | Release", eps: float, *, budget: Budget | None = None
) -> pd.Series:
    """Count the nodes of each degree with eps-edge differential privacy.

    Noise is added to the sorted degrees, which one edge moves by 2 in all, and the nearest sorted
    sequence is then counted. That is far more accurate than noise on each count. The limits are
    those of `private_edge_count`. See Hay, Li, Miklau and Jensen (2009), "Accurate estimation of
    the degree distribution of private networks".

    Parameters
    ----------
    G, eps, budget : as in `private_edge_count`.

    Returns
    -------
    Series : the number of nodes, by degree.

    Examples
    --------
    >>> import networkx as nx
    >>> int(private_degree_histogram(nx.karate_club_graph(), eps=1.0).sum())
    34
    """
    from scipy.optimize import isotonic_regression

    cost = pure_cost(eps)
    network = _read_undirected(G, cost.eps)
    charge(budget, "a graph's degree histogram", cost)
    noisy = np.sort(network.degrees) + discrete_laplace(2 / cost.eps, network.n)
    degrees = np.clip(np.rint(isotonic_regression(noisy).x), 0, network.n - 1).astype(np.int64)
    return pd.Series(np.bincount(degrees), name="nodes").rename_axis("degree")


def private_graph(
    G: "nx.Graph | Release", eps: float, *, budget: Budget | None = None
) -> "nx.Graph":
    """Release a whole graph with eps-edge differential privacy, by randomised response.

    Every pair of nodes is flipped, from linked to not or the reverse, with chance
    ``q = 1 / (1 + exp(eps))``, and the nodes are renamed at random. Among ``P`` pairs that invents
    about ``q * P`` edges, which swamps a sparse graph unless ``eps`` is near ``log(n)``. The call
    warns with that number, and refuses, before spending, above 5 million or 20,000 nodes.
    ``(edges - q * P) / (1 - 2 * q)`` estimates the true edge count. The limits are those of
    `private_edge_count`. See Warner (1965), "Randomized response".

    Parameters
    ----------
    G, eps, budget : as in `private_edge_count`.

    Returns
    -------
    networkx.Graph

    Examples
    --------
    >>> import networkx as nx, warnings
    >>> with warnings.catch_warnings(action="ignore"):
    ...     len(private_graph(nx.karate_club_graph(), eps=4.0))
    34
    """
    cost = pure_cost(eps)
    with collected_notices() as notices:
        network = _read_undirected(G, cost.eps)
    n, pairs = network.n, network.n * (network.n - 1) // 2
    # Rounded up, with room for the float's own error, as more flipping is never less private.
    odds = math.exp(-cost.eps)
    flips = min(int(odds / (1 + odds) * (1 + 1e-12) * 2**62) + 1, 2**61)
    invented = pairs * flips / 2**62
    if pairs > _MOST_PAIRS:
        raise InputError(
            f"private_graph takes at most 20,000 nodes, and this graph has {n:,}. "
            "Publish private_degree_histogram or a private count instead."
        )
    if invented > _MOST_INVENTED:
        enough = math.ceil(10 * math.log(pairs / _MOST_INVENTED - 1)) / 10
        raise InputError(
            f"eps={eps} would invent about {invented:,.0f} edges, and the limit is "
            f"{_MOST_INVENTED:,}. Use eps={enough} or more, or publish private_degree_histogram."
        )
    warn(
        *notices, f"At eps={eps}, expect up to about {count_of(round(invented), 'invented edge')}."
    )
    charge(budget, "randomise a graph's edges", cost)

    flipped = [np.empty(0, dtype=np.int64)]
    with Progress("Flipping pairs", pairs) as progress:
        for start in range(0, pairs, _AT_ONCE):
            flipped.append(
                start + np.flatnonzero(bernoulli(flips, 2**62, min(_AT_ONCE, pairs - start)))
            )
            progress.advance(_AT_ONCE)
    changes = Network.of(n, Network.of(n, []).non_edges(np.concatenate(flipped)))
    noisy = replace(network, codes=np.setxor1d(network.codes, changes.codes, assume_unique=True))
    graph = Network.of(n, np.argsort(uniform(2**62, n))[noisy.edges]).to_networkx()
    check_no_history(graph, n)
    return graph

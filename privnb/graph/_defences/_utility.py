"""What editing a network cost: its statistics before and after, on the same node numbers."""

import math

import numpy as np
import pandas as pd

from privnb._reporting._progress import Progress
from privnb.graph._network import Network

_SOURCES = 100
_CENTRAL_SHARE = 0.05

Measures = dict[str, tuple[float, float]]


def quick_measures(before: Network, after: Network) -> Measures:
    """A comparison has, as its ``before``, the value that it takes when nothing is edited."""
    length = max(before.degrees.max(), after.degrees.max()) + 1
    first, second = (np.bincount(each.degrees, minlength=length) for each in (before, after))
    return {
        "edges": (before.m, after.m),
        "edit_share": (0.0, before.edits_to(after) / max(before.m, 1)),
        "edges_kept": (1.0, float(before.shared_with(after).mean()) if before.m else 1.0),
        "degree_distance": (0.0, float(np.abs(first - second).sum() / 2 / before.n)),
        "transitivity": (before.transitivity, after.transitivity),
        "average_clustering": (_clustering(before), _clustering(after)),
        "largest_component": (_largest_component(before), _largest_component(after)),
    }


def slow_measures(before: Network, after: Network) -> Measures:
    from sklearn.metrics import normalized_mutual_info_score

    distances, central, communities = [], [], []
    with Progress("Measuring utility", 2) as progress:
        for network in (before, after):
            distances.append(_mean_distance(network))
            central.append(_most_central(network))
            progress.advance(0.2)
            communities.append(_communities(network))
            progress.advance(0.8)
    return {
        "mean_distance": (distances[0], distances[1]),
        "central_overlap": (1.0, len(central[0] & central[1]) / len(central[0])),
        "community_agreement": (1.0, float(normalized_mutual_info_score(*communities))),
    }


def as_table(rows: Measures) -> pd.DataFrame:
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["before", "after"], dtype=float)
    return table.rename_axis("measure")


def _clustering(network: Network) -> float:
    pairs = network.degrees * (network.degrees - 1) // 2
    return float((network.triangles / np.maximum(pairs, 1)).mean())


def _largest_component(network: Network) -> float:
    return float(np.bincount(network.components).max() / network.n)


def _mean_distance(network: Network) -> float:
    """Over the pairs that a path joins, from the same sample of sources each time."""
    from scipy.sparse.csgraph import dijkstra

    matrix = network.matrix.astype(float)
    total, pairs = 0.0, 0
    for source in np.random.default_rng(0).permutation(network.n)[:_SOURCES]:
        distances = dijkstra(matrix, indices=source, unweighted=True)
        reached = distances[np.isfinite(distances)]
        total, pairs = total + reached.sum(), pairs + len(reached) - 1
    return total / pairs if pairs else math.nan


def _most_central(network: Network) -> set[int]:
    import networkx as nx

    ranks = nx.pagerank(network.to_networkx(), max_iter=500)
    return set(sorted(ranks, key=ranks.__getitem__)[-math.ceil(_CENTRAL_SHARE * network.n) :])


def _communities(network: Network) -> np.ndarray:
    import networkx as nx

    labels = np.arange(network.n)
    if network.m:
        for members in nx.community.louvain_communities(network.to_networkx(), seed=0):
            labels[list(members)] = min(members)
    return labels

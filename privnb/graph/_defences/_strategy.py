"""Which defences to try on a graph, and choosing among what they give."""

from dataclasses import dataclass

import numpy as np

from privnb.graph._audit._classes import class_sizes, exposed_nodes
from privnb.graph._defences._degree_edits import degree_anonymous
from privnb.graph._defences._degree_targets import edit_bound
from privnb.graph._defences._symmetry import symmetrised
from privnb.graph._network import Network

_SMALL = 2_000  # edges: up to here every method is quick, so all are tried


@dataclass(frozen=True)
class Edited:
    """A defence's result. ``successor`` is its automorphism, if it was built around one."""

    network: Network
    method: str
    successor: np.ndarray | None = None


def defended(
    network: Network,
    k: int,
    d: int,
    labels: np.ndarray,
    rng: np.random.Generator,
    *,
    grouping: str,
    max_edits: int | None,
) -> Edited:
    """The fewest edits found that hide everyone, or else the most hidden by ``max_edits``.

    ``labels`` are the network's classes at ``d``.
    """
    exposed = class_sizes(labels) < k
    if not exposed.any() or max_edits == 0:
        return Edited(network, "no edits")
    full = None
    # Whatever is anonymous at some d is anonymous by degree, so the bound holds for all of them.
    if max_edits is None or d == 0 or max_edits >= edit_bound(network.degrees, k):
        if d == 0:
            full = _by_degree(network, k, labels, rng, grouping)
        else:
            full = _by_neighbourhood(network, k, d, labels, rng, max_edits)
        if max_edits is None or network.edits_to(full.network) <= max_edits:
            return full

    from privnb.graph._defences._search import within_budget

    extra = full.network if full and d == 0 else network
    return Edited(within_budget(network, extra, k, d, max_edits, rng), "local search")


def _symmetric(network: Network, k: int, labels: np.ndarray, rng: np.random.Generator) -> Edited:
    edited, successor = symmetrised(network, k, labels, rng)
    return Edited(edited, "symmetry", successor)


def _by_degree(
    network: Network, k: int, labels: np.ndarray, rng: np.random.Generator, grouping: str
) -> Edited:
    edited = degree_anonymous(network, k, rng, grouping=grouping)
    # Around a lone hub, matching degrees can cost twice the edges. Symmetry never exceeds them.
    if edited is None or network.edits_to(edited) > network.m:
        return _symmetric(network, k, labels, rng)
    return Edited(edited, f"{grouping} grouping of degrees")


def _by_neighbourhood(
    network: Network,
    k: int,
    d: int,
    labels: np.ndarray,
    rng: np.random.Generator,
    max_edits: int | None,
) -> Edited:
    small = network.m <= _SMALL
    found: list[Edited] = []

    def best() -> Edited:
        return min(found, key=lambda each: network.edits_to(each.network))

    def search_from(start: Network) -> None:
        from privnb.graph._defences._search import searched

        to_beat = network.edits_to(best().network)
        if max_edits is not None:
            to_beat = min(to_beat, max_edits + 1)
        if edited := searched(network, start, k, d, rng, to_beat):
            found.append(Edited(edited, "local search"))

    if d == 1:
        from privnb.graph._defences._search import without_triangles

        stars = degree_anonymous(without_triangles(network, rng), k, rng, triangle_free=True)
        if stars and not exposed_nodes(stars, k, d).any():
            found.append(Edited(stars, "removing every triangle"))
    if d > 1 or small or not found:
        found.append(_symmetric(network, k, labels, rng))

    if d > 1 and network.is_sparse:
        search_from(network)
    elif d == 1 and (small or (class_sizes(labels) < k).mean() < 0.5):
        from privnb.graph._defences._search import with_cliques_cut_out

        search_from(with_cliques_cut_out(network, k))
        if small:
            search_from(best().network)
    return best()

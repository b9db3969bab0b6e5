"""Which defences to try on a graph, and choosing among what they give."""

from dataclasses import dataclass

import numpy as np

from privnb.graph._audit._classes import class_sizes, exposed_nodes
from privnb.graph._defences._editing._degree_edits import anonymize_degrees
from privnb.graph._defences._editing._degree_targets import edit_bound
from privnb.graph._defences._editing._symmetry import make_symmetric
from privnb.graph._network import Network

_SMALL = 2_000  # edges: up to here every method is quick, so all are tried


@dataclass(frozen=True)
class EditedNetwork:
    """A defence's result. ``successor`` is its automorphism, if it was built around one."""

    network: Network
    method: str
    successor: np.ndarray | None = None


def hide_nodes(
    network: Network,
    k: int,
    d: int,
    labels: np.ndarray,
    rng: np.random.Generator,
    grouping: str,
    max_edits: int | None,
) -> EditedNetwork:
    """Hide everyone with the fewest edits found, or else as many as ``max_edits`` allows.

    ``labels`` are the network's classes at ``d``.
    """
    if class_sizes(labels).min() >= k or max_edits == 0:
        return EditedNetwork(network, "no edits")
    extra = network
    # Whatever is anonymous at some d is anonymous by degree, so the bound holds for all of them.
    if max_edits is None or d == 0 or max_edits >= edit_bound(network.degrees, k):
        if d == 0:
            full = _hide_by_degree(network, k, labels, rng, grouping)
            extra = full.network  # the search may add the edges that this adds
        elif network.keys.any():
            full = _hide_by_symmetry(network, k, labels, rng)
        else:
            full = _hide_by_neighbourhood(network, k, d, labels, rng, max_edits)
        if max_edits is None or network.edits_to(full.network) <= max_edits:
            return full
    from privnb.graph._defences._editing._search import minimise_exposure

    return EditedNetwork(minimise_exposure(network, extra, k, d, max_edits, rng), "local search")


def _hide_by_symmetry(
    network: Network, k: int, labels: np.ndarray, rng: np.random.Generator
) -> EditedNetwork:
    edited, successor = make_symmetric(network, k, labels, rng)
    return EditedNetwork(edited, "symmetry", successor)


def _hide_by_degree(
    network: Network, k: int, labels: np.ndarray, rng: np.random.Generator, grouping: str
) -> EditedNetwork:
    edited = anonymize_degrees(network, k, rng, grouping)
    # Around a lone hub, matching degrees can cost twice the edges. Symmetry never exceeds them.
    if edited is None or network.edits_to(edited) > network.m:
        return _hide_by_symmetry(network, k, labels, rng)
    return EditedNetwork(edited, f"{grouping} grouping of degrees")


def _hide_by_neighbourhood(
    network: Network,
    k: int,
    d: int,
    labels: np.ndarray,
    rng: np.random.Generator,
    max_edits: int | None,
) -> EditedNetwork:
    small = network.m <= _SMALL
    found: list[EditedNetwork] = []

    def best() -> EditedNetwork:
        return min(found, key=lambda each: network.edits_to(each.network))

    def search_from(start: Network) -> None:
        from privnb.graph._defences._editing._search import minimise_edits

        to_beat = network.edits_to(best().network)
        if max_edits is not None:
            to_beat = min(to_beat, max_edits + 1)
        if edited := minimise_edits(network, start, k, d, rng, to_beat):
            found.append(EditedNetwork(edited, "local search"))

    if d == 1:
        from privnb.graph._defences._editing._triangles import remove_triangles

        stars = anonymize_degrees(remove_triangles(network, rng), k, rng, triangle_free=True)
        if stars and not exposed_nodes(stars, k, d).any():
            found.append(EditedNetwork(stars, "removing every triangle"))
    if d > 1 or small or not found:
        found.append(_hide_by_symmetry(network, k, labels, rng))

    if d > 1 and network.is_sparse:
        search_from(network)
    elif d == 1 and (small or (class_sizes(labels) < k).mean() < 0.5):
        from privnb.graph._defences._editing._triangles import cut_out_cliques

        search_from(cut_out_cliques(network, k))
        if small:
            search_from(best().network)
    return best()

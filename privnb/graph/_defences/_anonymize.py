"""The public defences, and the one route by which an edited network becomes a release."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_count, check_option, check_seed, check_share
from privnb._reporting._notices import count_of, list_names, warn
from privnb._reporting._provenance import about
from privnb.errors import Infeasible
from privnb.graph._audit._audit import Audit, measure_exposure, people
from privnb.graph._audit._classes import classes
from privnb.graph._defences._editing._degree_targets import edit_bound
from privnb.graph._defences._editing._strategy import EditedNetwork, hide_nodes
from privnb.graph._defences._generalisation import check_labels, generalise_attributes
from privnb.graph._defences._release import Release
from privnb.graph._defences._verify import check_classes, check_no_history, require
from privnb.graph._network import InputGraph, Network, read_graph

if TYPE_CHECKING:
    import networkx as nx

_NOT_PROMISED = (
    "The promise covers an exact match on one neighbourhood. It does not hide who is linked to "
    "whom, and it does not stop someone who has already identified a few people."
)
_UNDIRECTED = (
    "The release is undirected: the direction of G's edges would single people out, so two people "
    "are linked if an edge ran either way."
)
_LUCK = "Random edits guarantee nothing: any crowd that they leave is luck."
_SEEDED = "The seed repeats the renaming, so whoever learns or guesses it can undo that."


@about("G")
def anonymize(
    G: "nx.Graph | Release",
    k: int,
    d: int | None = None,
    *,
    attributes: Any = None,
    max_edits: int | None = None,
    grouping: str = "optimal",
    seed: int | None = None,
) -> Release:
    """Add and remove edges until everyone looks like ``k - 1`` others within ``d`` hops.

    Nodes are never added or removed. The release is undirected, renamed ``0..n-1`` at random, and
    checked before it is returned. The promise is that an exact match on one neighbourhood finds no
    node or at least ``k``. It does not hide links (`link_attack`), or resist an attacker who has
    identified a few nodes (`seed_attack`).

    Parameters
    ----------
    G : a networkx graph or a `Release`. A directed graph is audited with its direction and
        released without it, with a warning, so that knowing it is of no use.
    k : how many nodes must look alike.
    d : the hops that the attacker knows. At 0, every degree is shared by ``k`` nodes (`kdegree`);
        above it, every d-hop neighbourhood is (`dkanon`). By default 0, or the release's.
    attributes : the name of a node attribute that the attacker knows, or a list. The release keeps
        these and no others, and the promise covers them as `audit` counts them. Where fewer than
        ``k`` nodes share their values, they get wider labels, as in `privnb.table.kanon`. By
        default none, or the release's.
    max_edits : if hiding everyone takes more, as many as possible are hidden, and never fewer than
        by cutting off the least connected nodes. Only then does a release leave people exposed:
        it warns, ``reached`` is False, and ``exposed`` lists them.
    grouping : how degrees are chosen at ``d=0``: ``"optimal"`` by dynamic programming, or
        ``"kmeans"`` by clustering, which moves them further.
    seed : repeats the edits and the renaming, so leave it out for a real release.

    Returns
    -------
    Release

    Examples
    --------
    >>> import networkx as nx
    >>> release = anonymize(nx.karate_club_graph(), k=2, seed=0)
    >>> release.before.uniques, release.after.uniques, release.added + release.removed
    (6, 0, 3)
    """
    if isinstance(G, Release):
        d = G.d if d is None else d
        attributes = list(G.attributes) if attributes is None else attributes
    k, d = check_count(k, "k"), check_count(0 if d is None else d, "d", least=0)
    if max_edits is not None:
        max_edits = check_count(max_edits, "max_edits", least=0)
    grouping = check_option(grouping, "grouping", ("optimal", "kmeans"))
    rng = check_seed(seed)
    given = read_graph(G, attributes=attributes)
    if k > (n := given.network.n):
        raise Infeasible(
            f"k={k} needs {k} nodes that look alike, but the graph has {count_of(n, 'node')}. "
            f"Use k={n} or less."
        )

    before = measure_exposure(given, d, k)
    table = generalise_attributes(given, k)
    lost_values = check_labels(given.attributes, table)
    network = given.network.plain.with_attributes(table)
    labels = before.class_id.to_numpy() if network is given.network else classes(network, d)
    edited = hide_nodes(network, k, d, labels, rng, grouping, max_edits)
    warnings = [*_input_notices(given), *lost_values, *_lost_clustering(before, edited)]
    release = _build_release(given, before, edited, table, rng, seed, warnings)
    edits = release.added + release.removed
    require(
        release.reached if max_edits is None else edits <= max_edits, "it does not meet the request"
    )
    if not release.reached:
        warnings.append(
            f"k={k} was not reached within max_edits={max_edits}: it leaves "
            f"{people(release.after.below_k)} exposed, listed in the release's .exposed."
        )
    warn(*warnings)
    return release


def kdegree(
    G: "nx.Graph | Release",
    k: int,
    *,
    attributes: Any = None,
    grouping: str = "optimal",
    seed: int | None = None,
) -> "nx.Graph":
    """Edit a graph so that every degree is shared by at least ``k`` nodes, and rename its nodes.

    This stops only an attacker who knows nothing but a number of contacts. See Liu and Terzi
    (2008), "Towards identity anonymization on graphs".

    Parameters
    ----------
    G, k, attributes, grouping, seed : as in `anonymize`, which also gives the report and limits.

    Returns
    -------
    networkx.Graph

    Examples
    --------
    >>> import networkx as nx
    >>> released = kdegree(nx.karate_club_graph(), k=5, seed=0)
    >>> min(count for count in nx.degree_histogram(released) if count) >= 5
    True
    """
    return anonymize(G, k, d=0, attributes=attributes, grouping=grouping, seed=seed).graph


def dkanon(
    G: "nx.Graph | Release", k: int, d: int = 1, *, attributes: Any = None, seed: int | None = None
) -> "nx.Graph":
    """Edit a graph so that every d-hop neighbourhood is shared by ``k`` nodes, and rename them.

    Expect a social network to lose a large share of its edges. See Zhou and Pei (2008), "Preserving
    privacy in social networks against neighborhood attacks", and Zou, Chen and Ozsu (2009),
    "K-automorphism".

    Parameters
    ----------
    G, k, d, attributes, seed : as in `anonymize`, which also gives the report and limits.

    Returns
    -------
    networkx.Graph

    Examples
    --------
    >>> import networkx as nx, privnb
    >>> released = dkanon(nx.karate_club_graph(), k=2, d=2, seed=0)
    >>> privnb.graph.audit(released, d=2).uniques
    0
    """
    return anonymize(G, k, d=d, attributes=attributes, seed=seed).graph


@about("G")
def perturb(
    G: "nx.Graph | Release", share: float = 0.1, *, d: int = 1, k: int = 5, seed: int | None = None
) -> Release:
    """Replace a random ``share`` of the edges by as many random new ones, and rename the nodes.

    This guarantees nothing: it is the baseline for the other defences. For random edits with a
    guarantee, see `private_graph`. See Hay and others (2007), "Anonymizing social networks".

    Parameters
    ----------
    G, seed : as in `anonymize`.
    share : the share of the edges to replace, from 0 to 1.
    d, k : the terms of the report's audits, and nothing else.

    Returns
    -------
    Release

    Examples
    --------
    >>> import networkx as nx
    >>> release = perturb(nx.karate_club_graph(), share=0.1, seed=0)
    >>> release.removed, release.added, release.reached
    (8, 8, False)
    """
    share = check_share(share, "share")
    d, k = check_count(d, "d", least=0), check_count(k, "k")
    rng = check_seed(seed)
    given = read_graph(G)
    network = given.network
    moved, room = round(share * network.m), network.n * (network.n - 1) // 2 - network.m
    if moved > room:
        raise Infeasible(
            f"share={share} needs {count_of(moved, 'new edge')}, but the graph has room for "
            f"{room:,}. Use share={room * 1000 // network.m / 1000} or less."
        )
    kept = rng.permutation(network.edges)[moved:]
    invented = network.non_edges(rng.choice(room, moved, replace=False))
    edited = EditedNetwork(Network.of(network.n, np.vstack([kept, invented])), "random edits")
    before, notices = measure_exposure(given, d, k), _input_notices(given)
    warn(*notices)
    return _build_release(given, before, edited, given.attributes, rng, seed, [*notices, _LUCK])


def _input_notices(given: InputGraph) -> list[str]:
    return [*given.dropped, _UNDIRECTED] if given.network.directed else [*given.dropped]


def _lost_clustering(before: Audit, edited: EditedNetwork) -> list[str]:
    old, new = before._network.transitivity, edited.network.transitivity
    if 2 * new >= old:
        return []
    symmetric = "d=2 takes more edits but usually keeps clustering, and " if before.d == 1 else ""
    return [
        f"The release lost most of its clustering: transitivity fell from {old:.2g} to {new:.2g}. "
        f"Note that {symmetric}max_edits= limits the damage but may leave people exposed."
    ]


def _build_release(
    given: InputGraph,
    before: Audit,
    edited: EditedNetwork,
    table: pd.DataFrame,
    rng: np.random.Generator,
    seed: int | None,
    notices: list[str],
) -> Release:
    """Rename the edited graph's nodes, build it afresh, and audit and check the result."""
    n, k, d = given.network.n, before.threshold, before.d
    new_name = rng.permutation(n)
    names, old_name = list(table.columns), np.argsort(new_name)
    graph = Network.of(n, new_name[edited.network.edges]).to_networkx(table.iloc[old_name])
    check_no_history(graph, n, names)

    released = read_graph(graph, attributes=[name for name in names if table[name].notna().any()])
    successor = symmetry = None
    if edited.successor is not None:
        successor = new_name[edited.successor[old_name]]
        cycles = Network.of(n, np.column_stack([np.arange(n), successor])).components
        symmetry = np.unique(cycles, return_index=True)[1][cycles]
    labels = classes(released.network, d, symmetry=symmetry)
    check_classes(graph, k, d, labels.tolist(), None if successor is None else successor.tolist())

    kept = int(given.network.shared_with(edited.network).sum())
    generalised = tuple(name for name in names if not table[name].equals(given.attributes[name]))
    left_out = []
    if given.unread or given.has_other_data:
        others = f" other than {list_names(names)}" if names else ""
        left_out = [f"Attributes{others} were not released."]
    seeded = [] if seed is None else [_SEEDED]
    return Release(
        k=k,
        d=d,
        attributes=tuple(released.attributes.columns),
        generalised=generalised,
        method=edited.method,
        added=edited.network.m - kept,
        removed=given.network.m - kept,
        edit_bound=edit_bound(given.network.degrees, min(k, n)),
        before=before,
        after=measure_exposure(released, d, k, labels),
        notices=(*notices, *left_out, *seeded, _NOT_PROMISED),
        graph=graph,
        mapping=dict(zip(given.names, new_name.tolist(), strict=True)),
        _edited=edited.network.plain,
        _attributes=released.attributes,
    )

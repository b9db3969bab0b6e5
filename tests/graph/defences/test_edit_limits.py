"""An edit limit is kept, and hides no fewer people than cutting off the least connected."""

import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest

import privnb
from privnb._reporting._progress import Progress
from privnb.graph import anonymize
from privnb.graph._defences._editing import _isolation
from privnb.graph._defences._editing._search import EdgeSearch
from privnb.graph._network import read_graph
from tests.graph.oracle import with_attribute

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def count_exposed(G, k, d):
    """How many nodes have fewer than ``k`` lookalikes, teams included, by networkx alone."""
    if d == 0:
        counts = Counter((G.degree(node), team) for node, team in G.nodes("team"))
        return sum(count for count in counts.values() if count < k)
    buckets = {}
    for node in G:
        hops = nx.single_source_shortest_path_length(G, node, d)
        ego = nx.Graph(G.subgraph(hops))
        marks = {v: (hops[v], team) for v, team in ego.nodes("team", default="")}
        nx.set_node_attributes(ego, marks, "mark")
        classes = buckets.setdefault(tuple(sorted((marks[v], ego.degree(v)) for v in ego)), [])
        for members in classes:
            if nx.vf2pp_is_isomorphic(members[0], ego, node_label="mark"):
                members.append(ego)
                break
        else:
            classes.append([ego])
    return sum(len(each) for classes in buckets.values() for each in classes if len(each) < k)


def cut_off_in_turn(G, limit, greedy):
    """The graph before any cut, and after each one that fits the limit."""
    left, waiting = G.copy(), list(G)
    yield left
    while waiting:
        node = min(waiting, key=(left if greedy else G).degree)
        waiting.remove(node)
        if 0 < left.degree(node) <= limit:
            limit -= left.degree(node)
            left.remove_edges_from(list(left.edges(node)))
            yield left


def baseline(G, k, d, limit):
    return min(
        count_exposed(left, k, d)
        for greedy in (False, True)
        for left in cut_off_in_turn(G, limit, greedy)
    )


def random_case(seed):
    draw = random.Random(seed)
    n = 2 * draw.randint(4, 10)
    G = draw.choice(
        [
            nx.gnp_random_graph(n, draw.choice([0.15, 0.3, 0.6]), seed=seed),
            nx.powerlaw_cluster_graph(n, 2, 0.6, seed=seed),
            nx.random_regular_graph(3, n, seed=seed),
            nx.random_labeled_tree(n, seed=seed),
        ]
    )
    G = nx.convert_node_labels_to_integers(G)
    if seed % 3 == 0:
        with_attribute(G, "team", ["red", "blue"], seed)
    return G, draw.randint(2, 6), seed % 4, draw.randint(1, max(1, 2 * G.size() // 3))


def known_attributes(G):
    return list(G.nodes[0])


def count_edits(G, release):
    old = {frozenset(map(release.mapping.get, edge)) for edge in G.edges}
    return len(old ^ set(map(frozenset, release.graph.edges)))


@pytest.mark.parametrize("seed", range(12))
def test_a_limit_is_kept_and_used_as_well_as_by_cutting_off_nodes(seed):
    G, k, d, limit = random_case(seed)
    given = nx.DiGraph(G) if seed % 5 == 0 else G
    if given.is_directed():
        given.remove_edges_from(list(G.edges)[::2])
    release = anonymize(given, k, d, attributes=known_attributes(G), max_edits=limit, seed=seed)
    for name in release.generalised:
        nx.set_node_attributes(
            G, {v: release.graph.nodes[release.mapping[v]][name] for v in G}, name
        )
    assert count_edits(G, release) <= limit
    assert ("over a third" in release.headline) == (3 * count_edits(G, release) > G.size())
    assert len(release.exposed) == count_exposed(release.graph, k, d) <= baseline(G, k, d, limit)


@pytest.mark.parametrize("seed", range(12, 36))
def test_the_floor_holds_without_any_help_from_the_search(seed):
    G, k, d, limit = random_case(seed)
    network = read_graph(G, attributes=known_attributes(G)).network
    bound = EdgeSearch(network, network, k, d, np.random.default_rng(0)).bound_exposure
    found = _isolation.isolate_nodes(network, k, d, limit, count_exposed(G, k, d), bound) or network
    assert network.edits_to(found) <= limit
    left = nx.create_empty_copy(G)
    left.add_edges_from(found.edges.tolist())
    assert count_exposed(left, k, d) <= baseline(G, k, d, limit)


@pytest.mark.parametrize("seed", range(36, 52))
def test_no_prefix_is_ruled_out_by_a_bound_that_is_too_high(seed):
    G, k, d, _ = random_case(seed)
    order = np.random.default_rng(seed).permutation(len(G))
    network = read_graph(G, attributes=known_attributes(G)).network
    for node, bound in zip(
        order, _isolation._exposure_bounds(network, order, k, d, Progress("")), strict=True
    ):
        G.remove_edges_from(list(G.edges(node)))
        exposed = count_exposed(G, k, d)
        assert bound <= exposed if d else bound == exposed


@pytest.mark.parametrize("teams", [["red"], ["red", "blue"]])
def test_the_search_s_bound_is_close_and_never_too_high_in_any_order_of_cuts(teams):
    G = with_attribute(nx.powerlaw_cluster_graph(120, 3, 0.8, seed=4), "team", teams)
    network, rng = read_graph(G, attributes="team").network, np.random.default_rng(0)
    search = EdgeSearch(network, network, 3, 1, rng)
    for share in (1, 0.5, 0.9, 0.2, 0.7):
        kept = network.keep_edges(rng.random(network.m) < share)
        left = nx.create_empty_copy(G)
        left.add_edges_from(kept.edges.tolist())
        exposed = count_exposed(left, 3, 1)
        assert 0.8 * exposed <= search.bound_exposure(kept) <= exposed


def test_a_limit_hides_people_whose_attributes_are_known():
    G = with_attribute(nx.powerlaw_cluster_graph(40, 3, 0.5, seed=2), "team", ["red", "blue"])
    release = anonymize(G, 3, d=2, attributes="team", max_edits=35, seed=0)
    assert count_exposed(release.graph, 3, 2) <= baseline(G, 3, 2, 35) < len(G)


def test_a_limit_hides_people_where_no_single_edit_helps():
    G = privnb.datasets.social_network(150, seed=1)
    release = anonymize(G, 5, d=2, max_edits=90, seed=0)
    assert count_edits(G, release) <= 90
    assert len(G) - count_exposed(release.graph, 5, 2) > 37

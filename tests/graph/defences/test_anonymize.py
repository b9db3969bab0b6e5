import copy
import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb.graph import anonymize, dkanon, draw, explore, kdegree, perturb
from privnb.graph._defences import _anonymize as _defences
from privnb.graph._defences._editing import _symmetry
from privnb.graph._defences._editing._degree_targets import (
    edit_bound,
    kmeans_targets,
    optimal_targets,
)
from privnb.graph._defences._editing._strategy import EditedNetwork
from privnb.graph._defences._verify import check_classes, check_no_history
from privnb.graph._network import Network
from tests.graph import oracle
from tests.support import check_report, expected

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def edits_between(G, release):
    old = {frozenset(map(release.mapping.get, edge)) for edge in G.edges}
    new = set(map(frozenset, release.graph.edges))
    return len(new - old), len(old - new)


@pytest.mark.parametrize("d", [0, 1, 2])
@given(G=oracle.graphs(12), data=st.data())
def test_every_release_is_anonymous_by_igraph(d, G, data):
    k = data.draw(st.integers(1, len(G)))
    grouping = data.draw(st.sampled_from(["optimal", "kmeans"]))
    release = anonymize(G, k, d, grouping=grouping, seed=0)
    assert release.after.class_size.to_dict() == oracle.class_sizes(release.graph, d)
    assert release.after.k >= k
    assert sorted(release.mapping.values()) == list(release.graph) == list(range(len(G)))
    assert (release.added, release.removed) == edits_between(G, release)
    assert release.added + release.removed >= release.edit_bound


@pytest.mark.parametrize(("k", "d", "share"), [(2, 1, 0.31), (2, 2, 0.37), (5, 2, 0.6)])
def test_polbooks_is_hidden_within_the_edits_aimed_for(k, d, share):
    G = oracle.reference_graph("polbooks")
    release = anonymize(G, k, d, seed=0)
    assert oracle.smallest_class(release.graph, d) >= k
    assert release.added + release.removed <= share * G.number_of_edges()


@pytest.mark.parametrize(("name", "k"), [("polbooks", 10), ("email-Eu-core", 5), ("ca-GrQc", 10)])
def test_degree_edits_stay_near_the_lower_bound(name, k):
    release = anonymize(oracle.reference_graph(name), k, seed=0)
    bound = expected("graphs")["graphs"][name]["degree_cost"][str(k)]["edit_bound"]
    assert oracle.smallest_class(release.graph, 0) >= k
    assert release.edit_bound == bound <= release.added + release.removed <= 1.5 * bound


@given(st.lists(st.integers(0, 4), min_size=1, max_size=6), st.data())
def test_optimal_targets_are_the_best_of_all(degrees, data):
    k, degrees = data.draw(st.integers(1, len(degrees))), np.array(degrees)
    every = np.array(list(itertools.product(range(5), repeat=len(degrees))))
    allowed = (every[:, :, None] == every[:, None, :]).sum(axis=2).min(axis=1) >= k
    least = np.abs(every[allowed] - degrees).sum(axis=1).min()
    optimal, clustered = (
        optimal_targets(degrees, k, np.random.default_rng(0)),
        kmeans_targets(degrees, k),
    )
    assert min(np.bincount(each)[each].min() for each in (optimal, clustered)) >= k
    assert np.abs(optimal - degrees).sum() == least
    assert edit_bound(degrees, k) == -(-least // 2)


def test_a_sparse_graph_is_repaired_locally_at_two_hops():
    G = nx.random_labeled_tree(300, seed=1)
    release = anonymize(G, 2, d=2, seed=0)
    assert oracle.smallest_class(release.graph, 2) >= 2
    assert release.added + release.removed < 0.1 * G.number_of_edges()


def test_symmetry_spares_safe_components_and_works_from_a_hash_table(monkeypatch):
    monkeypatch.setattr(_symmetry, "_MOST_ORBITS", 0)
    G = nx.disjoint_union(nx.complete_graph(11), nx.karate_club_graph())
    release = anonymize(G, 3, d=2, seed=0)
    clique = [release.mapping[node] for node in range(11)]
    assert release.method == "symmetry"
    assert oracle.smallest_class(release.graph, 5) >= 3
    assert [release.graph.degree(node) for node in clique] == [10] * 11
    assert release.added + release.removed < 0.5 * 78


@pytest.mark.parametrize("seed", range(5))
def test_the_karate_club_needs_few_edits_whatever_the_seed(seed):
    release = anonymize(nx.karate_club_graph(), 5, seed=seed)
    assert release.added + release.removed <= 1.8 * release.edit_bound


def test_a_star_whose_degrees_cannot_be_matched_without_triangles_is_still_hidden():
    assert oracle.smallest_class(dkanon(nx.star_graph(60), 5, seed=0), 1) >= 5


def test_an_anonymous_graph_is_only_renamed():
    release = anonymize(nx.petersen_graph(), 10, d=2, seed=0)
    assert (release.added, release.removed) == (0, 0)
    assert list(release.mapping.values()) != list(range(10))


@pytest.mark.parametrize("defend", [kdegree, dkanon, lambda G, k: perturb(G, k=k).graph])
def test_a_release_carries_no_name_attribute_or_order_and_the_input_is_unchanged(defend):
    G = nx.relabel_nodes(
        nx.karate_club_graph(), lambda node: (node, "x") if node % 2 else str(node)
    )
    G.add_node(2.5)
    saved = copy.deepcopy(G)
    released = defend(G, 2)
    assert nx.utils.graphs_equal(G, saved)
    assert type(released) is nx.Graph
    assert released.graph == {}
    assert list(released.nodes(data=True)) == [(node, {}) for node in range(35)]
    for node in released:
        assert list(released[node].items()) == [(other, {}) for other in sorted(released[node])]


def test_a_seed_repeats_a_release_and_no_seed_does_not():
    G = nx.karate_club_graph()
    assert list(dkanon(G, 2, seed=3).edges) == list(dkanon(G, 2, seed=3).edges)
    assert anonymize(G, 2).mapping != anonymize(G, 2).mapping


@pytest.mark.parametrize(("d", "limit"), [(0, 3), (1, 6), (2, 20)])
def test_max_edits_is_kept_and_those_left_are_named(d, limit):
    G = privnb.datasets.social_network(80, contacts=4)
    with pytest.warns(privnb.PrivnbWarning, match="k=5 was not reached") as caught:
        release = anonymize(G, 5, d, max_edits=limit, seed=0)
    sizes = oracle.class_sizes(release.graph, d)
    assert len(caught) == 1
    assert sum(edits_between(G, release)) <= limit
    assert release.exposed == [node for node in G if sizes[release.mapping[node]] < 5]
    assert 0 < release.after.below_k < release.before.below_k
    assert not release.reached
    assert "not reached" in repr(release)


def test_max_edits_that_suffice_hide_everyone_and_none_change_nothing():
    G = nx.karate_club_graph()
    assert oracle.smallest_class(anonymize(G, 2, 1, max_edits=30, seed=0).graph, 1) >= 2
    assert edits_between(G, anonymize(G, 2, 1, max_edits=0)) == (0, 0)


def test_losing_the_triangles_and_the_direction_is_one_warning():
    G = nx.karate_club_graph().to_directed()
    with pytest.warns(privnb.PrivnbWarning, match="direction.*clustering.*d=2") as caught:
        dkanon(G, 5, seed=0)
    assert len(caught) == 1


def test_impossible_requests_say_what_would_work():
    with pytest.raises(privnb.Infeasible, match="k=4 or less"):
        kdegree(nx.path_graph(4), 5)
    with pytest.raises(privnb.Infeasible, match=r"share=0\.0 or less"):
        perturb(nx.complete_graph(5), 0.5)
    with pytest.raises(privnb.InputError, match="kmeans"):
        kdegree(nx.path_graph(4), 2, grouping="best")
    with pytest.raises(privnb.InputError, match="at most 1,000"):
        draw(nx.path_graph(1_001))


@pytest.mark.parametrize("d", [0, 1])
@pytest.mark.parametrize("fault", ["no defence", "lying classes", "lying automorphism"])
def test_a_faulty_defence_or_audit_is_caught(monkeypatch, d, fault):
    successor = np.roll(np.arange(34), 1) if fault == "lying automorphism" else None
    monkeypatch.setattr(
        _defences, "hide_nodes", lambda G, *_, **__: EditedNetwork(G, "none", successor)
    )
    if fault == "lying classes":
        monkeypatch.setattr(_defences, "classes", lambda G, *_, **__: np.zeros(G.n, dtype=int))
    with pytest.raises(privnb.CheckFailed):
        anonymize(nx.karate_club_graph(), 2, d)


def test_the_check_is_not_fooled_by_hubs_that_hash_alike():
    G = nx.disjoint_union(oracle.cone(oracle.rook()), oracle.cone(oracle.shrikhande()))
    claimed = [0 if G.degree(node) == 16 else node + 1 for node in G]
    with pytest.raises(privnb.CheckFailed, match="different neighbourhoods"):
        check_classes(G, 2, 1, claimed, None)


def test_the_check_refuses_a_graph_that_tells_its_history():
    G = Network.of(4, [(0, 2), (0, 3)]).to_networkx()
    check_no_history(G, 4)
    G.add_edge(0, 1)
    with pytest.raises(privnb.CheckFailed, match="order"):
        check_no_history(G, 4)


def test_perturbing_moves_exactly_its_share_and_promises_nothing():
    G = nx.gnm_random_graph(12, 44, seed=0)
    release = perturb(G, 0.5, seed=0)
    assert edits_between(G, release) == (22, 22)
    assert "guarantee nothing" in repr(release)


def test_utility_agrees_with_networkx():
    G = nx.Graph(nx.karate_club_graph().edges)
    release = anonymize(G, 5, seed=0)
    for column, graph in (("before", G), ("after", release.graph)):
        utility = release.utility[column]
        assert utility["transitivity"] == pytest.approx(nx.transitivity(graph))
        assert utility["average_clustering"] == pytest.approx(nx.average_clustering(graph))
        assert utility["mean_distance"] == pytest.approx(nx.average_shortest_path_length(graph))
    assert utility["edges_kept"] == pytest.approx(1 - release.removed / 78)
    unedited = anonymize(G, 1).utility
    assert unedited["after"].tolist() == pytest.approx(unedited["before"].tolist())


@pytest.mark.parametrize("G", [nx.karate_club_graph(), nx.empty_graph(2)])
def test_the_report_shows_no_name_or_seed(G, tmp_path):
    release = anonymize(nx.relabel_nodes(G, "SECRET{}".format), 2, seed=918273645)
    check_report(release, tmp_path, secrets=["SECRET", "918273645"])


def test_saved_files_hold_the_release_with_its_isolated_nodes(tmp_path):
    release = anonymize(nx.disjoint_union(nx.cycle_graph(4), nx.empty_graph(3)), 3)
    release.save(tmp_path / "r.graphml")
    release.save(tmp_path / "r.csv")
    rows = pd.read_csv(tmp_path / "r.csv")
    saved = nx.read_graphml(tmp_path / "r.graphml", node_type=int)
    assert (list(saved), list(saved.edges)) == (list(release.graph), list(release.graph.edges))
    assert list(rows.dropna().itertuples(index=False, name=None)) == list(release.graph.edges)
    assert rows["source"][rows["target"].isna()].tolist() == list(nx.isolates(release.graph))
    with pytest.raises(privnb.InputError, match="graphml"):
        release.save(tmp_path / "r.gml")


def test_the_explorer_follows_its_controls_and_shows_no_name():
    club = nx.relabel_nodes(nx.karate_club_graph(), "SECRET{}".format)
    explorer = explore(club)
    assert "6 of 34 were exposed" in explorer.output.value
    explorer.controls["max_edits"].label = "3 (5% of the links)"
    explorer.controls["d"].value = 1
    assert "k=2 was not reached" in explorer.output.value
    assert explorer.code.endswith("(club, k=2, d=1, max_edits=3)")
    assert "SECRET" not in explorer.output.value + explorer.status.value + repr(explorer)


def test_the_generated_network_repeats_and_has_hubs_and_triangles():
    G = privnb.datasets.social_network(300, seed=1)
    assert nx.utils.graphs_equal(G, privnb.datasets.social_network(300, seed=1))
    assert max(dict(G.degree).values()) > 3 * 6
    assert nx.transitivity(G) > 0.15
    assert [len(privnb.datasets.social_network(n)) for n in (1, 2, 5)] == [1, 2, 5]


@pytest.mark.parametrize("grouping", ["optimal", "kmeans"])
@pytest.mark.parametrize(("leaves", "k"), [(30, 5), (60, 10), (12, 13)])
def test_no_release_takes_more_edits_than_removing_every_edge(leaves, k, grouping):
    release = anonymize(nx.star_graph(leaves), k, grouping=grouping, seed=0)
    assert oracle.smallest_class(release.graph, 0) >= k
    assert release.added + release.removed <= leaves

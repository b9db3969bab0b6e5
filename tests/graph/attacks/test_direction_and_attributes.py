import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb.graph import (
    anonymize,
    degree_attack,
    link_attack,
    reidentify,
    seed_attack,
    subgraph_attack,
)
from tests.graph import oracle


@given(oracle.graphs(5, True), oracle.graphs(5, True), st.integers(0, 2), st.booleans())
def test_candidates_and_links_are_those_that_networkx_finds(G, other, d, with_team):
    for each in (G, other):
        oracle.with_attribute(each, "team", ["a", "b", None]).nodes[0]["team"] = "a"
    release, known = nx.disjoint_union(other, G), ["team"] if with_team else []
    fits = {u: [v for v in release if oracle.alike(G, u, release, v, d, known)] for u in G}
    assert {u: subgraph_attack(release, G, u, d, attributes=known).candidates for u in G} == fits
    assert reidentify(release, G, d, attributes=known).candidates.tolist() == [
        len(each) for each in fits.values()
    ]
    pairs = list(itertools.permutations(G, 2))
    shares = [
        np.mean([release.has_edge(a, b) for a in fits[u] for b in fits[v] if a != b])
        for u, v in pairs
    ]
    found = link_attack(release, G, pairs, d, attributes=known)
    assert found.confidence.tolist() == pytest.approx(shares)


def test_a_value_fits_every_label_that_covers_it():
    G, release = nx.empty_graph(4), nx.Graph([(0, 2)])
    G.add_edge(0, 1)
    release.add_nodes_from([1, 3])
    nx.set_node_attributes(G, {0: 35, 1: 31, 2: 35, 3: 80}, "age")
    nx.set_node_attributes(release, {0: "[30, 35]", 2: "[35, 40]", 1: "<= 20", 3: "*"}, "age")
    found = [degree_attack(release, G, node, attributes="age").candidates for node in G]
    assert found == [[0, 2], [0], [3], [3]]
    assert link_attack(release, G, attributes="age").confidence.tolist() == [1.0]


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
@pytest.mark.parametrize("d", [0, 1])
def test_generalised_labels_do_not_pass_for_a_failed_attack(d, tmp_path):
    G = oracle.with_attribute(privnb.datasets.social_network(80), "age", [*range(20, 60), None])
    release = anonymize(G, 3, attributes=["age", "circle"], max_edits=0, seed=0)
    release.save(tmp_path / "r.graphml")
    saved = nx.read_graphml(tmp_path / "r.graphml")
    attack = reidentify(release, G, d)
    assert attack.not_found == 0
    assert attack.correct == attack.singled_out > reidentify(release, G, d, attributes=[]).correct
    assert reidentify(saved, G, d, attributes=["age", "circle"]).candidates.equals(
        attack.candidates
    )
    assert reidentify(anonymize(G, 3, attributes="age"), G, 0).singled_out == 0


def test_knowledge_that_the_release_lacks_does_not_pass_for_a_failed_attack():
    club = nx.karate_club_graph()
    G = nx.DiGraph(list(club.edges))
    nx.set_node_attributes(G, dict(club.nodes("club")), "club")
    with pytest.warns(privnb.PrivnbWarning, match="does not have 'club'.*direction"):
        assert reidentify(anonymize(club, 1), G, attributes="club").correct == 16
    with pytest.raises(privnb.InputError, match="mean 'club'"):
        reidentify(club, club, attributes="clubs")


def test_the_seed_attack_tells_twins_apart_by_direction_or_attributes():
    G = nx.DiGraph([(0, 2), (1, 2), (3, 0), (3, 1)])
    G.nodes[2]["team"] = "a"
    seeds, plain = {0: 0, 1: 1}, G.to_undirected()
    assert seed_attack(plain, plain, seeds).found == 0
    assert seed_attack(G, G, seeds).matches == {node: node for node in G}
    assert seed_attack(plain, plain, seeds, attributes="team").matches == {node: node for node in G}


def test_an_attack_on_plain_graphs_says_which_attributes_it_left_out():
    G = nx.karate_club_graph()
    for attack in (
        lambda **known: reidentify(G, G, **known),
        lambda **known: degree_attack(G, G, 0, **known),
        lambda **known: link_attack(G, G, **known),
        lambda **known: seed_attack(G, G, {0: 0, 33: 33}, **known),
    ):
        assert "attributes=['club']" in attack()._repr_html_().replace("&#x27;", "'")
        assert "did not use" not in attack(attributes="club")._repr_html_()


def test_a_releases_numbers_are_not_scored_as_the_original_names():
    G = nx.karate_club_graph()
    release = anonymize(G, 3, seed=0)
    assert reidentify(release, G).correct is not None
    assert (
        reidentify(release, release).correct is reidentify(release, release.graph).correct is None
    )

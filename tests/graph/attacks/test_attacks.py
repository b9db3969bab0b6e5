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
from privnb.graph._attacks import _matching
from tests.graph import oracle
from tests.support import check_report


def fitting(release, G, node, d):
    return [each for each in release if oracle.form(release, each, d) == oracle.form(G, node, d)]


@given(oracle.graphs(8), oracle.graphs(8), st.integers(0, 3))
def test_candidates_are_the_nodes_that_igraph_finds_alike(G, other, d):
    release = nx.disjoint_union(other, G.subgraph(list(G)[1:])) if len(G) > 1 else other
    truth = {node: fitting(release, G, node, d) for node in G}
    assert {node: subgraph_attack(release, G, node, d).candidates for node in G} == truth
    assert reidentify(release, G, d).candidates.tolist() == [len(each) for each in truth.values()]


@pytest.mark.parametrize("d", [1, 2])
def test_in_a_large_unedited_release_the_candidates_are_the_class(d):
    G = privnb.datasets.social_network(400, contacts=3)
    release, sizes = anonymize(G, 1, seed=0), oracle.class_sizes(G, d)
    for node in list(G)[:15]:
        candidates = subgraph_attack(release.graph, G, node, d).candidates
        assert release.mapping[node] in candidates
        assert len(candidates) == sizes[node]
    everyone = reidentify(release, G, d)
    assert everyone.correct == everyone.singled_out == list(sizes.values()).count(1)


def test_a_defence_leaves_no_match_or_a_crowd():
    G = nx.karate_club_graph()
    release = anonymize(G, 3, seed=0)
    attacks = [degree_attack(release, G, node) for node in G]
    assert {attack.outcome for attack in attacks} == {"hidden", "not found"}
    assert all(len(attack.candidates) not in (1, 2) for attack in attacks)


@given(oracle.graphs(8), oracle.graphs(8), st.integers(0, 1))
def test_link_confidence_is_the_share_of_candidate_pairs_that_are_linked(G, other, d):
    release, pairs = nx.disjoint_union(G, other), list(itertools.combinations(G, 2))
    fits = {node: fitting(release, G, node, d) for node in G}
    shares = [
        np.mean([release.has_edge(a, b) for a in fits[u] for b in fits[v] if a != b])
        for u, v in pairs
    ]
    assert link_attack(release, G, pairs, d).confidence.tolist() == pytest.approx(shares)


@pytest.mark.parametrize("trial", range(2))
def test_thirty_seeds_unmask_most_of_an_email_network(monkeypatch, trial):
    monkeypatch.setattr(_matching, "_SCORES_AT_ONCE", 500_000)
    G, rng = oracle.reference_graph("email-Eu-core"), np.random.default_rng(trial)
    known = nx.Graph(edge for edge in G.edges if rng.random() < 0.8)
    release = anonymize(G, 1, seed=0)
    seeds = {node: release.mapping[node] for node in rng.choice(list(known), 30, False).tolist()}
    attack = seed_attack(release.graph, known, seeds, truth=release.mapping)
    new = {node: image for node, image in attack.matches.items() if node not in seeds}
    right = sum(release.mapping[node] == image for node, image in new.items())
    assert right >= 0.85 * (len(G) - 30)
    assert attack.precision == right / len(new) >= 0.98
    assert len(set(attack.matches.values())) == len(attack.matches) == len(new) + 30


def test_the_truth_scores_the_attack_and_does_not_guide_it():
    G = privnb.datasets.social_network(100, contacts=10)
    release = anonymize(G, 1, seed=0)
    seeds = {node: release.mapping[node] for node in list(G)[:15]}
    blind, scored = seed_attack(release.graph, G, seeds), seed_attack(release, G, seeds)
    assert blind.matches == scored.matches
    assert blind.correct is None
    assert scored.correct > 50
    assert seed_attack(release, G, {}).matches == {}


def test_a_network_with_other_names_is_not_scored_by_the_releases_mapping():
    release = anonymize(nx.karate_club_graph(), 1, seed=0)
    assert seed_attack(release, release.graph, {node: node for node in range(9)}).correct is None


def test_twins_are_not_guessed_between():
    G = nx.complete_bipartite_graph(2, 5)
    assert seed_attack(G, G, {0: 0, 1: 1}).found == 0


@pytest.mark.parametrize(
    "attack",
    [
        lambda G: subgraph_attack(G, G, "SECRET"),
        lambda G: subgraph_attack(G, G, ["SECRET"]),
        lambda G: seed_attack(G, G, {"SECRET": 0}),
        lambda G: seed_attack(G, G, {0: "SECRET"}),
        lambda G: seed_attack(G, G, {0: 1, 2: 1}),
        lambda G: seed_attack(G, G, ["SECRET"]),
        lambda G: link_attack(G, G, (0, 1)),
        lambda G: link_attack(G, G, [(1, 1)]),
    ],
)
def test_bad_nodes_are_refused_without_being_quoted(attack):
    with pytest.raises(privnb.InputError) as refusal:
        attack(nx.path_graph(4))
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize(
    "attack",
    [
        lambda G: subgraph_attack(G, G, "SECRET0"),
        lambda G: reidentify(G, G),
        lambda G: link_attack(G, G),
        lambda G: link_attack(G, G, []),
        lambda G: seed_attack(G, G, {node: node for node in list(G)[:8]}),
    ],
)
def test_reports_show_no_name(attack, tmp_path):
    G = nx.relabel_nodes(nx.karate_club_graph(), "SECRET{}".format)
    check_report(attack(G), tmp_path, secrets=["SECRET"])


def test_names_that_cannot_be_scored_do_not_pass_for_a_failed_attack():
    G = nx.karate_club_graph()
    release = privnb.graph.anonymize(G, k=1, seed=0)
    assert privnb.graph.reidentify(release, G).correct == 16
    assert privnb.graph.reidentify(release, nx.relabel_nodes(G, str)).correct is None

    read_back = nx.relabel_nodes(release.graph, str)
    seeds = {node: str(release.mapping[node]) for node in range(10)}
    with pytest.raises(privnb.InputError, match="truth sends no node"):
        privnb.graph.seed_attack(read_back, G, seeds, truth=release.mapping)

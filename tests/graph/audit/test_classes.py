import json
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb.graph import audit
from privnb.graph._audit import _classes
from tests.graph import oracle
from tests.support import check_report, expected

NAMES = ["karate", "polbooks", "polblogs", "email-Eu-core", "ca-GrQc", "ego-Facebook"]


def shuffled(G, seed):
    new = np.random.default_rng(seed).permutation(len(G)).tolist()
    H = nx.empty_graph(len(G))
    H.add_edges_from(nx.relabel_nodes(G, dict(zip(G, new, strict=True))).edges)
    return H


@pytest.mark.parametrize("name", NAMES)
def test_counts_equal_the_reference(name):
    G = oracle.reference_graph(name)
    for d, counts in expected("graphs")["graphs"][name]["audit"].items():
        found = audit(G, d=int(d))
        assert counts == {
            "k": found.k,
            "classes": found.classes,
            "uniques": found.uniques,
            "below_5": found.below_k,
        }


@given(oracle.graphs(), oracle.graphs(), st.integers(0, 5))
def test_classes_equal_igraphs(first, second, d):
    G = nx.disjoint_union_all([first, second, shuffled(first, 0)])
    truth = oracle.class_sizes(G, d)
    assert list(oracle.by_both_routes(G, d)) == [truth, truth]


@pytest.mark.parametrize("d", [1, 2, 3])
def test_classes_equal_igraphs_where_refinement_learns_nothing(d):
    regular = [nx.random_regular_graph(3, 8, seed=seed) for seed in range(8)]
    lattices = [nx.hypercube_graph(4), oracle.shrikhande(), nx.paley_graph(13).to_undirected()]
    G = shuffled(nx.disjoint_union_all([*map(oracle.cone, regular), *lattices]), d)
    truth = oracle.class_sizes(G, d)
    assert list(oracle.by_both_routes(G, d)) == [truth, truth]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (oracle.rings(6), oracle.rings(3, 3)),
        (oracle.rook(), oracle.shrikhande()),
        (oracle.rings(*[3] * 20, 6, 6), oracle.rings(*[3] * 22, 6)),
        (nx.complement(oracle.rings(4, 4, 4)), nx.complement(oracle.rings(4, 8))),
    ],
)
def test_hubs_that_hash_alike_are_told_apart_and_their_copies_are_not(first, second):
    hubs = [oracle.cone(first), oracle.cone(second), shuffled(oracle.cone(second), 1)]
    G = nx.disjoint_union_all(hubs)
    for sizes in oracle.by_both_routes(G, 1):
        assert [sizes[node] for node in G if G.degree(node) == len(first)] == [1, 2, 2]


def test_the_root_is_part_of_the_shape():
    assert audit(nx.path_graph(3), d=2).class_size.tolist() == [2, 1, 2]


def test_a_huge_d_and_a_huge_hub_finish():
    assert audit(nx.balanced_tree(2, 8), d=10**9).classes == 9
    assert audit(nx.wheel_graph(5_000), d=1).class_size.value_counts().to_dict() == {
        4999: 4999,
        1: 1,
    }


@pytest.mark.parametrize(
    ("G", "d"),
    [(nx.random_regular_graph(20, 70, seed=1), 2), (nx.path_graph(120), 120)],
)
def test_a_small_graph_of_lookalikes_is_not_searched_pair_by_pair(G, d, monkeypatch):
    searches, search = [], _classes.isomorphism
    monkeypatch.setattr(_classes, "isomorphism", lambda *pair: searches.append(1) or search(*pair))
    assert audit(G, d=d).class_size.to_dict() == oracle.class_sizes(G, d)
    assert len(searches) < len(G)


def test_isolated_nodes_are_people():
    G = nx.cycle_graph(6)
    G.add_nodes_from(["alone", "also alone"])
    assert audit(G, k=3).exposed == ["alone", "also alone"]


def test_names_of_any_type_come_back_unchanged():
    names = [1, "1", (1, 2), 2.5, frozenset([3]), ("a", "b", "c")]
    sizes = audit(nx.path_graph(names), d=0).class_size
    assert [(name, type(name)) for name in sizes.index] == [(name, type(name)) for name in names]
    assert sizes[(1, 2)] == 4
    assert audit(nx.grid_2d_graph(3, 3)).class_size[(1, 1)] == 1


@pytest.mark.parametrize(
    ("G", "dropped"),
    [
        (nx.MultiDiGraph([(0, 1), (0, 1), (2, 1)]), "1 repeated edge"),
        (nx.MultiGraph([(0, 1), (0, 1), (1, 2)]), "1 repeated edge"),
        (nx.Graph([(0, 1), (1, 2), (2, 2)]), "1 self-loop"),
    ],
)
def test_what_is_dropped_is_said_once(G, dropped):
    with pytest.warns(privnb.PrivnbWarning, match=dropped) as caught:
        found = audit(G)
    assert len(caught) == 1
    assert found.class_size.tolist() == [2, 1, 2]


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ({"G": nx.Graph()}, "no nodes"),
        ({"G": pd.DataFrame({"a": [1], "b": [2]})}, "add_nodes_from"),
        ({"G": nx.path_graph(3), "d": -1}, "d must"),
        ({"G": nx.path_graph(3), "k": 0}, "k must"),
    ],
)
def test_bad_input_is_refused_with_the_fix(arguments, fix):
    with pytest.raises(privnb.InputError, match=fix):
        audit(**arguments)


@pytest.mark.parametrize(("d", "k"), [(0, 5), (2, 5), (1, 1)])
def test_the_report_shows_no_name(d, k, tmp_path):
    G = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"SECRET{node}")
    G.add_node("SECRET alone")
    found = audit(G, d=d, k=k)
    check_report(found, tmp_path, secrets=["SECRET", "Mr. Hi"])
    assert "Attributes were ignored" in repr(found)


def test_a_small_audit_loads_no_compiler():
    script = (
        "import json, sys, privnb.graph; early = 'networkx' in sys.modules; import networkx;"
        "privnb.graph.audit(networkx.karate_club_graph(), d=2);"
        "print(json.dumps([early, *(m in sys.modules for m in ('numba', 'matplotlib', 'scipy'))]))"
    )
    assert not any(json.loads(subprocess.check_output([sys.executable, "-c", script])))

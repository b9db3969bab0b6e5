import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import privnb
from privnb.graph import anonymize, audit, draw
from tests.graph import oracle
from tests.support import check_report


@given(st.booleans().flatmap(lambda way: oracle.graphs(6, way)), st.integers(0, 3), st.data())
def test_classes_equal_networkxs(part, d, data):
    oracle.with_attribute(part, "team", ["a", "a", "b", None]).nodes[0]["team"] = "a"
    near_copy = part.copy()
    near_copy.nodes[len(part) - 1]["team"] = "b"
    G = nx.disjoint_union_all(
        [part, part, near_copy, part.reverse() if part.is_directed() else part]
    )
    attributes = data.draw(st.sampled_from([[], ["team"]]))
    truth = oracle.labelled_class_sizes(G, d, attributes)
    assert list(oracle.by_both_routes(G, d, attributes=attributes)) == [truth, truth]


def test_hubs_that_differ_only_in_how_their_rings_turn_are_told_apart():
    def hub(*lengths):
        G = nx.disjoint_union_all(nx.cycle_graph(each, nx.DiGraph) for each in lengths)
        return oracle.cone(G)

    G = nx.disjoint_union_all([hub(6, 3), hub(3, 6), hub(9), hub(3, 3, 3), hub(9).reverse()])
    for sizes in oracle.by_both_routes(G, 1):
        assert [sizes[node] for node in G if G.degree(node) == 9] == [2, 2, 1, 1, 1]


def test_the_degree_attacker_counts_links_in_and_out_and_not_which_are_mutual():
    G = nx.DiGraph([(0, 1), (1, 0), (2, 3), (3, 4), (4, 2)])
    assert (audit(G, d=0).k, audit(G, d=1).k, audit(G).edges) == (5, 2, 5)


@pytest.mark.parametrize(
    ("values", "sizes"),
    [
        ([None, np.nan, pd.NA, pd.NaT, ""], [4, 4, 4, 4, 1]),
        ([1, 1.0, np.int64(1), "1", 2], [3, 3, 3, 1, 1]),
        ([[1, 2], np.array([1, 2]), [2, 1], {3, 11}, {11, 3}], [2, 2, 1, 2, 2]),
        ([{"a": [1], "b": 2}, {"b": 2, "a": [1]}, {"a": [2], "b": 2}], [2, 2, 1]),
    ],
)
def test_any_value_can_be_known_and_missing_is_one(values, sizes):
    G = nx.empty_graph(len(values))
    nx.set_node_attributes(G, dict(enumerate(values)), "x")
    assert audit(G, d=0, attributes="x").class_size.tolist() == sizes


@pytest.mark.parametrize(
    ("attributes", "fix"),
    [("Clubs", "mean 'club'"), (["weight"], "from 'club'"), ({0: "a"}, "set_node_attributes")],
)
def test_a_wrong_name_is_refused_with_the_fix(attributes, fix):
    with pytest.raises(privnb.InputError, match=fix):
        audit(nx.karate_club_graph(), attributes=attributes)


def test_attributes_that_were_not_counted_are_named_with_the_line_to_type(tmp_path):
    G = nx.cycle_graph(6, nx.DiGraph)
    G.nodes[0].update(mail="SECRET@example.org", age=3)
    bare = " ".join(repr(audit(G, d=0)).split())
    assert "not counting 'mail' and 'age'" in bare
    assert "audit(G, d=0, attributes=['mail', 'age'])" in bare
    found = audit(G, attributes=["mail", "age"])
    assert (found.uniques, found.notices) == (3, ())
    check_report(found, tmp_path, secrets=["SECRET"])


def test_a_release_is_audited_on_its_own_terms_unless_others_are_given():
    release = anonymize(nx.karate_club_graph(), 3, attributes="club", seed=0)
    own, other = audit(release), audit(release, d=1, k=2, attributes=[])
    assert (own.d, own.threshold, own.attributes, own.below_k) == (0, 3, ("club",), 0)
    assert (other.d, other.threshold, other.attributes) == (1, 2, ())
    assert other.class_size.to_dict() == oracle.class_sizes(release.graph, 1)


def test_a_drawing_counts_direction_and_attributes():
    def legend(G, **options):
        ax = draw(G, d=0, k=2, ax=Figure().subplots(), **options)
        return [text.get_text() for text in ax.get_legend().get_texts()]

    G = nx.path_graph(4, nx.DiGraph)
    G.nodes[1]["boss"] = True
    assert legend(G) == ["2 hidden", "2 exposed"]
    assert legend(G, attributes="boss") == ["0 hidden", "4 exposed"]

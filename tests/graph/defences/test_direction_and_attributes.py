import datetime as dt
import re
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb.graph import anonymize, audit, dkanon, kdegree, perturb
from privnb.graph._defences import _anonymize, _generalisation
from privnb.graph._defences._verify import check_classes
from tests.graph import oracle
from tests.support import check_report

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def staff(n=60):
    G = nx.gnm_random_graph(n, 3 * n, seed=1)
    oracle.with_attribute(G, "team", ["a", "a", "b", "b", None], seed=1)
    oracle.with_attribute(G, "age", range(20, 70), seed=2)
    G.nodes[0].update(team="SECRET", note="SECRET")
    return G


@pytest.mark.parametrize("d", [0, 1, 2])
@given(G=st.booleans().flatmap(lambda way: oracle.graphs(10, way)), data=st.data())
def test_every_release_is_anonymous_with_its_attributes_by_networkx(d, G, data):
    oracle.with_attribute(G, "team", ["a", "b", "b", None], len(G)).nodes[0]["team"] = "a"
    k = data.draw(st.integers(1, min(len(G), 4)))
    grouping = data.draw(st.sampled_from(["optimal", "kmeans"]))
    release = anonymize(G, k, d, attributes="team", grouping=grouping, seed=0)
    sizes = oracle.labelled_class_sizes(release.graph, d, ["team"])
    assert min(sizes.values()) >= k
    assert audit(release).class_size.to_dict() == sizes
    assert release.before.class_size.to_dict() == oracle.labelled_class_sizes(G, d, ["team"])


@pytest.mark.parametrize(("defend", "d"), [(kdegree, 0), (dkanon, 1)])
def test_common_values_are_kept_as_they_are(defend, d):
    G = privnb.datasets.social_network(100, seed=1)
    released = defend(G, 3, attributes=["circle"], seed=0)
    assert audit(released, d=d, attributes="circle").k >= 3
    assert Counter(dict(released.nodes("circle")).values()) == Counter(
        dict(G.nodes("circle")).values()
    )


def test_labels_are_true_and_show_no_rare_value(tmp_path):
    G = staff()
    release = anonymize(G, 4, attributes=["team", "age"], seed=0)
    for node, data in G.nodes.items():
        labels = release.graph.nodes[release.mapping[node]]
        ends = [int(end) for end in re.findall(r"\d+", labels["age"])]
        low = 0 if labels["age"][0] in "<*" else ends[0]
        high = 99 if labels["age"][0] in ">*" else ends[-1]
        assert low <= data["age"] <= high
        team = {"SECRET": "(rare)", None: "missing"}.get(data.get("team"), data.get("team"))
        assert {team, "*"} & set(labels.get("team", "missing").strip("{}").split(", "))
    assert "SECRET" not in repr(release.graph.nodes(data=True))
    assert release.generalised == ("team", "age")
    check_report(release, tmp_path, secrets=["SECRET"])


def test_a_number_and_its_text_get_one_label():
    G = nx.empty_graph(9)
    nx.set_node_attributes(G, dict(enumerate([1, 1, 1, "1", "x", "x", "x", "y", "z"])), "x")
    release = anonymize(G, 3, attributes="x")
    assert release.graph.nodes[release.mapping[3]] == release.graph.nodes[release.mapping[0]]


def test_labels_are_widened_rather_than_rewriting_the_network():
    G = oracle.with_attribute(privnb.datasets.social_network(300, seed=2), "age", range(18, 90))
    release = anonymize(G, 5, attributes="age", seed=0)
    assert release.added + release.removed < 0.2 * G.size()
    assert len(set(dict(release.graph.nodes("age")).values())) >= 4


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize(
    ("name", "value"), [("name", "Ann Smith{}"), ("contact", "ann{}@example.org")]
)
def test_attributes_that_name_people_are_refused(k, name, value):
    G = staff()
    nx.set_node_attributes(G, {node: value.format(node // 3) for node in G}, name)
    with pytest.raises(privnb.InputError, match=r"attributes=\['team'\]") as refusal:
        anonymize(G, k, attributes=[name, "team"])
    assert "ann" not in str(refusal.value).lower()


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, None],
        [1, "x"],
        [True, False, None],
        [[1], {2}],
        [dt.date(2020, 1, 2), None],
        [np.float32(2), 0.5],
    ],
)
def test_saved_files_keep_the_attributes(values, tmp_path):
    G = oracle.with_attribute(
        nx.disjoint_union(nx.cycle_graph(30), nx.empty_graph(30)), "x", values
    )
    release = anonymize(G, 2, attributes="x", seed=0)
    for suffix in ("graphml", "csv", "parquet"):
        release.save(tmp_path / f"r.{suffix}")
    saved = nx.read_graphml(tmp_path / "r.graphml", node_type=int)
    assert dict(saved.nodes(data=True)) == dict(release.graph.nodes(data=True))
    rows = pd.read_csv(tmp_path / "r.csv", dtype=str, keep_default_na=False)
    written = {
        *zip(rows.source, rows.source_x, strict=True),
        *zip(rows.target, rows.target_x, strict=True),
    }
    held = {(str(node), str(value)) for node, value in saved.nodes("x", default="")}
    assert written == held | {("", "")}


@pytest.mark.parametrize("d", [0, 1])
def test_an_edit_limit_is_kept_and_those_left_are_counted_with_their_attributes(d):
    G = nx.karate_club_graph()
    release = anonymize(G, 3, d, attributes="club", max_edits=5, seed=0)
    sizes = oracle.labelled_class_sizes(release.graph, d, ["club"])
    assert release.added + release.removed <= 5
    assert release.exposed == [node for node in G if sizes[release.mapping[node]] < 3]
    assert 0 < release.after.below_k <= release.before.below_k


@pytest.mark.parametrize("defend", [anonymize, lambda G, k: perturb(G, d=0, k=k)])
def test_a_directed_graph_is_audited_with_its_direction_and_released_without(defend):
    G = nx.gnm_random_graph(40, 150, seed=0, directed=True)
    with pytest.warns(privnb.PrivnbWarning, match="release is undirected"):
        release = defend(G, 3)
    assert release.before.class_size.to_dict() == oracle.labelled_class_sizes(G, 0)
    assert type(release.graph) is nx.Graph
    assert "direction left out" in release.headline


def test_a_release_does_not_depend_on_direction():
    G = nx.gnm_random_graph(40, 150, seed=0, directed=True)
    assert list(kdegree(G, 4, seed=1).edges) == list(kdegree(nx.Graph(G), 4, seed=1).edges)


@pytest.mark.parametrize("d", [0, 1])
def test_the_check_sees_attributes(d):
    G = nx.cycle_graph(6)
    nx.set_node_attributes(G, dict(enumerate("aaabbb")), "x")
    claimed = [0] * 6 if d == 0 else [0, 0, 0, 1, 1, 1]
    with pytest.raises(privnb.CheckFailed, match="a class mixes"):
        check_classes(G, 3, d, claimed, None)
    with pytest.raises(privnb.CheckFailed, match="not symmetric"):
        check_classes(G, 3, d, claimed, [1, 2, 3, 4, 5, 0])


def test_false_labels_and_a_defence_that_forgets_the_attributes_are_caught(monkeypatch):
    generalise = _generalisation._anonymous_table
    with monkeypatch.context() as patch:
        patch.setattr(_generalisation, "_anonymous_table", lambda *a: generalise(*a)[::-1])
        with pytest.raises(privnb.CheckFailed, match="not true"):
            anonymize(staff(), 3, attributes="age")
    hide = _anonymize.hide_nodes
    monkeypatch.setattr(_anonymize, "hide_nodes", lambda G, *a: hide(G.plain, *a))
    with pytest.raises(privnb.CheckFailed):
        anonymize(staff(), 3, attributes="age", seed=0)


@pytest.mark.parametrize(("share", "said"), [(1 / 6, False), (0.2, True)])
def test_the_headline_says_when_over_a_third_of_the_links_are_rewritten(share, said):
    assert ("over a third" in perturb(nx.cycle_graph(30), share).headline) == said


@pytest.mark.parametrize(
    "call",
    [
        lambda G: anonymize(G, 2).before.edges,
        lambda G: perturb(G).before.edges,
        lambda G: kdegree(G, 1).size(),
        lambda G: dkanon(G, 1).size(),
        lambda G: privnb.graph.private_edge_count(G, eps=200).estimate,
        lambda G: privnb.graph.private_graph(G, eps=200).size(),
        lambda G: len(privnb.graph.link_attack(G, G).pairs),
    ],
)
def test_a_release_is_taken_for_its_graph(call):
    assert call(anonymize(nx.karate_club_graph(), 1)) == 78


@pytest.mark.parametrize(
    ("rename", "attribute"),
    [(lambda i: f"u{i}", "team"), (lambda i: i, "manager"), (lambda i: 48_000 + 7 * i, "team")],
)
def test_an_attribute_that_holds_other_nodes_names_is_refused(rename, attribute):
    G = nx.relabel_nodes(nx.karate_club_graph(), rename)
    nx.set_node_attributes(G, {rename(i): rename(33 * (i % 2)) for i in range(34)}, attribute)
    with pytest.raises(privnb.InputError, match="names people"):
        anonymize(G, 5, attributes=attribute)


def test_one_manager_who_is_a_node_is_refused_and_a_flag_named_like_a_person_is_kept():
    G = nx.relabel_nodes(nx.karate_club_graph(), lambda i: f"u{i}")
    nx.set_node_attributes(G, {f"u{i}": ["u0", "u70", "u80"][i % 3] for i in range(34)}, "manager")
    with pytest.raises(privnb.InputError, match="names people"):
        anonymize(G, 5, attributes="manager")
    G = nx.karate_club_graph()
    nx.set_node_attributes(G, {node: node % 2 for node in G}, "student")
    assert set(dict(kdegree(G, 5, attributes="student").nodes("student")).values()) == {0, 1}


@pytest.mark.parametrize(
    ("rename", "values"), [(int, [1, 2]), (str, ["1", "2"]), (lambda i: chr(65 + i), ["F", "M"])]
)
def test_codes_that_equal_node_names_by_chance_are_kept(rename, values):
    G = nx.relabel_nodes(nx.karate_club_graph(), rename)
    nx.set_node_attributes(G, {rename(i): values[i % 2] for i in range(34)}, "group")
    assert set(dict(kdegree(G, 5, attributes="group").nodes("group")).values()) == set(values)


@pytest.mark.parametrize("spell", [str, lambda age: "unknown" if age == 20 else age])
def test_numbers_held_as_text_are_refused_with_a_line_that_works(spell):
    G = nx.karate_club_graph()
    nx.set_node_attributes(G, {node: spell(20 + node) for node in G}, "age")
    with pytest.raises(privnb.InputError, match="Make them numbers") as refusal:
        anonymize(G, 5, attributes="age")
    exec(str(refusal.value).partition("numbers: ")[2], {"G": G, "pandas": pd, "networkx": nx})
    labels = set(dict(kdegree(G, 5, attributes="age").nodes("age")).values())
    assert len(labels) > 2 and "(rare)" not in labels


def test_an_attribute_that_is_mostly_lost_is_named():
    G = nx.karate_club_graph()
    nx.set_node_attributes(G, {node: f"grade {node // 2}" for node in G}, "grade")
    with pytest.warns(privnb.PrivnbWarning, match="Most of 'grade' is too rare"):
        anonymize(G, 5, attributes="grade")


def test_a_release_of_a_release_keeps_its_terms_and_its_ranges():
    first = anonymize(nx.karate_club_graph(), 2, 2, attributes="club", seed=0)
    second = anonymize(first, 3, seed=0)
    assert min(oracle.labelled_class_sizes(second.graph, 2, ["club"]).values()) >= 3
    assert (second.d, second.attributes) == (2, ("club",))
    with pytest.raises(privnb.InputError, match="original graph"):
        anonymize(anonymize(staff(), 3, attributes="age", seed=0), 20)


def test_saving_neither_rounds_an_attribute_nor_writes_a_file_that_cannot_be_read(tmp_path):
    G = nx.cycle_graph(6)
    nx.set_node_attributes(G, dict.fromkeys(range(3), 2**60 + 1), "size")
    nx.set_node_attributes(G, dict.fromkeys(range(3), "a\x01b"), "team")
    release = anonymize(G, 3, attributes=["size", "team"])
    release.save(tmp_path / "edges.csv")
    assert str(2**60 + 1) in (tmp_path / "edges.csv").read_text()
    with pytest.raises(privnb.InputError, match="control character"):
        release.save(tmp_path / "graph.graphml")

import itertools
import re

import networkx as nx
import pytest

from privnb.graph import anonymize, explore


@pytest.fixture(scope="module")
def large():
    """So many links that the few edits are a tiny share of them."""
    G = nx.circulant_graph(21_000, [1, 2])
    G.add_edge(0, 100)
    return G


def test_no_two_counts_overprint_in_the_charts_of_a_large_release(large):
    for chart in anonymize(large, 5, seed=0)._charts():
        ax = chart._figure().axes[0]
        boxes = [each.get_window_extent() for each in [*ax.texts, ax.get_legend()]]

        assert len(boxes) > 5
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
        assert max(box.x1 for box in boxes) <= ax.figure.bbox.x1


def test_a_few_edits_are_not_shown_as_none(large):
    page = explore(large, k=5).output.value

    def after(measure):
        return re.search(rf"{measure}</td><td.*?</td><td[^>]*>(.*?)</td>", page)[1]

    assert after("as a share of the links") == "under 0.1%"
    assert after("true links kept") == "over 99%"


def test_the_code_line_names_the_users_graph_and_does_not_replace_it():
    release = nx.karate_club_graph()

    assert explore(release).code == "defended = privnb.graph.anonymize(release, k=2, d=0)"
    assert "(your_graph, " in explore(release.subgraph(range(9))).code


def test_an_impossible_k_is_refused_by_its_label_and_not_lowered():
    explorer = explore(nx.path_graph(4), k=6)

    assert explorer.controls["k"].value == 6
    assert "k (crowd size)" in explorer.status.value and not explorer.output.value


def test_the_limit_on_edits_opens_on_a_choice():
    assert explore(nx.path_graph(4)).controls["max_edits"].label == "as many as it takes"


def test_one_exposed_person_is_singular():
    assert "1 of 4 was exposed" in repr(anonymize(nx.star_graph(3), 2, seed=0))


def test_the_explorer_takes_attributes_and_starts_from_a_releases_terms():
    club = nx.karate_club_graph()
    assert explore(club, attributes="club").code.endswith("d=0, attributes=['club'])")
    first = anonymize(club, 2, 2, attributes="club", seed=0)
    assert explore(first).code.endswith("(first, k=2, d=2, attributes=['club'])")

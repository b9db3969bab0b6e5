import itertools
import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import privnb
from privnb.graph import (
    private_degree_histogram,
    private_edge_count,
    private_graph,
    private_triangle_count,
)
from privnb.graph._defences import _edge_privacy
from privnb.graph._network import read_graph
from tests.graph import oracle
from tests.support import check_report

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
QUERIES = [private_edge_count, private_triangle_count, private_degree_histogram, private_graph]


@pytest.fixture
def scales(monkeypatch):
    """Switches the noise off, and records the scales that were asked for."""
    asked = []

    def silent(scale, size):
        asked.append(scale)
        return np.zeros(size, dtype=np.int64)

    monkeypatch.setattr(_edge_privacy, "discrete_laplace", silent)
    return asked


def test_noise_is_scaled_to_what_one_edge_can_change(scales):
    G = nx.disjoint_union(nx.karate_club_graph(), nx.empty_graph(200))
    assert private_edge_count(G, 0.5).estimate == 78
    assert private_degree_histogram(G, 0.5).tolist() == nx.degree_histogram(G)
    assert private_triangle_count(G, 0.5, 1e-6).estimate == 45
    ceiling = 10 + math.ceil(math.log(1e6) / 0.25)  # members 32 and 33 share ten friends
    assert scales == [2, 4, 4, Fraction(4 * ceiling)]


@given(oracle.graphs())
def test_the_ceiling_starts_from_the_most_triangles_that_any_edge_closes(G):
    shared = [len(G[u].keys() & G[v].keys()) for u, v in itertools.combinations(G, 2)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_edge_privacy, "_AT_ONCE", 2 * len(G))
        assert _edge_privacy.most_common_neighbours(read_graph(G).network) == max(shared, default=0)


def test_the_interval_holds_the_truth_as_often_as_it_says():
    G = nx.path_graph(4)
    answers = [private_edge_count(G, 0.2, confidence=0.7) for _ in range(600)]
    covered = np.mean([answer.low <= 3 <= answer.high for answer in answers])
    assert 0.62 < covered < 0.83  # the exact chance is 0.729, and this is over five sigma


def test_randomised_response_flips_edges_and_gaps_at_the_stated_rate():
    pairs, flip = 200 * 199 / 2, 1 / (1 + math.e)
    with pytest.warns(privnb.PrivnbWarning, match="5,352 invented edges"):
        invented = private_graph(nx.empty_graph(200), 1.0).number_of_edges()
    lost = pairs - private_graph(nx.complete_graph(200), 1.0).number_of_edges()
    assert [invented, lost] == pytest.approx([flip * pairs] * 2, abs=6 * math.sqrt(pairs / 4))


def test_randomised_response_renames_and_keeps_the_shape_at_a_huge_eps():
    G = nx.path_graph(30)
    released = private_graph(G, 1000)
    assert nx.is_isomorphic(released, G)
    assert set(released.edges) != set(G.edges)


@pytest.mark.parametrize("query", QUERIES)
def test_each_query_spends_and_an_empty_budget_refuses(query):
    budget = privnb.Budget(1.0, delta=1e-6)
    query(nx.path_graph(5), 0.75, budget=budget)
    with pytest.raises(privnb.BudgetExceeded):
        query(nx.path_graph(5), 0.75, budget=budget)
    assert budget.spent == 0.75


def test_refusals_spend_nothing():
    budget = privnb.Budget(5.0)
    with pytest.raises(privnb.BudgetExceeded, match="delta"):
        private_triangle_count(nx.path_graph(5), 1.0, budget=budget)
    with pytest.raises(privnb.InputError, match=r"Use eps=2\.2 or more"):
        private_graph(nx.empty_graph(10_000), 1.0, budget=budget)
    with pytest.raises(privnb.InputError, match="eps"):
        private_edge_count(nx.path_graph(5), 0, budget=budget)
    assert budget.spent == 0


@pytest.mark.parametrize("query", QUERIES)
def test_warnings_do_not_depend_on_the_edges(query):
    said = []
    for edges in ([(0, 1), (1, 2)], [(0, 1), (1, 0), (1, 2), (2, 2), (0, 2)]):
        with pytest.warns(privnb.PrivnbWarning) as caught:
            query(nx.DiGraph(edges), 1.0)
        said.append([str(each.message) for each in caught])
    assert said[0] == said[1]
    assert len(said[0]) == 1


def test_the_report_shows_no_name(tmp_path):
    check_report(private_edge_count(nx.Graph([("SECRET", 1)]), 1.0), tmp_path, secrets=["SECRET"])

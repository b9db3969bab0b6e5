import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import privnb
from privnb.preference import cmdpc, decision_graph
from tests.support import check_report, expected, shared_file

grids = arrays(
    int,
    st.tuples(st.integers(1, 40), st.integers(1, 3)),
    elements=st.integers(0, 9),
    fill=st.nothing(),
)


def test_the_example_worked_by_hand():
    case = expected("preference")["cmdpc_by_hand"]

    graph = decision_graph(case["distinct"], weights=case["share"])

    assert graph.cutoff == pytest.approx(case["cutoff"])
    assert graph.density == pytest.approx(case["density"], abs=1e-6)
    assert graph.delta == pytest.approx([delta or np.inf for delta in case["delta"]])
    assert cmdpc(case["points"], case["clusters"]).tolist() == case["labels"]


def test_one_set_of_defaults_recovers_the_published_shapes():
    indices = []
    for name, case in expected("preference")["ari"]["sets"].items():
        table = pd.read_csv(shared_file(f"data/preference/clusters/{name}.csv"))
        table = table.sample(frac=1, random_state=0)
        indices.append(adjusted_rand_score(table.pop("label"), cmdpc(table, case["clusters"])))

    assert np.mean(indices) >= 0.88


def test_density_and_delta_equal_those_from_the_full_matrix():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(700, 3)), rng.uniform(1, 5, 700)
    mass, distances = weights / weights.sum(), squareform(pdist(points))
    pairs = np.triu_indices(700, 1)
    cutoff = np.quantile(
        distances[pairs], 0.02, weights=np.outer(mass, mass)[pairs], method="inverted_cdf"
    )
    density = np.exp(-((distances / cutoff) ** 2)) @ mass

    graph = decision_graph(points, weights=weights, scale=False)

    assert graph.cutoff == pytest.approx(cutoff)
    np.testing.assert_allclose(graph.density, density)
    denser = density[None] > density[:, None]
    np.testing.assert_allclose(graph.delta, np.where(denser, distances, np.inf).min(axis=1))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(grids, st.integers(0, 6))
def test_shuffling_repeating_or_a_constant_column_changes_nothing(points, wanted):
    distinct, places, counts = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    clusters = min(wanted, len(distinct)) or None
    order = np.random.default_rng(wanted).permutation(len(points))

    labels = cmdpc(points, clusters)

    assert set(labels) == set(range(clusters or labels.max() + 1))
    assert (cmdpc(points[order], clusters) == labels[order]).all()
    assert (cmdpc(np.tile(points, (3, 1)), clusters) == np.tile(labels, 3)).all()
    assert (cmdpc(np.insert(points, 0, 7, axis=1), clusters) == labels).all()
    assert (cmdpc(distinct, clusters, weights=counts)[places.ravel()] == labels).all()


def test_groups_that_do_not_touch_merge_by_distance():
    sizes = {0: 30, 10: 20, 100: 30}
    points = np.concatenate([centre + np.arange(size) / 100 for centre, size in sizes.items()])

    assert adjusted_rand_score([0] * 50 + [1] * 30, cmdpc(points, 2)) == 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("points", [[-1e308, -9e307, 9e307, 1e308], [0, 1e-320, 1e9, 1e9 + 1]])
def test_extreme_values_neither_overflow_nor_vanish(points):
    assert adjusted_rand_score([0, 0, 1, 1], cmdpc(points, 2)) == 1


def test_no_matrix_of_all_pairs_is_held():
    points = np.random.default_rng(0).normal(size=(5000, 2))
    cmdpc(points[:9], 2)
    tracemalloc.start()
    cmdpc(points, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < len(points) ** 2


@pytest.mark.parametrize("points", [[[987654.0]], [[987654.0], [1], [2]]])
def test_the_decision_graph_is_a_report(points, tmp_path):
    check_report(decision_graph(points), tmp_path, ["987654"])


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[0], [np.nan]], {}, "finite"),
        (pd.DataFrame({"x": pd.array([1, None]), "y": [1, 2]}), {}, "finite"),
        (pd.DataFrame({"x": ["SECRET"]}), {}, "finite"),
        ([[0, 1], [2]], {}, "equal length"),
        ([], {}, "at least one"),
        ([[0], [0], [1]], {"clusters": 3}, "clusters=2"),
        ([[0], [1]], {"clusters": 0}, "clusters"),
        ([[0], [1]], {"weights": [1]}, "weights"),
        ([[0], [1]], {"weights": [1, -1]}, "weights"),
        (np.arange(200_001), {}, "limit"),
    ],
)
def test_unusable_points_are_refused(points, options, message):
    with pytest.raises(privnb.InputError, match=message) as refusal:
        cmdpc(points, **options)
    assert "SECRET" not in str(refusal.value)

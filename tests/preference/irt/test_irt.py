import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize, special

import privnb
from privnb.preference import irt
from privnb.preference._irt import _graded
from tests.support import check_report, expected, shared_file


def log_likelihood(answers, slopes, difficulties):
    """The graded model by Gauss-Hermite quadrature, on categories from 0."""
    nodes, weights = special.roots_hermitenorm(80)
    chance = np.ones((len(answers), len(nodes)))
    for column, slope, steps in zip(answers.T, slopes, difficulties, strict=True):
        inner = special.expit(slope * (nodes - steps[~np.isnan(steps), None]))
        at_least = np.vstack([np.ones(len(nodes)), inner, np.zeros(len(nodes))])
        chance *= at_least[column] - at_least[column + 1]
    return np.log(chance @ weights / weights.sum()).sum()


def simulated(slopes, people=400):
    rng = np.random.default_rng(1)
    leaning = rng.normal(size=(people, 1)) * slopes + rng.logistic(size=(people, len(slopes)))
    return np.digitize(leaning, [-0.5, 1])


@pytest.mark.parametrize("name", ["lsat", "science", "lsat_with_blanks"])
def test_the_textbook_fits_are_reached(name):
    case = expected("preference")["irt"][name]
    answers = pd.read_csv(shared_file(f"data/preference/{case['file']}"))
    if "blanks" in case:
        answers = answers.mask(np.arange(answers.size).reshape(answers.shape) % 7 == 0)

    fitted = irt(answers, case["model"])

    assert fitted.log_likelihood == pytest.approx(case["log_likelihood"], abs=2e-3)
    wanted = pd.DataFrame(case["items"], index=answers.columns)
    pd.testing.assert_frame_equal(fitted.items, wanted, atol=0.01)
    assert fitted.abilities.agg(["min", "max"]).tolist() == pytest.approx(
        case["ability_range"], abs=0.01
    )


def test_a_general_optimiser_cannot_improve_a_fit_with_mixed_and_reversed_items():
    answers = simulated([1.5, 1, -1.2, 0.8])
    answers[:, 3] = answers[:, 3].clip(max=1)
    fitted = irt(answers, "graded")
    found = fitted.items.to_numpy()

    def loss(shift):
        items = found + shift.reshape(found.shape)
        return -log_likelihood(answers, items[:, 0], items[:, 1:])

    assert np.sign(found[:, 0]).tolist() == [1, 1, -1, 1]
    assert -loss(np.zeros(found.size)) == pytest.approx(fitted.log_likelihood, abs=1e-4)
    bounds = [(-0.1, 0.1)] * found.size
    assert -optimize.minimize(loss, np.zeros(found.size), bounds=bounds).fun < (
        fitted.log_likelihood + 1e-3
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(arrays(int, st.tuples(st.integers(1, 12), st.integers(1, 4)), elements=st.integers(0, 3)))
def test_any_small_table_fits_at_least_as_well_as_independent_items(answers):
    fitted = irt(answers, "graded")

    counts = np.concatenate([np.unique(column, return_counts=True)[1] for column in answers.T])
    assert counts @ np.log(counts / len(answers)) - 1e-3 <= fitted.log_likelihood <= 0
    assert fitted.items["discrimination"].between(-8, 8).all()
    assert np.isfinite(fitted.abilities).all()


def test_many_items_with_blanks_recover_their_slopes():
    slopes = np.linspace(0.7, 2, 45)
    answers = np.where(
        np.random.default_rng(2).random((1500, 45)) < 0.1, np.nan, simulated(slopes, 1500)
    )

    assert np.abs(irt(answers, "graded").items["discrimination"] - slopes).mean() < 0.1


def test_constant_items_blank_people_and_column_types_are_handled(tmp_path):
    plain = pd.DataFrame(simulated([1, 1, 1]))
    words = pd.Categorical.from_codes(plain[0], ["low", "SECRET", "high"], ordered=True)
    table = pd.DataFrame({0: words, 1: (plain[1] * 10).astype("Int64"), 2: plain[2]})
    table = table.assign(same=1, unasked=np.nan).reindex(range(401)).set_axis(["SECRET"] * 401)

    fitted = irt(table, "graded")

    assert fitted.log_likelihood == pytest.approx(irt(plain, "graded").log_likelihood)
    assert fitted.items.loc[["same", "unasked"], "discrimination"].tolist() == [0, 0]
    assert fitted.items.loc["same"].isna().tolist() == [False, True, True]
    assert fitted.abilities.index.equals(table.index)
    assert fitted.abilities.iloc[-1] == pytest.approx(0)
    check_report(fitted, tmp_path, ["SECRET"])


def test_a_fit_that_runs_out_of_rounds_says_so(monkeypatch):
    monkeypatch.setattr(_graded, "MOST_ROUNDS", 1)
    with pytest.warns(privnb.PrivnbWarning, match="still improving"):
        irt(simulated([1, 1, 1]), "graded")


@pytest.mark.parametrize(
    ("answers", "model", "message"),
    [
        ([[0], [1], [2]], "2pl", "graded"),
        ([[n] for n in range(31)], "graded", "at most 30"),
        ([["SECRET"], ["x"]], "2pl", "no order"),
        ([[np.inf], [0]], "2pl", "finite"),
        ([[np.nan]], "2pl", "blanks"),
        ([0, 1], "2pl", "one row per person"),
        (([0, 1], [0]), "2pl", "one row per person"),
        ([[0]], "3pl", "model"),
    ],
)
def test_unusable_answers_are_refused(answers, model, message):
    with pytest.raises(privnb.InputError, match=message) as refusal:
        irt(answers, model)
    assert "SECRET" not in str(refusal.value)

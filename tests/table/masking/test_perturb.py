"""Every tolerance here is six standard deviations or more."""

import math
import warnings

import numpy as np
import pandas as pd
import pytest

import privnb

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

N = 40_000
BOUNDS = {"x": (50, 100)}


def scale_of(noisy, centre):
    return (noisy - centre).abs().mean()


def test_eps_is_divided_among_the_columns_and_each_gets_the_stated_noise():
    table = pd.DataFrame({"x": [60] * N, "c": "a"})

    release = table.priv.perturb(2, BOUNDS, categories={"c": ["a", "b", "c"]})

    assert scale_of(release["x"], 60) == pytest.approx(50, rel=0.04)
    assert release["x"].mean() == pytest.approx(60, abs=2.5)
    shares = release["c"].value_counts(normalize=True).sort_index() * (math.e + 2)
    assert shares.tolist() == pytest.approx([math.e, 1, 1], abs=0.08)


@pytest.mark.parametrize(("max_rows", "rows", "most"), [(None, N, 4), (2, N // 2, 2), (8, N, 8)])
def test_eps_is_divided_among_a_person_s_rows(max_rows, rows, most):
    visits = pd.DataFrame({"who": np.arange(N) // 4, "x": 60})

    release = visits.priv.perturb(1, BOUNDS, person="who", max_rows=max_rows)

    assert release.shape == (rows, 1)
    assert scale_of(release["x"], 60) == pytest.approx(50 * most, rel=0.05)


@pytest.mark.parametrize(("value", "used"), [(1e300, 100), (-np.inf, 50), (np.nan, 75)])
def test_odd_numbers_are_clipped_or_filled_and_never_show(value, used):
    release = pd.DataFrame({"x": [value] * 100}).priv.perturb(1e6, BOUNDS)

    assert release["x"].tolist() == pytest.approx([used] * 100, abs=0.01)


def test_an_unlisted_category_becomes_a_random_listed_one_in_the_listed_spelling():
    table = pd.DataFrame(
        {"c": pd.Series(["s3cret", [1], 1.0, None] * 500), "kind": [*"uuln"] * 500}
    )

    release = table.priv.perturb(60, categories={"c": [1, "two", None]}, keep="kind")

    spelt = release["c"].map(repr).groupby(release["kind"]).agg(set).to_dict()
    assert spelt == {"u": {"1", "'two'", "None"}, "l": {"1"}, "n": {"None"}}


def test_an_audit_finds_about_the_stated_eps_and_no_more():
    def mechanism(value, size):
        return pd.DataFrame({"x": [value] * size}).priv.perturb(1, BOUNDS)["x"].to_numpy()

    found = privnb.dp.audit(mechanism, 0.0, 1e9, trials=N, confidence=1 - 1e-7).epsilon_lower

    assert 0.5 < found <= 1


def test_no_column_slips_through_unannounced_and_no_message_depends_on_a_cell():
    table = pd.DataFrame({"x": [60, np.nan], "name": ["Ann", "Bo"], "ward": [1, 2]})
    messages, budget = [], privnb.Budget(3)

    for each in (table, table[:1], table[:0]):
        with warnings.catch_warnings(record=True, action="always") as caught:
            assert list(each.priv.perturb(1, BOUNDS, keep="ward", budget=budget)) == ["x", "ward"]
        messages += [str(warning.message) for warning in caught]

    assert messages == messages[:1] * 3
    assert "Dropped 'name'" in messages[0]
    assert "not protected: 'ward'" in messages[0]


def test_the_budget_is_charged_once_a_call_and_can_refuse():
    table, budget = pd.DataFrame({"x": [60.0]}), privnb.Budget(0.3)

    answers = {table.priv.perturb(0.1, BOUNDS, budget=budget)["x"].item() for _ in range(3)}

    assert (len(answers), budget.remaining) == (3, 0)
    with pytest.raises(privnb.BudgetExceeded):
        table.priv.perturb(0.1, BOUNDS, budget=budget)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"eps": math.nan}, "above 0"),
        ({"eps": 1e-12}, "Raise eps"),
        ({"bounds": None}, "public range"),
        ({"bounds": (0, 1)}, "dict by column"),
        ({"bounds": {"x": (1, 1)}}, "low below high"),
        ({"bounds": {"c": (0, 1)}}, "column of numbers"),
        ({"categories": {"x": [1, 2]}}, "both bounds and categories"),
        ({"categories": {"c": ["a"]}}, "two or more"),
        ({"keep": "x"}, "Choose one"),
        ({"max_rows": 2}, "person="),
    ],
)
def test_bad_input_is_refused_and_costs_nothing(change, message):
    budget = privnb.Budget(1)

    with pytest.raises(privnb.InputError, match=message):
        pd.DataFrame({"x": [1], "c": "a"}).priv.perturb(
            **{"eps": 1, "bounds": BOUNDS, "budget": budget, **change}
        )
    assert budget.spent == 0


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(("person", "most"), [(None, 4), ("patient_id", 4), (False, 1)])
def test_a_column_or_index_named_like_a_person_s_key_is_the_person(index, person, most):
    visits = pd.DataFrame({"patient_id": np.arange(N) // 4, "x": 60})
    table = visits.set_index("patient_id") if index else visits

    release = table.priv.perturb(1, BOUNDS, person=person)

    assert scale_of(release["x"], 60) == pytest.approx(50 * most, rel=0.05)
    assert release.person == ("patient_id" if most > 1 else None)


def test_a_key_that_was_guessed_is_not_perturbed():
    with pytest.raises(privnb.InputError, match="person=False"):
        pd.DataFrame({"subject": ["a"]}).priv.perturb(1, categories={"subject": ["a", "b"]})


def test_eps_is_said_to_cover_one_row_unless_the_person_is_named():
    visits = pd.DataFrame({"order_id": [1, 2, 3], "x": 60})

    with pytest.warns(privnb.PrivnbWarning, match="one row.*person='order_id'"):
        visits.priv.perturb(1, BOUNDS)
    for person in ("order_id", False):
        with pytest.warns(privnb.PrivnbWarning) as caught:
            visits.priv.perturb(1, BOUNDS, person=person)
        assert "one row" not in str(caught[0].message)


def test_a_release_is_perturbed_as_its_table_is():
    release = pd.DataFrame({"ward": [*"ab"] * 10, "x": 60}).priv.anonymize(2, ["ward"], keep=["x"])

    assert privnb.table.perturb(release, 1e6, BOUNDS)["x"].round().tolist() == [60] * 20

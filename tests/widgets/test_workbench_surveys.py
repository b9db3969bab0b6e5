"""The workbench's typed output, survey roles and comparison."""

import numpy as np
import pandas as pd
import pytest

import privnb
from tests.support import choose
from tests.widgets.screen import press, run, text

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


@pytest.fixture
def survey():
    homes, rng = np.arange(240) // 3, np.random.default_rng(0)
    members = {"age": rng.integers(18, 80, 240), "sex": rng.choice(["F", "M"], 240)}
    weights = {"sampling_weight": 50.5 + homes, "hh_weight": 20.25 + homes}
    return pd.DataFrame({"hhid": homes, **members, "rent": 400 + 37 * homes % 101, **weights})


@pytest.mark.parametrize("qi", [None, ["age", "sex"]])
def test_a_survey_opens_as_the_bare_call_releases_it(survey, qi):
    bench, bare = survey.priv.explore(qi), survey.priv.anonymize(5, qi)
    for release in (bench.release, run(bench.code, survey=survey)["release"]):
        assert list(release.data) == list(bare.data) and release.weights == "sampling_weight"
        crowds = release.data.groupby(list(release.after.qi))["sampling_weight"]
        assert crowds.nunique().max() == 1
        assert crowds.sum().sum() == pytest.approx(survey["sampling_weight"].sum())
    assert {"hhid", "hh_weight", *["rent"] * bool(qi)} == {*survey} - {*bench.release.data}


def test_a_refusal_is_answered_with_the_roles(survey):
    bench = survey.priv.explore(sensitive="rent")
    assert "set 'hhid' to 'household id'" in text(bench.status)
    bench.roles["hhid"].value = "household"
    assert "of 80 households can be singled out" in text(bench.headline)
    assert run(bench.code, survey=survey)["release"].data["hhid"].value_counts().eq(3).all()

    bench.roles["hh_weight"].value = "weight"
    assert bench.release is None and "has one survey weight" in text(bench.status)


def test_a_weight_is_dropped_or_flagged_as_the_screen_says(survey):
    bench = survey.priv.explore()
    bench.roles["sampling_weight"].value = "identifier"
    assert list(bench.release.data) == ["age", "sex", "rent"]
    bench.roles["sampling_weight"].value = bench.roles["rent"].value = "other"
    assert "the exact 'sampling_weight'" in text(bench.headline)
    assert "'rent'" in text(bench.headline) and "join the rows" in text(bench.headline)


@pytest.mark.parametrize(
    ("method", "cost"), [("typed", "Mean change in values"), ("cells", "Cells blanked")]
)
def test_columns_can_keep_their_types_and_the_cost_is_named_for_its_measure(survey, method, cost):
    bands = survey[["sex"]].assign(age=survey["age"] // 10)
    bench = bands.priv.explore(k=8)
    choose(bench, method=method)
    shown = bench.controls["tab"].children[0].output.value
    assert cost in shown and "ean detail lost" not in shown
    again = run(bench.code, bands=bands)["release"]
    assert again.measure == bench.release.measure and again.data["age"].dtype.kind in "if"


def test_the_comparison_is_of_the_release_on_screen():
    people = privnb.datasets.people(300, seed=1)[["age", "sex", "cost"]]
    people = people.rename(columns={"age": "age (years)"})
    bench = people.priv.explore(sensitive="cost")
    press(bench, "analysis")
    choose(bench, outcome="cost")
    assert "Tick at least one" in press(bench, "compare")
    bench.predictors["age (years)"].value = True
    choose(bench, method="typed")
    press(bench, "compare")

    form = bench.controls["tab"].children[0].analysis
    slope = np.polyfit(bench.release.data["age (years)"], bench.release.data["cost"], 1)[0]
    assert f" {slope:.4g} " in text(form.output)
    again = run(bench.code, people=people)["comparison"]
    assert again.coefficients["released"].iloc[1] == pytest.approx(slope)

    choose(bench, k=20)
    assert not form.output.value and "compare" not in bench.code

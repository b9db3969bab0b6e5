import itertools
import json

import hypothesis
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb import preference
from privnb.datasets import profiles
from tests.preference.tables import CODES, long, populations
from tests.support import check_report, expected

EVERY_STATE = list(itertools.product(range(1, 4), range(1, 5), range(1, 4)))


@pytest.fixture(scope="module")
def crowd():
    return profiles(300, seed=1)


@pytest.fixture(scope="module")
def model(crowd):
    return preference.fit(crowd)


def test_the_worked_example_gives_its_scores_clusters_and_advice(tmp_path):
    case = expected("preference")["frozen_model"]
    (tmp_path / "model.json").write_text(json.dumps(case["model"]))

    result = preference.load(tmp_path / "model.json").score(long(*case["settings"]))

    assert result.scores.to_dict() == pytest.approx(case["scores"])
    assert result.clusters.to_dict() == case["clusters"]
    advice, wanted = result.advice("ann"), case["advice_for_ann"]
    assert list(advice.columns) == wanted["columns"]
    assert advice["change"].is_monotonic_increasing
    assert {tuple(row[:4]): row[4] for row in advice.to_numpy()} == pytest.approx(
        {tuple(row[:4]): row[4] for row in wanted["rows"]}
    )
    assert result.advice("cy").empty


@given(populations)
def test_under_any_model_opening_a_setting_raises_the_score_from_zero_to_its_share(settings):
    model = preference.fit(settings)
    weights = model.sensitivity
    probes = [(name, *state) for name in weights.index for state in EVERY_STATE]

    scores = model.score(long(*((user, *probe) for user, probe in enumerate(probes)))).scores

    grid = scores.to_numpy().reshape(-1, 3, 4, 3)
    assert (grid[:, :, 0] == 0).all()
    assert (np.diff(grid, axis=2) > 0).all()
    assert all((np.diff(grid[:, :, 1:], axis=axis) > 0).all() for axis in (1, 3))
    assert grid[:, -1, -1, -1] == pytest.approx((weights / weights.sum()).to_numpy())
    assert model.score(long(*((0, name, 3, 4, 3) for name in weights.index))).scores[0] == 1


@hypothesis.settings(max_examples=10)
@given(populations, st.integers(0, 99))
def test_neither_row_order_nor_company_changes_a_score(settings, seed):
    result = preference.score(settings)
    shuffled = settings.sample(frac=1, random_state=seed)
    user = shuffled["user"].iloc[0]

    pd.testing.assert_series_equal(
        preference.score(shuffled).scores, result.scores, check_exact=True
    )
    alone = preference.fit(settings).score(settings[settings["user"] == user])
    assert (alone.scores[user], alone.clusters[user]) == (
        result.scores[user],
        result.clusters[user],
    )


@pytest.mark.parametrize("cares_most", [1, 3])
def test_following_any_advice_changes_the_score_by_what_it_says(crowd, cares_most):
    model = preference.fit(crowd, cares_most=cares_most)
    result = model.score(crowd)
    own = crowd[crowd["user"] == 7].set_index("attribute")
    advice = result.advice(7, levers=CODES)

    edits = []
    for row in advice.itertuples():
        edited = own.assign(user=row.Index)
        assert edited.loc[row.attribute, row.setting] == row.current
        edited.loc[row.attribute, row.setting] = row.suggested
        edits.append(edited.reset_index())

    assert set(advice["setting"]) == set(CODES)
    changes = model.score(pd.concat(edits)).scores - result.scores[7]
    np.testing.assert_allclose(changes, advice["change"], atol=1e-14)
    assert len(result.advice(7)) == (own["accessibility"] - 1).sum()


@pytest.mark.parametrize(("audience", "level"), [(1, 1), ("Friends", 3)])
def test_no_other_pair_of_changes_beats_the_plan(crowd, model, audience, level):
    result = model.score(crowd)
    user = result.scores.idxmax()
    own = crowd[crowd["user"] == user]
    narrowed = own["accessibility"].clip(upper=level)
    trials = [
        own.assign(user=n, accessibility=narrowed.where(own["attribute"].isin(pair), own[CODES[1]]))
        for n, pair in enumerate(itertools.combinations(own["attribute"], 2))
    ]

    plan = result.plan(user, 2, audience=audience)

    assert plan["score"].iloc[-1] == pytest.approx(model.score(pd.concat(trials)).scores.min())


def test_the_attributes_shares_add_up_to_the_score(crowd, model):
    result = model.score(crowd.drop(index=0))
    parts = result.explain(0)

    assert parts["contribution"].sum() == pytest.approx(result.scores[0])
    assert parts["share"].sum() == pytest.approx(1)
    assert parts.loc["address", CODES].isna().all()
    assert parts.loc["address", "visibility"] == 0
    assert result.to_dict()["mean_score"] == pytest.approx(result.scores.mean())
    assert result.to_dict()["scoring_half_or_more"] == (result.scores >= 0.5).sum()


def test_a_reversed_preference_scale_gives_the_same_scores(crowd, model):
    reversed_scale = crowd.assign(preference=4 - crowd["preference"])

    assert preference.score(reversed_scale, cares_most=3).scores.equals(model.score(crowd).scores)


def test_clusters_are_numbered_by_rising_exposure(crowd):
    result = preference.score(crowd[crowd["attribute"] == "email"], clusters=3)

    means = result.scores.groupby(result.clusters).mean()
    assert list(means.index) == [-1, 0, 1, 2]
    assert means.is_monotonic_increasing


def test_only_the_ratios_of_sensitivity_matter_and_zero_removes_an_attribute(crowd, model):
    table = preference.default_sensitivity()
    assert table.to_dict() == expected("preference")["sensitivity"]["values"]

    scaled = preference.score(crowd, sensitivity=table * 1e308)
    np.testing.assert_allclose(scaled.scores, model.score(crowd).scores)
    ignoring = preference.score(crowd, sensitivity={"phone": 0})
    assert "phone" not in set(ignoring.advice(ignoring.scores.idxmax())["attribute"])
    assert preference.default_sensitivity()["phone"] == 0.6


def test_an_unknown_attribute_takes_the_highest_weight_and_a_misspelt_one_is_pointed_out():
    with pytest.warns(privnb.PrivnbWarning, match="1 attribute.*0.85.*'salery'") as caught:
        model = preference.fit(long((1, "salary", 3, 4, 3)), sensitivity={"salery": 0.1})

    assert len(caught) == 1
    assert model.sensitivity.to_dict() == {"salary": 0.85}


def test_identical_users_and_an_attribute_that_all_hide_give_sensible_scores():
    rows = [row for u in range(5) for row in ((u, "phone", 3, 1, 1), (u, "email", 3, 4, 3))]

    result = preference.score(long(*rows))

    assert result.scores.tolist() == pytest.approx([0.1833 / 0.7833] * 5)
    assert preference.score(long((1, "phone", 2, 1, 2))).clusters.tolist() == [-1]


def test_a_population_past_the_fitted_sample_still_ignores_row_order():
    settings = profiles(21_000, seed=2).query("attribute in ['phone', 'email', 'career']")

    assert preference.score(settings[::-1]).scores.equals(preference.score(settings).scores)


def test_liu_terzi_follows_its_formula_and_ranks_much_as_ours_does(crowd, model):
    from scipy.special import expit, ndtr

    fitted = preference.irt(crowd.pivot(index="user", columns="attribute")[CODES[1]] == 4)
    slope, difficulty = fitted.items.to_numpy().T
    by_formula = expit(slope * (fitted.abilities.to_numpy()[:, None] - difficulty)) @ ndtr(
        difficulty
    )

    baseline = preference.liu_terzi(crowd[["user", "attribute", "accessibility"]])

    np.testing.assert_allclose(baseline, by_formula, atol=1e-3)
    assert baseline.corr(model.score(crowd).scores, method="spearman") > 0.7
    assert preference.liu_terzi(long((1, "phone", 3, 4, 3))).tolist() == [0]


def test_reports_show_no_user(crowd, tmp_path):
    named = crowd.assign(user="SECRET-" + crowd["user"].astype(str))
    named["attribute"] = named["attribute"].replace("phone", "<script>$_$")
    model = preference.fit(named, sensitivity={"<script>$_$": 1})

    check_report(model, tmp_path, ["SECRET"])
    check_report(model.score(named), tmp_path, ["SECRET"])
    check_report(preference.score(long(("SECRET", "phone", 1, 1, 1))), tmp_path, ["SECRET"])


@pytest.mark.parametrize(
    "call",
    [
        lambda result: result.advice("SECRET"),
        lambda result: result.advice([1]),
        lambda result: result.advice(1, levers=["audience"]),
        lambda result: result.plan(1, 0),
        lambda result: result.plan(1, audience="everyone"),
    ],
)
def test_advice_refuses_what_it_cannot_give(crowd, model, call):
    with pytest.raises(privnb.InputError) as refusal:
        call(model.score(crowd))
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize(
    "options",
    [
        {"sensitivity": {"phone": -1}},
        {"sensitivity": {"phone": np.nan}},
        {"sensitivity": {"phone": "high"}},
        {"sensitivity": {"phone": 0}},
        {"sensitivity": [0.5]},
        {"cares_most": 2},
        {"clusters": 0},
        {"cells": "flags"},
    ],
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(privnb.InputError, match=next(iter(options))):
        preference.fit(long((1, "phone", 3, 4, 3)), **options)

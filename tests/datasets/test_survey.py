import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.datasets import survey

OF_THE_HOME = ["weight", "region", "area", "dwelling", "tenure", "rooms"]


def test_a_seed_repeats_the_survey_and_another_changes_it():
    pd.testing.assert_frame_equal(survey(200, seed=3), survey(200, seed=3))
    assert not survey(200, seed=3).equals(survey(200, seed=4))


@pytest.mark.parametrize("households", [1, 3, 2_000])
def test_each_household_has_one_dwelling_and_an_adult_head(households):
    members = survey(households)
    heads = members[members["relation"] == "head"].set_index("household")
    children = members[members["relation"] == "child"]

    assert heads.index.tolist() == list(range(1, households + 1))
    assert (members.groupby("household")[OF_THE_HOME].nunique() == 1).all(axis=None)
    assert (children["household"].map(heads["age"]) - children["age"] >= 19).all()
    assert members.drop(columns="income").notna().all(axis=None)


def test_only_the_weights_give_the_country():
    homes = survey().drop_duplicates("household")
    islands = homes["region"] == "Islands"

    assert homes["weight"].sum() == pytest.approx(132_000, rel=1e-3)
    assert homes["weight"][islands].sum() == pytest.approx(3_000, rel=1e-3)
    assert islands.mean() == 0.16


def test_a_regression_recovers_the_wage_equation():
    from statsmodels.formula.api import ols

    formula = "log_income ~ age + I(age**2) + sex + C(education, Treatment('primary')) + region"
    members = survey(20_000)
    fit = ols(formula, members.assign(log_income=np.log(members["income"]))).fit()

    for term, stated in {"^age": 0.04, "sex": 0.15, "secondary": 0.2, "university": 0.65}.items():
        assert fit.params.filter(regex=term).item() == pytest.approx(stated, rel=0.1)


def test_no_households_is_refused():
    with pytest.raises(privnb.InputError, match="households"):
        survey(0)

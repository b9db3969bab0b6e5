import pandas as pd
import pytest

import privnb
from privnb.datasets import people, ratings, voters

PUBLIC = ["birth_date", "sex", "postal_code"]


@pytest.mark.parametrize("generate", [people, voters, ratings])
def test_a_seed_repeats_the_table_and_another_changes_it(generate):
    pd.testing.assert_frame_equal(generate(seed=3), generate(seed=3))
    assert not generate(seed=3).equals(generate(seed=4))


@pytest.mark.parametrize("n", [1, 5_000, 30_000])
def test_every_patient_has_a_name_of_their_own_and_no_blank(n):
    patients = people(n)

    assert patients["name"].nunique() == len(patients) == n
    assert patients.notna().all(axis=None)


def test_age_agrees_with_birth_date():
    patients = people(20_000)
    born = patients["birth_date"].dt

    assert (patients["age"] == 2025 - born.year - (born.day_of_year > 1)).all()
    assert patients["age"].between(18, 99).all()


def test_columns_are_related_as_in_life():
    patients = people()
    by_diagnosis = patients.groupby("diagnosis")[["age", "cost"]].mean()
    by_occupation = patients.groupby("occupation")[["age", "income"]].mean()

    assert (by_diagnosis.loc["heart disease"] > 1.4 * by_diagnosis.loc["asthma"]).all()
    assert by_occupation["income"].idxmax() == "lawyer"
    assert by_occupation["age"].idxmax() == "retired"


def test_the_voter_list_puts_the_right_name_on_most_patients():
    patients = people(seed=1)
    town = voters(patients, seed=1)
    joined = patients.merge(town, on=PUBLIC)

    assert town["name"].is_unique
    assert (joined["name_x"] == joined["name_y"]).sum() == 4_000
    assert len(joined) < 4_100
    assert (~town["name"].isin(patients["name"])).sum() > 3_000


def test_ratings_are_sparse_with_a_few_popular_films():
    table = ratings()
    raters = table["item"].value_counts()

    assert not table.duplicated(["user", "item"]).any()
    assert set(table["rating"]) == {1, 2, 3, 4, 5}
    assert len(table) < 0.05 * 2_000 * 1_000
    assert raters.max() > 20 * raters.median()


@pytest.mark.parametrize(
    "call",
    [
        lambda: people(0),
        lambda: voters(5_000),
        lambda: voters(people(5).drop(columns="sex")),
        lambda: voters(registered=80),
        lambda: ratings(items=-1),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(privnb.InputError):
        call()

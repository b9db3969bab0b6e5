import numpy as np
import pandas as pd
import pytest

from privnb.study._labels import as_values
from tests.study.clinic import clinic, release_of, study_of


def test_a_model_is_fitted_to_the_middles_of_overlapping_ranges():
    tables, rng = clinic(60), np.random.default_rng(0)
    age = rng.integers(20, 80, 60)
    tables["patients"] = tables["patients"].drop(columns="birth_date").assign(age=age)
    tables["visits"]["fee"] = np.repeat(3.0 * age, 4) + rng.normal(0, 9, 240)
    study, release = study_of(tables), release_of(tables)

    found = study.compare(release, "visits", "fee ~ age")

    rows = release.tables["visits"].merge(release.tables["patients"])
    middles = rows["age"].str.findall(r"\d+").map(lambda ends: np.mean([*map(int, ends)]))
    slope = np.polyfit(middles, rows["fee"], 1)[0]
    assert found.coefficients.loc["age", "released"] == pytest.approx(slope)
    assert "typed" not in str(found) + str(study.compare(release, "visits"))


def test_dates_that_were_moved_on_purpose_change_no_conclusion_unless_they_are_analysed():
    tables = clinic()
    study, release = study_of(tables), release_of(tables)
    for formula, is_compared in ((None, False), ("fee ~ seen", True)):
        estimates = study.compare(release, "visits", formula).estimates
        assert ("seen" in estimates.index.get_level_values("column")) == is_compared


def test_a_set_is_spread_over_its_members_with_one_value_a_person():
    people = pd.Series(np.repeat(range(300), 2))
    values = as_values(pd.Series(['{a, "b, c", missing}'] * 600), people).fillna("blank")
    assert values.groupby(people).nunique().max() == 1
    shares = values.value_counts(normalize=True).to_dict()
    assert shares == pytest.approx(dict.fromkeys(["a", "b, c", "blank"], 1 / 3), abs=0.08)


def test_a_range_of_dates_is_read_as_its_middle():
    values = as_values(pd.Series(["[1990-01-01, 1990-01-31]", None]), pd.Series([0, 1]))
    assert (pd.Timestamp(values[0]), values[1]) == (pd.Timestamp("1990-01-16"), None)

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from tests.support import check_report
from tests.table.compare.tables import shuffled, survey, through_csv

RAW, OTHER = survey(), survey(500, seed=1)


def test_weighted_means_and_shares_agree_with_a_regression_on_a_constant():
    found = RAW.priv.compare(OTHER, weights="w").estimates

    for key, cells in {
        ("wage", "mean"): lambda table: table["wage"],
        ("region", "south"): lambda table: 1.0 * (table["region"] == "south"),
    }.items():
        raw, released = (
            sm.WLS(cells(t).to_numpy(), np.ones(len(t)), t["w"]).fit(cov_type="HC1")
            for t in (RAW, OTHER)
        )
        expected = [raw.params[0], released.params[0], raw.bse[0]]
        assert found.loc[key, ["raw", "released", "se"]].tolist() == pytest.approx(expected)


def test_a_bare_call_notices_shuffled_columns_though_every_mean_is_kept(tmp_path):
    released = RAW.assign(age=shuffled(RAW)["age"].mask(RAW.index < 3))

    found = RAW.priv.compare(released)

    assert found.changed
    assert not found.estimates["changed"].any()
    first, second, *figures, _ = found.correlations.iloc[0]
    assert (first, second) == ("age", "wage")
    assert figures == pytest.approx([t["age"].corr(t["wage"]) for t in (RAW, released)])
    check_report(found, tmp_path)


@pytest.mark.parametrize("read_back", [False, True])
def test_labels_get_estimates_and_no_model(read_back, tmp_path):
    release = RAW.priv.anonymize(10, ["age", "region"], keep=["wage", "union"])
    released = through_csv(release.data) if read_back else release

    found = RAW.priv.compare(released, "wage ~ age + region", target="union")

    assert found.changed is None
    assert found.coefficients["released"].isna().all()
    assert np.isnan(found.auc["released"])
    assert 'output="typed"' in repr(found).splitlines()[0]
    assert found.estimates.loc[("age", "mean"), "released"] == pytest.approx(
        RAW["age"].mean(), abs=1
    )
    assert RAW.priv.compare(released, "wage ~ union").changed is False
    check_report(found, tmp_path)


def test_a_set_is_spread_over_its_members_and_a_range_is_its_middle():
    raw = pd.DataFrame({"job": [*"ab"] * 10, "age": range(20)})
    released = pd.DataFrame(
        {"job": ["{a, b}", "a", "*", "a"], "age": ["0-9", "(10, 20]", ">= 30", 2.5]}
    )

    found = raw.priv.compare(released)

    assert found.labelled == ("job", "age")
    assert found.estimates["released"].tolist() == pytest.approx([5 / 6, 1 / 6, 1 / 4, 13])


def test_a_value_is_rare_by_its_people_and_not_its_rows(tmp_path):
    visits = RAW.assign(
        patient_id=np.maximum(RAW.index, 19),
        region=RAW["region"].mask(RAW.index < 20, "SECRET"),
        bonus=np.where(RAW.index < 20, 987_654, np.nan),
        email=[f"SECRET{n % 50}@example.org" for n in RAW.index],
    )
    released = visits.assign(region=visits["region"].mask(RAW.index > 500, "NEW-SECRET"))

    found = visits.priv.compare(released, "wage ~ region")

    assert found.estimates.loc[("region", "(rare)"), "raw"] == pytest.approx(20 / 600)
    check_report(found, tmp_path, secrets=["SECRET", "987654", "987,654"])


def test_a_releases_own_k_decides_what_is_rare():
    raw = RAW[["age", "region"]].assign(region=RAW["region"].mask(RAW.index < 8, "isle"))

    assert ("region", "isle") in raw.priv.compare(raw).estimates.index
    assert ("region", "isle") not in raw.priv.compare(raw.priv.anonymize(10)).estimates.index


KINDS = {
    "nullable": lambda n: n.astype("Int64").mask(n == 0),
    "arrow": lambda n: n.astype("int8[pyarrow]"),
    "float32": lambda n: (n / 7).astype("float32"),
    "boolean": lambda n: (n > 1).astype("boolean").mask(n == 0),
    "code": lambda n: n.map("00{}".format),
    "signs": lambda n: n.map(dict(enumerate(["[1, 2]", "A*", "{x}", "=1"]))),
    "ordered": lambda n: pd.cut(n, [-1, 1, 2, 3]),
    "zoned": lambda n: pd.to_datetime(n, unit="D").dt.tz_localize("Asia/Tokyo"),
    "day": lambda n: pd.to_datetime(n, unit="D").dt.date,
    "span": lambda n: pd.to_timedelta(n, unit="h"),
    "empty": lambda n: n * np.nan,
}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=40), st.sets(st.sampled_from([*KINDS])))
def test_a_table_agrees_with_its_own_file_whatever_its_types(numbers, kinds):
    numbers = pd.Series(numbers * 3)
    raw = pd.DataFrame({0: numbers % 2, **{kind: KINDS[kind](numbers) for kind in sorted(kinds)}})

    found = raw.priv.compare(through_csv(shuffled(raw)), person=False)

    assert (found.changed, found.labelled) == (False, ())
    estimates = found.estimates[["raw", "released"]].astype(float)
    np.testing.assert_allclose(estimates["raw"], estimates["released"])


@pytest.mark.parametrize(
    ("raw", "released", "message"),
    [
        (RAW.assign(w=-RAW["w"]), RAW, "In the raw table, weights must be"),
        (RAW.assign(w=RAW["w"].mask(RAW.index < 2)), RAW, "above 0"),
        (RAW, RAW.assign(w="[877, 4824]"), 'output="typed"'),
        (RAW, RAW.drop(columns="w"), "the release lacks"),
        (RAW, RAW[["w"]], "share no column"),
        (RAW, RAW[:0], "empty"),
        (RAW, "release.csv", "privnb.read"),
    ],
)
def test_bad_tables_and_weights_get_the_cause_and_the_fix(raw, released, message):
    with pytest.raises(privnb.InputError, match=message):
        raw.priv.compare(released, weights="w")


def test_a_fresh_sample_of_the_same_people_seldom_raises_the_alarm():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 25)))

    samples = (wide.sample(frac=1, replace=True, random_state=seed) for seed in range(10))

    assert sum(wide.priv.compare(each).estimates["changed"].any() for each in samples) <= 2
    assert wide.priv.compare(wide + np.eye(25)[0] * 0.25).changed


def test_repeating_each_person_does_not_make_chance_look_like_a_change():
    def visits(seed):
        traits = np.random.default_rng(seed).normal(size=(100, 6))
        people = pd.DataFrame(traits, columns=[f"x{at}" for at in range(6)])
        return people.assign(patient_id=range(100)).loc[np.repeat(range(100), 40)]

    raw, again = visits(0), visits(1)
    assert not raw.priv.compare(again, person="patient_id").correlations["changed"].any()
    assert raw.priv.compare(again, person=False).correlations["changed"].any()

    # What varies from visit to visit is known from all 4,000 rows.
    noise = np.random.default_rng(2).normal(size=(2, len(raw)))
    raw = raw.assign(dose=noise[0], pulse=0.2 * noise[0] + noise[1])
    found = raw.priv.compare(raw.assign(pulse=noise[1]), person="patient_id").correlations
    assert found.loc[found["changed"], ["first", "second"]].to_numpy().tolist() == [
        ["dose", "pulse"]
    ]

import math
from collections import Counter
from decimal import Decimal, localcontext

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from tests.support import check_report, expected, shared_file

KEYS = ["region", "sex", "age"]


@pytest.fixture(scope="module")
def members():
    return privnb.datasets.survey(300, seed=2)


def exact_risk(size, weight):
    """The published formulas, with enough digits that nothing cancels."""
    with localcontext(prec=80):
        p = size / Decimal(weight)
        if p >= 1:
            return 1 / size
        q = p / (1 - p)
        return float({1: -q * p.ln(), 2: q + q * q * p.ln()}.get(size, p / (size - 1 + p)))


@pytest.mark.parametrize("weights", ["sampling_weight", "household_weights"])
def test_risks_are_sdcmicro_s(weights):
    survey = pd.read_csv(shared_file("data/tables/household_survey.csv"))
    case = expected("surveys")["risk"]
    report = survey.priv.audit(case["keys"], weights=weights, household=case["household"])

    for kind, theirs in case["by_weight"][weights].items():
        ours = getattr(report, f"{kind}_risk")
        assert [ours.sum(), ours.max(), *ours[:10]] == pytest.approx(
            [theirs["sum"], theirs["max"], *theirs["first10"]], rel=1e-10
        )
    assert survey.priv.audit(["sex", "age"], household="ori_hid").unique_households == 951


@pytest.mark.parametrize("weight", [1, 1 + 1e-15, 1 + 1e-9, 1 + 1e-5, 1.0099, 1.0101, 2, 1e4, 1e30])
def test_risk_is_exact_from_a_census_to_a_tiny_sample(weight):
    sizes = [1, 2, 2, 3, 3, 3]
    report = pd.DataFrame({"age": sizes, "w": weight}).priv.audit(weights="w", person=False)
    exact = [exact_risk(size, size * weight) for size in sizes]
    assert report.individual_risk.tolist() == pytest.approx(exact, rel=1e-12, abs=0)


def test_a_light_class_among_true_weights_is_no_smaller_than_in_the_sample():
    report = pd.DataFrame({"age": [1, 2, 2, 3], "w": [0.3, 0.5, 0.9, 100]}).priv.audit(weights="w")
    assert report.individual_risk.tolist() == pytest.approx([1, 0.5, 0.5, exact_risk(1, 100)])


@pytest.mark.parametrize("mean", [1, 1.2, 1e-4])
def test_normalised_weights_lower_no_risk_until_the_population_is_given(members, mean):
    normalised = members.assign(weight=mean * members["weight"] / members["weight"].mean())
    population = round(members["weight"].sum())

    bare = normalised.priv.audit(KEYS, weights="weight")
    scaled = normalised.priv.audit(KEYS, weights="weight", population=population)

    assert bare.individual_risk.tolist() == bare.record_risk.tolist()
    assert bare.population_risk is None
    assert "population=" in repr(bare)
    true = members.priv.audit(KEYS, weights="weight").individual_risk
    pd.testing.assert_series_equal(scaled.individual_risk, true, rtol=1e-4)


def test_weights_with_implied_decimals_are_scaled_down_to_the_population():
    frame = pd.DataFrame({"age": [1, 2], "w": [1_000_000, 3_000_000]})
    report = frame.priv.audit("age", weights="w", population=40)
    assert report.individual_risk.tolist() == pytest.approx([exact_risk(1, 10), exact_risk(1, 30)])


def test_repeating_someone_s_rows_changes_no_figure(members):
    once = members.assign(who=range(len(members)))
    repeated = once.loc[once.index.repeat(1 + once.index % 3)]
    options = {"weights": "weight", "household": "household", "person": "who"}
    first, second = (each.priv.audit(KEYS, **options) for each in (once, repeated))

    for name in ("individual_risk", "household_risk"):
        pd.testing.assert_series_equal(getattr(second, name), getattr(first, name)[repeated.index])
    for name in ("weighted_people", "unique_households", "people_in_unique_households"):
        assert getattr(second, name) == pytest.approx(getattr(first, name))


@settings(max_examples=40)
@given(
    people=st.lists(
        st.tuples(
            st.sampled_from([None, *"abcde"]), st.lists(st.integers(0, 2), min_size=1, max_size=2)
        ),
        max_size=10,
    )
)
def test_households_agree_with_the_definitions(people):
    people = [("a", [0]), *people]
    rows = [(who, home, age) for who, (home, ages) in enumerate(people) for age in ages]
    frame = pd.DataFrame(rows, columns=["who", "home", "age"])
    report = frame.priv.audit("age", person="who", household="home", k=3)

    crowd = Counter(age for _, ages in people for age in {*ages})
    homes = {}
    for who, (home, ages) in enumerate(people):
        homes.setdefault(home or who, []).append(sorted({*ages}))
    safe = {
        home: math.prod(1 - max(1 / crowd[age] for age in ages) for ages in each)
        for home, each in homes.items()
    }
    make_ups = [sorted(each) for home, each in homes.items() if isinstance(home, str)]
    unique = [each for each in make_ups if make_ups.count(each) == 1]
    assert report.household_risk.tolist() == pytest.approx([1 - safe[h or w] for w, h, _ in rows])
    assert (report.households, report.unique_households) == (len(make_ups), len(unique))
    assert report.people_in_unique_households == sum(map(len, unique))
    assert report.households_below_k == sum(make_ups.count(each) < 3 for each in make_ups)
    assert ("blank household" in " ".join(report.notices)) == (len(homes) > len(make_ups))


def test_ids_agree_as_people_s_do_and_may_be_in_the_index_or_on_one_row():
    frame = pd.DataFrame(
        {"home": ["07", "7 ", " ", "B", "b"], "who": [1, 2, 2, 3, 4], "age": [1, 2, 2, 2, 1]}
    )
    report = frame.set_index("home").priv.audit("age", person="who", household="home")
    assert (report.households, report.unique_households) == (2, 0)
    assert report.household_risk.tolist() == pytest.approx([0.75] * 5)


def test_members_are_not_taken_for_one_person_because_their_id_is_named_like_one(members):
    frame = members[["household", "region", "rooms", "age"]].rename(columns={"household": "id"})
    with pytest.raises(privnb.InputError, match="person=False"):
        frame.priv.audit(household="id")
    assert frame.priv.audit(household="id", person=False).people == len(frame)


def test_a_k_anonymous_table_is_not_called_safe_while_households_stand_out(members, tmp_path):
    named = members.assign(household="Zebedee " + members["household"].astype(str))
    report = named[["household", "region", "sex"]].priv.audit(household="household")

    assert (report.qi, report.unlisted, report.below_k) == (["region", "sex"], [], 0)
    assert report._summary().exposed
    assert f"{report.people_in_unique_households} of" in report._summary().headline
    assert report.to_dict()["unique_households"] == report.unique_households > 0
    check_report(report, tmp_path, ["Zebedee"])


def test_weights_change_neither_the_headline_nor_a_figure_of_the_sample(members, tmp_path):
    plain, weighted = members.priv.audit(KEYS), members.priv.audit(KEYS, weights="weight")

    assert weighted._summary().headline == plain._summary().headline
    assert plain._summary().facts.items() <= weighted._summary().facts.items()
    assert plain.individual_risk.tolist() == plain.record_risk.tolist()
    assert plain.household_risk is None
    check_report(weighted, tmp_path, ["Highlands"])


POPULATIONS = {
    "nearly all unique": lambda rng, n: rng.integers(14 * n, size=n),
    "equal classes": lambda rng, n: rng.integers(1_000, size=n),
    "a long tail": lambda rng, n: rng.zipf(1.5, n),
    "a few outliers": lambda rng, n: np.where(
        rng.random(n) < 0.02, -np.arange(n), rng.integers(500, size=n)
    ),
    "neighbours alike": lambda rng, n: np.arange(n) // 8,
}


@pytest.mark.parametrize("cluster", [1, 4])
@pytest.mark.parametrize("kind", POPULATIONS)
def test_no_printed_figure_is_a_false_comfort(kind, cluster):
    rng, size = np.random.default_rng(1), 200_000
    town = pd.DataFrame({"age": POPULATIONS[kind](rng, size), "w": 100})
    true = 1 / town.groupby("age")["w"].transform("size")
    sample = town[(rng.random(size // cluster) < 0.01).repeat(cluster)]

    report = sample.priv.audit("age", weights="w", population=size, person=False)

    found, facts = true[sample.index], report._summary().facts
    assert min(report.prosecutor_risk, report.journalist_risk) >= found.max()
    assert min(report.marketer_risk, report.population_risk[1]) >= found.mean()
    assert report.most_population_uniques >= (true == 1).sum()
    assert facts["Average risk, in the population"].startswith(f"at worst {facts['Average risk']}")
    first = facts["Unique in the population"].removeprefix("at worst ")
    assert first.startswith(f"{report.most_population_uniques:,.0f}")


@pytest.mark.parametrize(("classes", "true"), [(5_000, 0), (100_000, 3_369), (3_000_000, 423_241)])
def test_pitman_fits_equally_likely_classes(classes, true):
    sample = pd.DataFrame({"age": np.random.default_rng(0).integers(classes, size=25_000)})
    report = sample.priv.audit("age", population=500_000, person=False)
    assert report.estimator == "Pitman"
    assert report.population_uniques == pytest.approx(true, rel=0.5, abs=10)


@pytest.mark.parametrize("dtype", ["str", "string", "category", "Float32", "Int16", object])
def test_weights_may_be_numbers_of_any_type(dtype):
    frame = pd.DataFrame({"age": [1, 2], "w": pd.Series([10, 20]).astype(dtype)})
    assert frame.priv.audit("age", weights="w").weighted_people == 30


@pytest.mark.parametrize(
    ("column", "options", "fault"),
    [
        ([5, None, 5], {"weights": "x"}, r"\(1 missing\)"),
        ([5, -1, 0], {"weights": "x"}, r"\(2 zero or negative\)"),
        (["5", "1,200", None], {"weights": "x"}, r"\(1 missing, 1 not read as a number\)"),
        ([5, np.inf, 5], {"weights": "x"}, "1 too large"),
        ([True] * 3, {"weights": "x"}, "3 not read as a number"),
        (["", None, " "], {"household": "x"}, "Every id in 'x' is blank"),
        ([1, 1, 2], {"household": "age"}, "both household and qi"),
        ([1, 1, 2], {"household": "agee"}, "Did you mean 'age'"),
        ([1, 1, 2], {"household": ["x", "age"]}, r"groupby\(\['x', 'age'\]"),
        ([1e17, 1e17, 2e17], {"household": "x"}, "may have merged"),
    ],
)
def test_bad_weights_and_households_get_the_cause(column, options, fault):
    with pytest.raises(privnb.InputError, match=fault):
        pd.DataFrame({"age": [1, 2, 3], "x": column}).priv.audit("age", **options)

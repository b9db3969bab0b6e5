import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb.dp import audit, frequency_oracle, randomized_response
from privnb.dp._core._randomizers import SIDES, truthful_sides
from tests.support import expected

PROTOCOLS = ["grr", "oue", "olh"]
SURE = 1 - 1e-8


def test_variances_are_the_published_ones():
    for case in expected("dp")["local_variance_per_person"]["cases"]:
        for protocol in PROTOCOLS:
            oracle = frequency_oracle(case["eps"], range(case["categories"]), protocol)
            assert oracle.variance(1) == pytest.approx(case[protocol], rel=1e-9)


def test_two_coins_tell_the_truth_three_times_in_four():
    survey = randomized_response()

    assert survey.eps == pytest.approx(math.log(3))
    assert survey.variance(1) == pytest.approx(0.75)
    assert survey.randomize(np.ones(100_000, bool)).mean() == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize(
    ("eps", "size", "protocol"),
    [(1, 10, "grr"), (1, 11, "oue"), (1, 64, "oue"), (1, 65, "olh"), (5, 400, "grr")],
)
def test_auto_takes_the_protocol_with_least_variance(eps, size, protocol):
    assert frequency_oracle(eps, range(size)).protocol == protocol


@given(st.floats(1e-9, 60), st.integers(2, 10**6))
def test_coins_are_rounded_towards_more_noise(eps, options):
    truthful = Fraction(truthful_sides(eps, options), SIDES)
    term, series = Fraction(1), Fraction(0)  # every partial sum is below e^eps
    for k in range(1, 200):
        series, term = series + term, term * Fraction(repr(eps)) / k

    assert 1 + truthful * options / (1 - truthful) <= series


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_estimates_are_unbiased_and_intervals_cover(protocol):
    truth = np.array([70_000, 25_000, 5_000, 0, 0, 0, 0])
    oracle = frequency_oracle(1.5, list("abcdefg"), protocol)

    found = oracle.estimate(oracle.randomize(np.repeat(list("abcdefg"), truth)), confidence=SURE)

    assert list(found.columns) == ["estimate", "low", "high"]
    assert list(found.index) == list("abcdefg")
    assert ((found["low"] <= truth) & (truth <= found["high"])).all()
    assert (found["high"] - found["low"]).max() < 6_000


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_95_percent_intervals_cover_about_that_often(protocol):
    oracle = frequency_oracle(2, range(500), protocol)
    values = np.repeat(np.arange(500), 8)

    found = pd.concat(oracle.estimate(oracle.randomize(values)) for _ in range(12))

    assert 0.93 < ((found["low"] <= 8) & (found["high"] >= 8)).mean() < 0.999


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_auditor_finds_nearly_eps_and_no_more(protocol):
    oracle = frequency_oracle(1, range(4), protocol)

    def mechanism(value, size):
        reports = oracle.randomize(np.full(size, value))
        if protocol != "olh":
            return reports
        slope, offset, cell = reports.T
        return np.column_stack([(slope * i + offset) % (2**31 - 1) % 4 == cell for i in (0, 3)])

    assert 0.7 < audit(mechanism, 0, 3, confidence=SURE).epsilon_lower <= 1


def test_a_truthful_report_is_spelt_like_a_random_one():
    reports = frequency_oracle(1, [0, 1, "other"]).randomize([True, 1.0, -0.0] * 100)

    assert {repr(report) for report in reports} <= {"0", "1", "'other'"}


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    "column",
    [
        pd.Series(["a", None, "a"], dtype="category"),
        pd.Series(["a", None, "a"], dtype="string[pyarrow]"),
        pd.Series([2**60 + 1, None, 2**60 + 1], dtype="Int64"),
        pd.Series([True, None, True], dtype="boolean"),
        pd.Series(pd.to_datetime(["2020-01-01", None, "2020-01-01"], utc=True)),
        pd.Series([(1, 2), np.nan, (1, 2)], index=[0, 0, 0]),
    ],
)
def test_any_column_works_and_missing_is_a_category(protocol, column):
    oracle = frequency_oracle(40, [column.iloc[0], None], protocol)

    found = oracle.estimate(oracle.randomize(column.repeat(2_000)))

    assert found["estimate"].tolist() == pytest.approx([4_000, 2_000], abs=400)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_reports_survive_a_trip_through_lists_and_nobody_counts_as_zero(protocol):
    oracle = frequency_oracle(1, ["a", "b", "c"], protocol)
    reports = oracle.randomize(["a", "b"] * 20)

    pd.testing.assert_frame_equal(oracle.estimate(reports.tolist()), oracle.estimate(reports))
    assert oracle.estimate(oracle.randomize([]))["estimate"].tolist() == [0, 0, 0]


def test_a_value_outside_the_categories_is_refused_without_being_quoted():
    with pytest.raises(privnb.InputError, match="not among") as error:
        frequency_oracle(1, ["a", "b"]).randomize(["a", "SECRET"])

    assert "SECRET" not in str(error.value)


@pytest.mark.parametrize(
    ("protocol", "reports"),
    [
        ("grr", ["c"]),
        ("grr", "ab"),
        ("oue", [[0, 1, 0]]),
        ("oue", [[0, 1000]]),
        ("oue", [[0, 1], [1]]),
        ("oue", None),
        ("olh", [[1, 1, 4]]),
        ("olh", [[-1, 1, 0]]),
        ("olh", ["a", "b", "a"]),
    ],
)
def test_forged_or_foreign_reports_are_refused(protocol, reports):
    with pytest.raises(privnb.InputError):
        frequency_oracle(1, ["a", "b"], protocol).estimate(reports)


@pytest.mark.parametrize(
    "arguments",
    [
        (0, [1, 2]),
        (math.inf, [1, 2]),
        (1e-300, [1, 2]),
        (1, [1]),
        (1, [1, 1.0]),
        (1, [None, math.nan]),
        (1, [[1], [2]]),
        (1, "ab"),
        (1, 5),
        (1, [1, 2], "rappor"),
    ],
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(privnb.InputError):
        frequency_oracle(*arguments)

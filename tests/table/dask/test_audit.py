import subprocess
import sys

import pandas as pd
import pytest

import privnb
from tests.support import ROOT, check_report
from tests.table.dask.frames import QI, cut, table

OPTIONS = [
    {},
    {"qi": QI, "sensitive": ["illness", "pay"], "population": 100_000},
    {"qi": QI, "sensitive": "illness", "person": "who", "weights": "weight", "k": 3},
]


def figures(report, *left_out):
    plain = {name: each for name, each in report.to_dict().items() if name not in left_out}
    return {
        n: pytest.approx(each) if isinstance(each, float) or n == "population_risk" else each
        for n, each in plain.items()
    }


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("places", [(), (0, 1, 200, 200, 599)])
def test_an_audit_equals_the_pandas_audit(options, places):
    df = table(600)
    report, expected = cut(df, *places).priv.audit(**options), df.priv.audit(**options)
    assert report.to_dict() == figures(expected)
    pd.testing.assert_series_equal(report.individual_risk.compute(), expected.individual_risk)
    pd.testing.assert_series_equal(report.record_risk.compute(), expected.record_risk)


@pytest.mark.parametrize("options", OPTIONS)
def test_classes_too_many_for_one_worker_give_the_same_figures(cramped, options, tmp_path):
    df = pd.concat([table(900, fine=True), table(900)], ignore_index=True)
    report = cut(df, 500, 500, 1200).priv.audit(**options)
    unranked = ("causes", "combinations", "notices", "weighted_people", "population_risk")
    assert figures(report, *unranked) == figures(df.priv.audit(**options), *unranked)
    assert "not ranked" in repr(report)
    assert report.population_risk is report.weighted_people is None
    assert "priv.kanon(" in repr(report)
    check_report(report, tmp_path, secrets=["example.invalid"])
    with pytest.raises(privnb.InputError, match="class_sizes"):
        _ = report.record_risk


def test_recursive_diversity_equals_that_of_pandas():
    df = table(600)
    reports = [each.priv.audit("age", sensitive="pay") for each in (df, cut(df, 100))]
    assert reports[0].recursive_c(3) == reports[1].recursive_c(3)


def test_one_value_spelled_two_ways_is_one_class(cramped):
    ones = pd.Series([1, 0.0, None, *range(2, 400)], dtype=object)
    others = pd.Series([1.0, -0.0, float("nan"), *map(float, range(2, 400))], dtype=object)
    df = pd.concat([ones, others], ignore_index=True).to_frame("x").assign(y=[*range(401)] * 2)
    assert cut(df, 401).priv.audit(["x", "y"]).k == 2


def test_normalised_weights_are_scaled_as_a_whole_and_not_by_partition():
    df = table(600).assign(weight=[0.2] * 300 + [1.8] * 300)
    ours, theirs = (t.priv.audit(QI, weights="weight", population=9000) for t in (cut(df, 300), df))
    pd.testing.assert_series_equal(ours.individual_risk.compute(), theirs.individual_risk)


def test_households_are_refused_with_the_line_to_type():
    with pytest.raises(privnb.InputError, match=r"compute\(\).priv.audit\(..., household='who'"):
        cut(table(50), 20).priv.audit(QI, household="who")


def test_bad_input_is_refused_as_in_pandas():
    df = table(50)
    with pytest.raises(privnb.InputError, match="empty"):
        cut(df.iloc[:0]).priv.audit(QI)
    with pytest.raises(privnb.InputError, match="above 0"):
        cut(df.assign(weight=-1), 20).priv.audit(QI, weights="weight")
    with pytest.raises(privnb.InputError, match="less than"):
        cut(df, 20).priv.audit(QI, population=10)


@pytest.mark.parametrize(
    "imports", ["dask.dataframe as dd, privnb", "privnb.dask, dask.dataframe as dd"]
)
def test_the_accessor_is_there_in_either_order_of_import(imports):
    code = f"import {imports}; print(dd.from_dict({{'a': [1, 1]}}, 2).priv.audit().k)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"2"

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from tests.support import check_report, expected, shared_file
from tests.table import oracle


@pytest.fixture(scope="module")
def adult():
    return pd.read_csv(shared_file("data/tables/adult.csv.gz"))


@settings(max_examples=80)
@given(table=oracle.odd_tables(), by_person=st.booleans())
def test_an_audit_agrees_with_the_definitions(table, by_person):
    frame, qi, kind = table
    secrets, people = (
        oracle.cells(frame, "secret"),
        oracle.cells(frame, "who" if by_person else "row"),
    )

    def crowds(columns):
        found = oracle.classes(frame, columns) if columns else [range(len(frame))]
        sizes = {row: oracle.crowd(people[i] for i in rows) or 1 for rows in found for row in rows}
        return [sizes[row] for row in range(len(frame))]

    def under(size, columns):
        small = [who for who, crowd in zip(people, crowds(columns), strict=True) if crowd < size]
        return oracle.crowd(small) + small.count(oracle.MISSING)

    report = frame.priv.audit(qi, sensitive="secret", person="who" if by_person else False, k=3)

    found = [
        ([people[i] for i in rows], [secrets[i] for i in rows])
        for rows in oracle.classes(frame, qi)
    ]
    order = oracle.order_of(kind)
    assert (report.k, report.classes) == (min(crowds(qi)), len(found))
    assert (report.uniques, report.below_k) == (under(2, qi), under(3, qi))
    assert report.record_risk.index.equals(frame.index)
    assert report.record_risk.tolist() == [1 / crowd for crowd in crowds(qi)]
    assert report.marketer_risk == pytest.approx(report.record_risk.mean())
    views = [
        pair
        for each in found
        for pair in zip(oracle.views(*each), oracle.views(people, secrets), strict=True)
        if pair[0]
    ]
    assert report.l == min(oracle.distinct_l(*each) for each in found)
    assert report.entropy_l == pytest.approx(
        min([report.l, *(oracle.entropy_l(own) for own, _ in views)])
    )
    assert report.t == pytest.approx(
        max((oracle.distance(*pair, order, secrets) for pair in views), default=0), abs=1e-9
    )
    assert report.uniques_with_unlisted == under(2, [*qi, *report.unlisted])
    for name, _, alone, without in report.causes.itertuples():
        assert (alone, without) == (under(2, [name]), under(2, [c for c in qi if c != name]))
    for columns, _, uniques in report.combinations.itertuples(index=False):
        assert uniques == under(2, columns)
    assert repr(report) and report.to_dict()


def test_adult_gives_the_reference_figures(adult):
    reference = expected("tables")["adult_audit"]
    report = adult.priv.audit(population=reference["population"])

    for ours, theirs in {
        "k": "k",
        "classes": "classes",
        "uniques": "uniques",
        "below_k": "rows_below_5",
    }.items():
        assert getattr(report, ours) == reference[theirs]
    assert report.marketer_risk == pytest.approx(reference["marketer_risk"], abs=1e-6)
    assert report.estimator == "Pitman"
    assert report.population_uniques == pytest.approx(reference["pitman"], rel=1e-4)
    nearly = adult.priv.audit(population=reference["population"] - 1)
    assert nearly.estimator == "Zayatz"
    assert nearly.population_uniques == pytest.approx(reference["zayatz"], rel=1e-4)
    assert adult.priv.audit(population=len(adult)).population_uniques == report.uniques
    assert adult.priv.audit("sex", population=10**6).population_uniques == 0


def test_adult_s_diversity_is_the_reference_s(adult):
    for case in expected("tables")["adult_diversity"]:
        report = adult.priv.audit(case["qi"], sensitive=case["sensitive"])
        equal = adult.priv.audit(case["qi"], sensitive=case["sensitive"], distance="equal")
        assert (report.l, report.homogeneous) == (
            case["l_distinct"],
            case["rows_in_homogeneous_classes"],
        )
        assert [report.entropy_l, report.t, equal.t, report.recursive_c(2)] == pytest.approx(
            [
                case["l_entropy"],
                case.get("t_ordered", case["t_equal"]),
                case["t_equal"],
                case["recursive_c_must_exceed_at_l2"] or np.inf,
            ],
            abs=1e-6,
        )


def test_the_household_survey_is_counted_by_household():
    survey = pd.read_csv(shared_file("data/tables/household_survey.csv"))
    case = expected("tables")["household_survey"]

    by_household = survey.priv.audit(case["qi"], person=case["person"])

    assert by_household.people == case["people"]
    assert by_household.below_k == case["people_in_a_class_under_5_people"]
    assert by_household.class_sizes["classes"][1] == case["classes_of_one_person"]


@pytest.mark.parametrize("population", [200, 10**4, 10**10])
@pytest.mark.parametrize("values", [range(100), [0] * 99 + [1], [*range(50), *range(49), 77]])
def test_population_uniques_stay_within_the_population(values, population):
    report = pd.DataFrame({"age": values}).priv.audit(population=population)
    assert 0 <= report.population_uniques <= population


def test_the_smallest_combination_is_found_though_no_part_of_it_singles_anyone_out():
    bits = pd.DataFrame(
        [[n >> place & 1 for place in range(5)] for n in range(32)], columns=[*"abcde"]
    )
    assert bits.assign(f=0).priv.audit().combinations.to_numpy().tolist() == [[(*"abcde",), 5, 32]]


def test_figures_computed_on_demand_ignore_later_changes_to_the_table():
    frame = pd.DataFrame({"age": [1, 1, 2, 2], "town": [*"abcc"], "tags": [[1], [1], [2], [2]]})
    report = pickle.loads(pickle.dumps(frame.priv.audit("age")))
    same = frame.priv.audit("age")
    frame.loc[:, "town"] = "a"
    assert report.uniques_with_unlisted == same.uniques_with_unlisted == 2


def test_the_report_gives_a_call_that_runs_and_shows_no_cell(tmp_path):
    df = pd.DataFrame(
        {
            "name": [f"Zebedee {i}" for i in range(12)],
            "town": ["Xanadu"] + ["Quirm"] * 11,
            "age": [987654, *range(11)],
            "illness": ["scrofula", "ague"] * 6,
        }
    )
    report = df.priv.audit(sensitive="illness", population=5000)

    check_report(report, tmp_path, ["Zebedee", "Xanadu", "Quirm", "987654", "987,654", "scrofula"])
    assert (report.identifiers, report.causes.index[0]) == (["name"], "age")
    call = next(text for text in report._summary().advice if "anonymize" in text).split("`")[1]
    assert eval(call, {"df": df}).after.l == 2


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"population": 2}, "less than the 3 people"),
        ({"weights": "w"}, "2 of those in 'w'"),
        ({"weights": "job"}, "3 of those in 'job'"),
        ({"qi": "agee"}, "Did you mean 'age'"),
        ({"qi": []}, "qi is empty"),
        ({"qi": "age", "sensitive": "age"}, "both qi and sensitive"),
        ({"k": 0}, "whole number"),
    ],
)
def test_bad_arguments_get_the_cause(options, fault):
    frame = pd.DataFrame({"age": [1, 2, 3], "w": [1, -1, None], "job": [*"abc"]})
    with pytest.raises(privnb.InputError, match=fault):
        frame.priv.audit(**options)

import itertools
import statistics
import sys
from collections import Counter
from functools import reduce

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb.dp import reconstruct_table
from tests.support import check_report, expected, require_module

SMALL = {"age": (0, 5), "sex": ["F", "M"]}
RECORDS = list(itertools.product(range(6), "FM"))


@pytest.fixture(autouse=True, scope="module")
def _solver():
    require_module("ortools")


def census_attack(without=None):
    block = expected("dp")["census_block"]
    return reconstruct_table(
        [line for line in block["statistics"] if line["id"] != without],
        {**block["attributes"], "age": (0, 125)},
        impossible=[{"marital": "M", "age": (0, block["married_from_age"] - 1)}],
    )


def spelt(solution):
    return ["".join(map(str, record)) for record in solution.itertuples(index=False)]


def test_the_census_block_has_one_solution(tmp_path):
    attack = census_attack()

    assert attack.unique is True
    assert [spelt(attack.certain)] == expected("dp")["census_block"]["solutions"]
    check_report(attack, tmp_path)


def test_without_one_line_it_has_two():
    attack = census_attack(without="4A")
    known = expected("dp")["census_block"]["solutions_without_4A"]

    assert (attack.unique, attack.complete, len(attack.certain)) == (False, True, 0)
    assert sorted(map(spelt, attack.solutions)) == sorted(known)


def publish(block):
    women = [age for age, sex in block if sex == "F"]
    ages = [age for age, _ in block]
    babies = sum(age < 2 for age in ages)
    mean = statistics.mean(women) if len(women) > 1 else None
    return [
        {"count": len(block), "median_age": statistics.median(ages)},
        {"where": {"sex": "F"}, "count": len(women) if len(women) > 1 else None, "mean_age": mean},
        {"where": {"age": (0, 1)}, "count": babies if babies > 1 else None},
    ]


@settings(max_examples=12)
@given(st.lists(st.sampled_from(RECORDS), min_size=1, max_size=4))
def test_solutions_and_certain_records_are_those_of_brute_force(block):
    published = publish(block)
    every = itertools.combinations_with_replacement(RECORDS, len(block))
    fitting = [each for each in every if publish(each) == published]
    shared = sorted(reduce(Counter.__and__, map(Counter, fitting)).elements())

    whole = reconstruct_table(published, SMALL, suppressed_at_most=1, max_solutions=999)
    capped = reconstruct_table(published, SMALL, suppressed_at_most=1, max_solutions=2)

    found = [tuple(each.itertuples(index=False, name=None)) for each in whole.solutions]
    assert sorted(found) == fitting
    for attack in (whole, capped):
        assert list(attack.certain.itertuples(index=False, name=None)) == shared
        assert attack.unique == (len(fitting) == 1)
    assert capped.complete == (len(fitting) <= 2)


@pytest.mark.parametrize("figure", [{"mean_age": 1.2}, {"median_age": 1.25}, {"median_age": 9}])
def test_tables_that_nothing_fits_say_so(figure, tmp_path):
    attack = reconstruct_table([{"count": 2, **figure}], SMALL)

    assert (attack.solutions, attack.unique, attack.complete) == ((), False, True)
    check_report(attack, tmp_path)


def test_a_search_cut_short_claims_nothing(tmp_path):
    attack = reconstruct_table([{"count": 40, "median_age": 3}], SMALL, seconds=1e-9)

    assert (attack.unique, attack.timed_out, len(attack.certain)) == (None, True, 0)
    check_report(attack, tmp_path)


def test_statistics_may_be_a_table_and_the_report_shows_no_record(tmp_path):
    lines = pd.DataFrame([{"count": 1, "mean_pay": 7}, {"where": {"job": "SECRET"}, "count": 1}])

    attack = reconstruct_table(lines, {"pay": (0, 9), "job": ["SECRET", "cook"]})

    assert spelt(attack.certain) == ["7SECRET"]
    check_report(attack, tmp_path, secrets=["SECRET"])


@pytest.mark.parametrize(
    ("lines", "attributes", "message"),
    [
        ([{"count": 2, "where": {"sex": "F"}}], SMALL, "how many people"),
        ([{"count": 2, "mean_agee": 3}], SMALL, "not understood"),
        ([{"count": 2, "mean_age": 3}], {"age": [0, 5]}, "tuple"),
        ([{"count": None, "mean_age": 3}], SMALL, "no count"),
        ([{"mean_age": 3}], SMALL, "count"),
        ([{"count": 2, "where": {"sex": "X"}}], SMALL, "does not list"),
        ([{"count": 2, "where": {"race": "B"}}], SMALL, "not among"),
        ([{"count": 10**30}], SMALL, "small areas"),
        ([{"count": 2}], {"age": (5, 0)}, "in order"),
        ([{"count": 2}], {"pay": (0, 10**9)}, "more than"),
        ([{"count": 2}], ["age"], "must map"),
    ],
)
def test_bad_input_is_refused(lines, attributes, message):
    with pytest.raises(privnb.InputError, match=message):
        reconstruct_table(lines, attributes)


def test_without_the_solver_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools.sat.python.cp_model", None)

    with pytest.raises(privnb.PrivnbError, match="reconstruct"):
        reconstruct_table([{"count": 2}], SMALL)

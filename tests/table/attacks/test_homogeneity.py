"""A value that a whole equivalence class shares is read off."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.table import homogeneity_attack
from tests.support import check_report, expected, shared_file
from tests.table.attacks.frames import QI


@pytest.fixture
def inpatients():
    """Figure 2 of Machanavajjhala and others (2007)."""
    heart, viral, cancer = "heart disease", "viral infection", "cancer"
    return pd.DataFrame(
        {
            "age": ["<30"] * 4 + [">=40"] * 4 + ["3*"] * 4,
            "condition": [heart, heart, viral, viral, cancer, heart, viral, viral, *[cancer] * 4],
        }
    )


def test_bob_has_cancer_and_umeko_has_a_viral_infection(inpatients):
    plain = homogeneity_attack(inpatients, "age", "condition")
    informed = homogeneity_attack(inpatients, "age", "condition", ruled_out="heart disease")

    assert (plain.disclosed, plain.homogeneous_classes, plain.classes) == (4, 1, 3)
    assert informed.confidence[informed.confidence == 1].index.tolist() == [2, 3, 8, 9, 10, 11]


def test_homogeneity_on_adult_equals_the_reference():
    adult = pd.read_csv(shared_file("data/tables/adult.csv.gz"))

    for case in expected("tables")["adult_diversity"]:
        attack = homogeneity_attack(adult, case["qi"], case["sensitive"])
        assert attack.disclosed == case["rows_in_homogeneous_classes"]


def test_ninety_nine_in_a_hundred_is_reported_though_not_certain():
    attack = homogeneity_attack(pd.DataFrame({"q": None, "s": [1] * 99 + [0]}), "q", "s")

    assert (attack.disclosed, attack.likely, attack.top_share) == (0, 99, 0.99)


@pytest.mark.parametrize("background", [0, 1, 2])
@pytest.mark.parametrize("ruled_out", [[], [0], [0, 3]])
def test_confidence_equals_the_best_of_every_way_to_rule_values_out(background, ruled_out):
    rng = np.random.default_rng(background)
    table = pd.DataFrame({"q": rng.integers(12, size=70), "s": rng.integers(5, size=70)})

    def best(q, s):
        counts = Counter(table.loc[table["q"] == q, "s"])
        rivals = [counts[v] for v in range(5) if v != s and v not in ruled_out]
        removable = max(map(sum, itertools.combinations(rivals, background)))
        return counts[s] / (counts[s] + sum(rivals) - removable)

    attack = homogeneity_attack(table, "q", "s", ruled_out=ruled_out, background=background)

    assert attack.confidence.tolist() == [best(q, s) for q, s in table.to_numpy()]


def test_people_are_counted_once_over_rows_and_sensitive_columns():
    table = pd.DataFrame({"q": [0, 0, 1, 1, 2, 2], "id": [*"aabcde"]})
    table = table.assign(s=[1, 1, 1, 2, 1, 2], t=[1, 1, 3, None, 1, 2])

    attack = homogeneity_attack(table, "q", ["s", "t"], person="id")

    assert (attack.disclosed, attack.people) == (3, 5)


def test_l_diversity_stops_homogeneity_with_up_to_l_minus_two_facts(patients):
    plain = patients.priv.kanon(2, QI, sensitive="diagnosis", keep="cost")
    diverse = patients.priv.kanon(2, QI, sensitive="diagnosis", keep="cost", l=3)

    assert homogeneity_attack(plain, QI, "diagnosis").disclosed > 20
    assert homogeneity_attack(diverse, QI, "diagnosis", background=1).disclosed == 0
    assert homogeneity_attack(diverse, QI, "diagnosis", background=2).disclosed > 20


def test_the_report_shows_no_cell(tmp_path):
    table = pd.DataFrame({"q": ["s3cret", "b", "b"], "s": ["h1dden", "x", "y"]}, index=[*"abc"])

    report = homogeneity_attack(table, "q", "s", ruled_out=["h1dden", "absent"], background=1)
    check_report(report, tmp_path, ["s3cret", "h1dden"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: homogeneity_attack(t, "q", "q"), "both qi and sensitive"),
        (lambda t: homogeneity_attack(t, "q", None), "names no column"),
        (lambda t: homogeneity_attack(t, "q", ["s", "u"], ruled_out=[1]), "which sensitive"),
        (lambda t: homogeneity_attack(t, "q", "s", background=-1), "0 or more"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(privnb.InputError, match=message):
        call(pd.DataFrame({"q": [1], "s": [1], "u": [1]}))

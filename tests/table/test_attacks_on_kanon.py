"""The three attacks that k-anonymity alone does not stop."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.datasets import people
from privnb.table import complementary_attack, homogeneity_attack, order_attack
from privnb.table._attacks import _covers
from tests.support import check_report, expected, shared_file

QI = ["age", "sex", "postal_code"]


@pytest.fixture(scope="module")
def patients():
    return people(800, seed=3)[[*QI, "diagnosis", "cost"]]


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


def by_decade(patients):
    low = patients["age"] // 10 * 10
    return patients.assign(age=[f"[{each}, {each + 9}]" for each in low], postal_code="*")


@pytest.mark.parametrize(
    ("publish", "clue", "at_least"),
    [
        (lambda t: t.reset_index(drop=True), "row order", 800),
        (lambda t: t.sample(frac=1, random_state=0), "index", 800),
        (
            lambda t: t.sort_values(QI, kind="stable", ignore_index=True),
            "order within classes",
            800,
        ),
        (lambda t: t[t["sex"] == "F"].reset_index(drop=True), "order within classes", 380),
    ],
)
def test_each_way_of_keeping_the_order_is_found(patients, publish, clue, at_least):
    known = patients.set_axis([f"row {i}" for i in range(800)])

    attack = order_attack(publish(by_decade(known)), known, QI, seed=0)

    assert attack.leaks
    assert attack.clue == clue
    assert attack.matched >= at_least > 10 * attack.by_chance


def test_the_shuffle_in_kanon_stops_the_order_attack_even_with_the_same_seed(patients):
    release = patients.priv.kanon(3, QI, sensitive=["diagnosis", "cost"], seed=0)

    assert not order_attack(release, patients, QI, seed=0).leaks


def test_a_repeated_or_nested_index_still_pairs_rows(patients):
    known = patients.set_index([patients.index // 2, patients.index // 400])
    release = by_decade(known).sort_index(ascending=False, kind="stable")

    assert order_attack(release, known, QI, seed=0).hits["index"] == 800


def test_without_a_column_to_mark_by_the_report_says_what_was_not_tested(patients):
    attack = order_attack(by_decade(patients), patients[QI], QI, seed=0)

    assert attack.hits == {"row order": 800}
    assert "not tested" in repr(attack)


def test_a_second_release_breaks_k_unless_it_is_made_from_the_first(patients):
    table = patients.drop(columns="cost")
    first = table.priv.kanon(5, QI, sensitive="diagnosis", l=2)
    again = table.priv.kanon(5, QI, sensitive="diagnosis", l=2, method="lattice")
    derived = first.assign(age="*")

    broken = complementary_attack(first, again, table, QI, sensitive="diagnosis", k=5)
    safe = complementary_attack(first, derived, table, QI, sensitive="diagnosis", k=5)

    assert (broken.below_k_alone, broken.disclosed_alone) == (0, 0)
    assert broken.below_k > 0
    assert broken.candidates.min() >= 1
    assert (safe.below_k, safe.disclosed) == (0, 0)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("shared", [["s"], ["pay"], ["s", "pay"]])
def test_candidates_left_equal_those_found_by_trying_every_pair(seed, shared, monkeypatch):
    monkeypatch.setattr(_covers, "CHUNK", 16)
    rng = np.random.default_rng(seed)

    def spans():
        return [range(low, low + rng.integers(1, 4)) for low in rng.integers(9, size=25)]

    truths = [
        pd.DataFrame({"age": spans(), "pay": spans(), "s": rng.integers(3, size=25)}) for _ in "12"
    ]
    releases = [
        t.assign(**{c: [f"[{r[0]}, {r[-1]}]" for r in t[c]] for c in ("age", "pay")})
        for t in truths
    ]

    def agree(a, b):
        return ("s" not in shared or a.s == b.s) and ("pay" not in shared or {*a.pay} & {*b.pay})

    counts, revealed = [], []
    for age in range(12):
        ours, theirs = ([row for row in t.itertuples() if age in row.age] for t in truths)
        left = [ours or theirs]
        if ours and theirs:
            left = [
                [a for a in x if any(agree(a, b) for b in y)]
                for x, y in [(ours, theirs), (theirs, ours)]
            ]
        counts.append(min(map(len, left)))
        revealed.append(any(len({row.s for row in rows}) == 1 for rows in left))

    known = pd.DataFrame({"age": range(12)})
    attack = complementary_attack(*releases, known, "age", sensitive="s", shared=shared)

    assert attack.candidates.tolist() == counts
    assert attack.revealed.tolist() == revealed


def test_releases_of_different_columns_are_joined_by_what_passed_through(patients):
    table = patients.assign(cost=np.arange(800))
    first, second = table[["sex", "cost"]], by_decade(table)[["age", "cost"]].astype(str)
    crowds = by_decade(table).groupby(["age", "sex"])["cost"].transform("size")

    attack = complementary_attack(first, second, table, ["age", "sex"])

    assert attack.candidates.tolist() == crowds.tolist()


def test_the_reports_show_no_cell(tmp_path):
    table = pd.DataFrame({"q": ["s3cret", "b", "b"], "s": ["h1dden", "x", "y"]}, index=[*"abc"])

    for report in (
        homogeneity_attack(table, "q", "s", ruled_out=["h1dden", "absent"], background=1),
        order_attack(table, table, "q"),
        complementary_attack(table, table, table, "q", sensitive="s"),
        complementary_attack(table[["q"]], table, table, "q"),
    ):
        check_report(report, tmp_path, ["s3cret", "h1dden"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: homogeneity_attack(t, "q", "q"), "both qi and sensitive"),
        (lambda t: homogeneity_attack(t, "q", None), "names no column"),
        (lambda t: homogeneity_attack(t, "q", ["s", "u"], ruled_out=[1]), "which sensitive"),
        (lambda t: homogeneity_attack(t, "q", "s", background=-1), "0 or more"),
        (lambda t: order_attack(t, t[["q"]], "q", sensitive="s"), "no such column"),
        (lambda t: complementary_attack(t, t[["s"]], t, "q"), "Each release needs"),
        (lambda t: complementary_attack(t, t, t, "q", k=0), "1 or more"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(privnb.InputError, match=message):
        call(pd.DataFrame({"q": [1], "s": [1], "u": [1]}))

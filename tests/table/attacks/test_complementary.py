"""Two releases of the same people narrow each other."""

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.table import complementary_attack
from privnb.table._attacks import _indexing
from tests.support import check_report
from tests.table.attacks.frames import QI, by_decade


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
    monkeypatch.setattr(_indexing, "CHUNK", 16)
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


def test_the_report_shows_no_cell(tmp_path):
    table = pd.DataFrame({"q": ["s3cret", "b", "b"], "s": ["h1dden", "x", "y"]}, index=[*"abc"])

    report = complementary_attack(table, table, table, "q", sensitive="s")
    check_report(report, tmp_path, ["s3cret", "h1dden"])
    report = complementary_attack(table[["q"]], table, table, "q")
    check_report(report, tmp_path, ["s3cret", "h1dden"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: complementary_attack(t, t[["s"]], t, "q"), "Each release needs"),
        (lambda t: complementary_attack(t, t, t, "q", k=0), "1 or more"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(privnb.InputError, match=message):
        call(pd.DataFrame({"q": [1], "s": [1], "u": [1]}))

"""A release that keeps its order or its index is found out."""

import pandas as pd
import pytest

import privnb
from privnb.table import order_attack
from tests.support import check_report
from tests.table.attacks.frames import QI, by_decade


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


def test_the_report_shows_no_cell(tmp_path):
    table = pd.DataFrame({"q": ["s3cret", "b", "b"], "s": ["h1dden", "x", "y"]}, index=[*"abc"])

    report = order_attack(table, table, "q")
    check_report(report, tmp_path, ["s3cret", "h1dden"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: order_attack(t, t[["q"]], "q", sensitive="s"), "no such column"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(privnb.InputError, match=message):
        call(pd.DataFrame({"q": [1], "s": [1], "u": [1]}))

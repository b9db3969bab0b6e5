"""What marks mean, what a reader may know besides, and what is refused."""

import numpy as np
import pandas as pd
import pytest

from privnb import InputError
from privnb.table import crosstab_attack
from privnb.table._attacks._crosstab import _equations
from tests.support import check_report
from tests.table.crosstab_attack.tables import bounds_of, long_table


def wide(*rows):
    """A table whose last row and column are totals."""
    index = pd.Index([*"ABCDE"[: len(rows) - 1], "Total"], name="town")
    columns = pd.Index([*"pqrst"[: len(rows[0]) - 1], "Total"], name="kind")
    return pd.DataFrame(rows, index, columns, dtype=object)


def block(mark, p, q, shown=20):
    """Four hidden cells, whose rows and columns both add up to p and q."""
    return wide(
        [mark, mark, shown, p + shown],
        [mark, mark, 30, q + 30],
        [p, q, shown + 30, p + q + shown + 30],
    )


def is_cleared(attack):
    return attack._summary().exposed is False


def test_it_tells_one_subtraction_from_a_chain_and_from_bounds():
    attack = crosstab_attack(wide(["*", 20, 23], ["*", "*", 30], [13, "*", 53]))
    assert attack.intervals["how"].tolist() == ["subtraction", "chain", "chain", "subtraction"]
    assert attack.intervals["low"].tolist() == [3, 10, 20, 40]
    assert crosstab_attack(block("*", 2, 30, shown=0)).how["bounds"] == 4


def test_a_cell_between_two_hidden_blocks_is_found_though_no_line_has_it_alone():
    attack = crosstab_attack(
        wide(
            ["*", "*", 9, 9, 38],
            ["*", "*", "*", 9, 32],
            [9, 9, "*", "*", 38],
            [9, 9, "*", "*", 38],
            [38, 38, 32, 38, 146],
        )
    )
    found = attack.intervals.query("how != ''")
    assert found[["town", "kind", "low", "how"]].to_numpy().tolist() == [["B", "r", 3, "chain"]]


@pytest.mark.parametrize("mark", ["<5", "< 5", "≤4", "<=4", "1-4", "1\u20134", "under 5", "<5*"])
def test_a_range_tightens_the_bounds(mark):
    assert bounds_of(crosstab_attack(block(mark, 8, 8))) == [[4, 4]] * 4


def test_a_reader_who_guesses_the_threshold_prevents_an_all_clear():
    attack = crosstab_attack(block("*", 8, 8))
    assert (attack.recovered, attack.recovered_by_rule) == (0, 4)
    assert "under 5" in attack.rule
    assert not is_cleared(attack)
    assert crosstab_attack(block("*", 12, 12), threshold=7).recovered_by_rule == 4
    assert is_cleared(crosstab_attack(block("*", 40, 40)))


@pytest.mark.parametrize("words", ["Fewer than 7 cases", "Six or fewer", "Counts ≤6", "1 to 6"])
def test_a_footnote_gives_the_threshold(words, tmp_path):
    text = block("*", 12, 12).to_csv()
    (tmp_path / "t.csv").write_text(f"Children under 3\n{text}* {words}\n", "utf-8")
    attack = crosstab_attack(tmp_path / "t.csv")
    assert (attack.threshold, attack.recovered_by_rule) == (7, 4)


def test_a_second_mark_tells_which_cells_are_large():
    attack = crosstab_attack(wide(["<5", "*", 0, 6], ["*", "*", 0, 60], [26, 40, 0, 66]))
    assert (attack.recovered, attack.recovered_by_rule) == (0, 4)


def test_under_five_starts_at_one_unless_the_mark_says_zero():
    assert bounds_of(crosstab_attack(block("<5", 2, 2))) == [[1, 1]] * 4
    assert bounds_of(crosstab_attack(block("0-4", 2, 2))) == [[0, 2]] * 4


@pytest.mark.parametrize("mark", ["*", None])
def test_a_hidden_cell_is_taken_to_be_at_least_one_and_the_report_says_so(mark):
    attack = crosstab_attack(block(mark, 2, 30))
    assert bounds_of(attack) == [[1, 1], [1, 1], [1, 1], [29, 29]]
    assert "taken to be at least 1" in " ".join(attack.notices)
    assert bounds_of(crosstab_attack(block(mark, 2, 30), marks={mark or "": (0, None)}))[0] == [
        0,
        2,
    ]


@pytest.mark.parametrize(
    ("note", "shown", "expected"),
    [("* Counts of 0 to 4 are suppressed", 0, [0, 2]), ("* One to four cases", 20, [1, 1])],
)
def test_a_footnote_says_whether_zeros_are_hidden(note, shown, expected, tmp_path):
    (tmp_path / "t.csv").write_text(block("*", 2, 30, shown).to_csv() + note)
    assert bounds_of(crosstab_attack(tmp_path / "t.csv"))[0] == expected


def test_our_own_hidden_cells_are_at_least_one_though_no_zero_is_shown(tmp_path):
    rows = pd.DataFrame({"town": [*"AABB"], "kind": [*"pqpq"]}).iloc[
        np.repeat(range(4), [2, 9, 9, 9])
    ]
    release = rows.priv.crosstab(["town", "kind"], person=False)
    release.save(tmp_path / "t.csv")
    for table in (release, release.data, tmp_path / "t.csv"):
        assert crosstab_attack(table).intervals["low"].min() == 1


def test_a_dash_that_no_total_shows_to_be_zero_may_hide_a_count():
    attack = crosstab_attack(wide(["-", "*", 23], ["*", "*", 50], [30, 43, 73]))
    assert bounds_of(attack)[0] == [0, 22]
    assert (attack.recovered, attack.recovered_by_rule) == (0, 3)


def test_a_negative_code_is_a_mark():
    assert bounds_of(crosstab_attack(block(-999, 8, 9))) == bounds_of(
        crosstab_attack(block("*", 8, 9))
    )


def test_rows_that_may_be_totals_under_other_names_prevent_an_all_clear():
    table = wide(["*", "*", 50], [70, 70, 140], ["*", "*", 90], [0, 0, 0]).iloc[:-1]
    assert not is_cleared(crosstab_attack(table))


def test_hidden_cells_may_be_zero_if_the_totals_or_the_user_say_so():
    assert bounds_of(crosstab_attack(block("*", 1, 30, shown=0)))[0] == [0, 1]
    assert bounds_of(crosstab_attack(block("*", 2, 30, shown=0), marks={"*": (0, None)}))[0] == [
        0,
        2,
    ]


@pytest.mark.parametrize("mark", ["-", None])
def test_a_dash_or_blank_is_zero_where_the_totals_allow(mark):
    zero = crosstab_attack(wide([mark, "*", 7], [10, "*", 13], [10, 10, 20]))
    hidden = crosstab_attack(wide([mark, "*", 9], [10, "*", 13], [12, 10, 22]))
    assert bounds_of(zero) == [[7, 7], [3, 3]]
    assert bounds_of(hidden) == [[2, 2], [7, 7], [3, 3]]


def test_the_empty_cells_of_a_pivot_table_are_not_hidden():
    rows = pd.DataFrame({"town": [*"AAB"], "kind": [*"pqp"], "n": [7, 8, 9]})
    assert crosstab_attack(rows.pivot_table("n", "town", "kind", "sum", margins=True)).hidden == 0


def test_rows_left_out_of_a_long_table_are_zero_or_else_hidden():
    frame, _ = long_table(np.array([[0, 10], [3, 20]]))
    assert crosstab_attack(frame[frame["count"] != 0], ["a", "b"]).hidden == 0
    attack = crosstab_attack(frame.drop(index=3), ["a", "b"])
    assert attack.intervals[["a", "b", "low", "high"]].to_numpy().tolist() == [["a1", "b0", 3, 3]]


def test_hidden_totals_can_leave_no_upper_bound():
    attack = crosstab_attack(wide(["*", 9, "*"], [8, 9, 17], ["*", 18, "*"]))
    assert bounds_of(attack) == [[1, np.inf], [10, np.inf], [9, np.inf], [27, np.inf]]


def test_a_table_without_totals_is_not_cleared():
    assert not is_cleared(crosstab_attack(block("*", 40, 40).iloc[:-1, :-1]))


def test_percentages_beside_the_counts_prevent_an_all_clear():
    table = block("*", 40, 40)
    assert not is_cleared(crosstab_attack(table.assign(**{"% p": [1.5, 2.5, 4.0]})))
    table.loc["A", "r"] = "20 (15.4%)"
    attack = crosstab_attack(table)
    assert attack.hidden == 4
    assert not is_cleared(attack)


def test_a_category_called_all_is_no_total_beside_one():
    table = block("*", 40, 40).rename({"A": "All"})
    assert crosstab_attack(table).intervals["town"].tolist() == ["All", "All", "B", "B"]


def test_tables_that_are_safe_alone_are_attacked_together():
    one = wide(["*", 20, "*"], ["*", 20, "*"], [30, 40, 70])
    other = pd.DataFrame({"Town": ["a", "b", "All"], "cases": [23, 47, 70]})
    assert crosstab_attack(one).recovered == 0
    for by in (None, ["town", "kind"], [["town", "kind"], ["town"]]):
        attack = crosstab_attack([one, other], by)
        assert attack.intervals["low"].tolist() == [3, 23, 27, 47]
        assert attack.how["another table"] == 2
    with pytest.raises(InputError, match=r"row 3, column 3 of table 1 and row 3 of table 2"):
        crosstab_attack([one, other.assign(cases=[24, 47, 71])])


def test_a_joint_table_that_is_too_large_prevents_an_all_clear(monkeypatch):
    frame, _ = long_table(np.full((2, 2, 2), 40), [(0, 1), (1, 2), (0, 2)])
    frame.loc[(frame["c"] == "Total") & (frame[["a", "b"]] != "Total").all(axis=1), "count"] = None
    assert is_cleared(crosstab_attack(frame, [*"abc"]))
    monkeypatch.setattr(_equations, "MOST_JOINT_CELLS", 7)
    assert not is_cleared(crosstab_attack(frame, [*"abc"]))


def test_a_lone_member_learns_the_rest_of_their_block():
    attack = crosstab_attack(wide(["*", "*", 10], ["*", "*", 60], [30, 40, 70]))
    assert attack.intervals["lone_member"].tolist() == [3, 3, 0, 0]


@pytest.mark.parametrize(
    ("sums", "expected"),
    [([0.1, None, 1e6, 1e6 + 0.35], 0.25), ([5.0, None, 3.0, 1.0], -7)],
)
def test_sums_are_worked_back_too(sums, expected):
    table = pd.DataFrame({"town": [*"ABC", "Total"], "count": [9, 9, 9, 27], "sum": sums})
    attack = crosstab_attack(table, "town")
    assert attack.recovered == 1
    assert attack.intervals.loc[0, ["sum_low", "sum_high"]].tolist() == pytest.approx(
        [expected] * 2
    )


def test_rounded_sums_still_give_a_cell_away():
    attack = crosstab_attack(wide(["*", 10.25, 13.51], [1.11, 2.22, 3.34], [4.37, 12.47, 16.84]))
    assert attack.recovered == 1
    assert 3.24 < attack.intervals["low"][0] <= 3.26 <= attack.intervals["high"][0] < 3.28


def test_a_wrong_total_is_placed_and_not_quoted():
    table = wide(["*", 20, 23], [10, 11, 777], [13, 31, 800]).rename({"B": "Secretville"})
    with pytest.raises(InputError, match=r"do not add up.*row 2, column 3") as error:
        crosstab_attack(table)
    assert "777" not in str(error.value)
    assert "Secretville" not in str(error.value)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (block("<5", 9, 9), {}, "do not add up"),
        (block("*", 0, 0), {}, "totals leave out the hidden cells"),
        (block("12 or so", 8, 8), {}, "row 1, column 1 has digits"),
        (block("*", 8, 8), {"by": [*"abc"]}, "only 2 ways"),
        (block("*", 8, 8), {"marks": {"*": (4, 1)}}, "marks takes"),
        (block("*", 8, 8).rename({"A": "Total"}), {}, "repeat earlier ones"),
        (pd.DataFrame(), {}, "No table"),
        (pd.DataFrame(np.zeros((1001, 1000))), {}, "takes 1,000,000"),
        ([], {}, "empty list"),
        (7, {}, "must be a DataFrame"),
    ],
)
def test_bad_input_names_its_cause(table, options, cause):
    with pytest.raises(InputError, match=cause):
        crosstab_attack(table, **options)


def test_the_report_quotes_no_label_and_no_number(tmp_path):
    table = wide(["*", 20, 7351], [10, 11, 21], [7341, 31, 7372]).rename({"A": "Secretville"})
    check_report(crosstab_attack(table), tmp_path, secrets=["Secretville", "7331", "7,331"])

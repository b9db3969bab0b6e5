"""Which counts are hidden, against a reader who tries every table."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.errors import CheckFailed
from privnb.table._crosstab import _check, _crosstab
from privnb.table._crosstab._search import _pattern
from tests.support import expected, shared_file
from tests.table.crosstab.brute_force import (
    coverage,
    fewer_would_do,
    fitting_tables,
    meets_the_rule,
    range_over_all_people,
    rows_of,
    true_counts,
)


def published(counts, by=None, **options):
    rows = rows_of(counts)
    table = rows.priv.crosstab(by or list(rows), person=False, **options)
    true, shown = true_counts(rows, table.data, table.by), table.data["count"]
    hidden = shown.isna().to_numpy()
    assert shown[~hidden].tolist() == true[~hidden].tolist()
    assert not hidden[true == 0].any()
    return table, coverage(table.data, table.by)[0], true, hidden


def random_counts(seed, shape):
    counts = np.random.default_rng(seed).choice([0, 1, 1, 2, 3, 4, 5, 6], shape)
    counts.flat[0] += 1
    return counts


@pytest.mark.parametrize("shape", [(4,), (2, 2), (2, 3)])
@pytest.mark.parametrize("seed", range(8))
def test_the_pattern_meets_the_rule_and_no_smaller_one_does(shape, seed):
    table, covers, true, hidden = published(random_counts(seed, shape), threshold=3)

    assert meets_the_rule(covers, true, hidden, 3)
    assert table.optimal
    assert not fewer_would_do(covers, true, hidden, 3)


@pytest.mark.parametrize("work", [0, 1e9])
@pytest.mark.parametrize("seed", [1, 4])
def test_three_columns_hold_with_or_without_time_for_the_proof(seed, work, monkeypatch):
    monkeypatch.setattr(_pattern, "EXACT_WORK", work)
    _, covers, true, hidden = published(random_counts(seed, (2, 2, 2)), threshold=3)

    assert meets_the_rule(covers, true, hidden, 3)


def test_a_lone_member_cannot_work_out_the_cell_opposite():
    _, covers, true, hidden = published([[1, 7], [7, 1]])

    assert meets_the_rule(covers, true, hidden, 5)
    assert hidden.sum() > 4


@pytest.mark.parametrize("ring", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_tables_of_the_same_people_hold_together(seed, ring):
    by = [["a", "b"], ["c", "a"], *[["b", "c"]] * ring]
    counts = np.random.default_rng(seed).choice([0, 0, 1, 1, 2, 4], (2, 2, 2))
    counts[0, 0, 0] = counts[1, 1, 1] = 3
    table, covers, true, hidden = published(counts, by, threshold=3)

    assert not table.data.duplicated(table.by).any()
    assert len(table.data) == (19 if ring else 15)
    tables = fitting_tables(covers, true, hidden, most=8)
    small = (true > 0) & (true < 3)
    assert (tables.max(axis=0)[small] >= 3).all()
    assert (tables.min(axis=0)[small & (covers.sum(axis=1) == 2)] == 1).all()


def test_fewer_people_than_the_threshold_show_nothing():
    table = pd.DataFrame({"job": ["vet", "vet", "cook"]}).priv.crosstab("job")

    assert table.data["job"].tolist() == ["(rare)", "Total"]
    assert table.data["count"].isna().all()
    assert "grand total is hidden" in repr(table)


def test_the_order_of_rows_leaves_no_trace():
    """Two patterns of one table would give each other's cells back."""
    rows = rows_of(random_counts(1, (4, 5)) * 2 - (random_counts(1, (4, 5)) > 0))
    first, second = (rows.sample(frac=1, random_state=n).priv.crosstab(["a", "b"]) for n in (1, 2))

    pd.testing.assert_frame_equal(first.data, second.data)


def test_a_table_asked_for_in_another_way_hides_the_same_cells(monkeypatch):
    monkeypatch.setattr(_pattern, "EXACT_WORK", 0)
    rows = rows_of(np.random.default_rng(2).choice([2, 6, 6, 7, 8, 9], (3, 4, 2)))
    rows = rows.map(lambda code: "wxyz"[code]).assign(pay=[10**4, *range(101, 100 + len(rows))])

    def shown(rows, by, **options):
        data = rows.priv.crosstab(by, **options).data.dropna()
        return set(data[sorted({*np.hstack(by)})].itertuples(index=False))

    first = shown(rows, [*"abc"])
    backwards = rows.astype({"b": pd.CategoricalDtype([*"zyxw"], ordered=True)})
    assert first == shown(rows, [*"cab"]) == shown(backwards, [*"bca"])
    assert first == shown(rows, [["b"], [*"cba"]])
    assert shown(rows, [[*"ab"], [*"bc"]]) == shown(rows, [[*"cb"], [*"ba"]])
    assert first > shown(rows, [*"abc"], values="pay")


def test_a_label_that_was_not_pooled_is_known_to_have_five_people():
    """With only the 5 cooks as cover, 6 less at least 5 would leave 1."""
    jobs = pd.DataFrame({"job": ["cook"] * 5 + ["vet"] * 20 + ["mayor"]})

    assert jobs.priv.crosstab("job").to_frame()["count"].tolist() == [5, "*", "*", 26]


@pytest.mark.parametrize("gap", ["fractional", "complete"])
def test_a_table_is_withheld_if_its_attack_may_have_missed_something(gap, monkeypatch):
    name = "find_bounds" if gap == "fractional" else "table_equations"
    real = getattr(_check, name)
    monkeypatch.setattr(_check, name, lambda *a: replace(real(*a), **{gap: gap == "fractional"}))

    with pytest.raises(CheckFailed, match="could not be completed"):
        published([[2, 9], [8, 9]])


def test_the_smallest_cover_is_not_preferred_since_those_shown_would_bound_it():
    patterns = {tuple(published([4, *others])[3]) for others in itertools.permutations([6, 9, 14])}

    assert len(patterns) == 1


@pytest.mark.parametrize("options", [{}, {"person": "who"}, {"values": "change"}])
def test_a_pattern_that_the_totals_undo_is_withheld(options, monkeypatch):
    rows = rows_of([[2, 9], [8, 9]]).assign(who=[*range(27), 5], change=[-1.0, 2.0] * 13 + [-9, -9])

    def only_primary(measures, grids, primary, *_):
        return _pattern.Pattern(primary, True, measures)

    monkeypatch.setattr(_crosstab, "choose_pattern", only_primary)
    with pytest.raises(CheckFailed, match="failed its check"):
        rows.priv.crosstab(["a", "b"], **{"person": False} | options)


def test_the_reference_table_is_within_a_cell_of_its_optimum():
    case = expected("surveys")["crosstabs"][0]
    adult = pd.read_csv(shared_file("data/tables/adult.csv.gz"), usecols=case["by"])
    table = adult.priv.crosstab(case["by"])

    assert (len(table.data), table.primary) == (case["cells"], case["primary"])
    assert table.hidden - table.primary <= 1.15 * case["optimum"]
    assert privnb.table.crosstab_attack(table).recovered == 0


def visits(*people):
    """Each person is a text of the cells that they are in, such as "ax by"."""
    rows = [(who, *cell) for who, cells in enumerate(people) for cell in cells.split()]
    return pd.DataFrame(rows, columns=["patient_id", "a", "b"])


def test_a_frequent_visitor_is_one_person():
    rows = visits("ax " * 9, *["ay"] * 6, *["bx"] * 7, *["by"] * 8)
    table = rows.priv.crosstab(["a", "b"])

    assert table.person == "patient_id"
    assert table.to_frame().to_numpy().tolist() == [["*", "*", 7], ["*", "*", 15], [8, 14, 22]]


@pytest.mark.parametrize("seed", range(6))
def test_people_in_several_cells_count_once_in_each_and_in_each_total(seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"who": rng.integers(0, 60, 70), "a": rng.choice(3, 70, p=[0.1, 0.4, 0.5])})
    rows["b"] = rows["who"] % 2 if seed % 2 else rng.integers(0, 2, 70)
    table = rows.priv.crosstab(["a", "b"], person="who")

    for row, a, b, count in table.data.itertuples():
        inside = ((a == "Total") | (rows["a"] == a)) & ((b == "Total") | (rows["b"] == b))
        people = rows.loc[inside, "who"].nunique()
        assert count is pd.NA or (count == people and not 0 < people < 5)
        if 0 < people < 5:
            low, high = range_over_all_people(table.data, table.by, row)
            assert low <= (2 if b == "Total" else 1)
            assert high >= 5
    assert not table.adds_up
    assert any("more than their total" in note for note in table.footnotes)


@pytest.mark.parametrize("options", [{}, {"values": "cost"}])
def test_the_attack_allows_for_people_in_several_cells(options, tmp_path):
    rows = visits("ax ay", "ax bx", *["ay"] * 6, *["bx"] * 7, *["by"] * 8, *["ay by"] * 3)
    table = rows.assign(cost=rows.index + 50).priv.crosstab(["a", "b"], **options)
    table.save(tmp_path / "t.csv")
    hidden = np.flatnonzero(table.data["count"].isna())
    possible = [range_over_all_people(table.data, table.by, row) for row in hidden]

    for attack in map(privnb.table.crosstab_attack, (table, tmp_path / "t.csv")):
        assert (attack.recovered, attack.narrowed, attack.exact) == (0, 0, True)
        assert attack.intervals[["low", "high"]].to_numpy().tolist() == possible


def test_a_little_overlap_is_no_cover_as_the_totals_show_how_little_it_is():
    rows = visits("ax ay", "ax", *["ay"] * 6, *["bx"] * 7, *["by"] * 8)

    assert rows.priv.crosstab(["a", "b"]).hidden == 4


def test_rows_with_no_id_are_counted_but_hide_nobody():
    rows = pd.DataFrame({"who": [1, *[None] * 9, *range(2, 22)], "a": [0] * 10 + [1, 2] * 10})
    counts = rows.priv.crosstab("a", person="who").data["count"]

    assert counts[0] is pd.NA
    assert counts.iloc[-1] == 30

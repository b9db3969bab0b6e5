"""Sums under the p% rule."""

import math

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.errors import InputError
from tests.table.crosstab.brute_force import rows_of

EVEN = [100] * 8


def table_of(*cells, **options):
    rows = [(at, amount) for at, amounts in enumerate(cells) for amount in amounts]
    frame = pd.DataFrame(rows, columns=["a", "pay"])
    return frame.priv.crosstab("a", values="pay", person=False, **options)


def hidden(table):
    assert table.data["count"].isna().equals(table.data["sum"].isna())
    return table.data.loc[table.data["sum"].isna(), "a"].tolist()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("rest", "is_hidden"), [([33, 33, 33], True), ([33, 33, 34], False)])
def test_a_sum_is_hidden_if_the_second_largest_could_estimate_the_largest(rest, is_hidden, sign):
    cells = [np.multiply(cell, sign) for cell in ([1000, 500, *rest], EVEN, EVEN)]

    assert (0 in hidden(table_of(*cells))) == is_hidden


def test_a_cover_must_be_large_enough_to_leave_doubt():
    table = table_of([10_000, 1, 1, 1, 1], [1] * 6, [5_000] * 40)

    assert hidden(table) == [0, 2]


def test_the_largest_contributor_to_the_cover_learns_too_little():
    """With cell 1 as the cover, its largest would know that cell 0 is at most 10,600."""
    assert hidden(table_of([10_000], [2_000, *[100] * 6], [900] * 40)) == [0, 1, 2]


def test_a_persons_rows_are_one_contribution():
    rows = pd.DataFrame({"who": [0] * 50 + [*range(1, 35)], "a": [0] * 54 + [1] * 30, "pay": 10})

    assert 0 in hidden(rows.priv.crosstab("a", values="pay", person="who"))


def test_people_without_an_amount_hide_nobodys():
    table = table_of([5, 6, 7, *[None] * 9], EVEN, EVEN)

    assert 0 in hidden(table)
    assert table.data["sum"].iloc[-1] == 1618
    assert "Sums leave out missing amounts." in table.footnotes


def test_a_sum_that_three_people_make_is_a_small_count():
    assert 0 in hidden(table_of([1, 1, 1, *[0] * 90], [1, 2] * 9, [1, 2] * 9))


def test_a_fee_for_each_label_is_refused_as_its_sums_would_solve_the_counts():
    """The first column would say x + y = 10 and 30x + 70y = 620."""
    rows = rows_of([[2, 9], [8, 9]]).assign(fee=lambda rows: 30 + 40 * rows["a"])

    with pytest.raises(InputError, match="'fee' is fixed by 'a'"):
        rows.priv.crosstab(["a", "b"], values="fee")
    assert not rows[rows["b"] == 1].priv.crosstab(["a", "b"], values="fee").hidden


def test_an_amount_of_zero_is_a_secret_too():
    found = privnb.table.crosstab_attack(table_of([0], [0] * 6, [50] * 40)).intervals

    assert found["sum_high"].min() > 0


def test_sums_are_exact_and_nothing_lies_under_a_hidden_one():
    floats = [1e16, 0.1, -1e16, 1e16, 0.3, -1e16]
    assert table_of(floats).data["sum"].tolist() == [math.fsum(floats)] * 2
    assert table_of([2**58 + 1] * 7).data["sum"].tolist() == [7 * (2**58 + 1)] * 2

    data = table_of([77, 78], EVEN, EVEN).data
    assert not any(data[name].array._data[0] for name in ("count", "sum"))


@pytest.mark.parametrize("seed", range(6))
def test_skewed_amounts_of_either_sign_pass_the_attack_with_true_sums(seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"a": rng.choice(4, 90, p=[0.06, 0.14, 0.3, 0.5]), "b": rng.choice(3, 90)})
    rows["pay"] = rng.lognormal(5, 2, 90).round(2) - 300 * (seed % 2)
    table = rows.priv.crosstab(["a", "b"], values="pay", person=False)

    for a, b, _, total in table.data.dropna().itertuples(index=False):
        inside = ((a == "Total") | (rows["a"] == a)) & ((b == "Total") | (rows["b"] == b))
        sizes = sorted(rows.loc[inside, "pay"].abs())
        assert total == math.fsum(rows.loc[inside, "pay"])
        assert not sizes or sum(sizes[:-2]) >= 0.1 * sizes[-1]
    assert table.hidden


@pytest.mark.parametrize(("amount", "fix"), [(np.inf, "infinite"), ("7", "to_numeric")])
def test_what_cannot_be_added_is_refused(amount, fix):
    with pytest.raises(InputError, match=fix):
        table_of([amount] * 6)


@pytest.mark.parametrize("kind", [int, bool, float])
def test_a_sum_of_flags_is_refused_as_it_would_show_a_small_count(kind):
    with pytest.raises(InputError, match="Add it to by"):
        table_of(map(kind, [1] * 3 + [0] * 20))

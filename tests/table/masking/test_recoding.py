"""Top and bottom coding and merged categories change the cells that they name, and no type."""

import decimal

import pandas as pd
import pytest

import privnb

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

JOBS = ["nurse", "vet", "cook", "spy", None]


def recode(column, **rules):
    table = pd.DataFrame({"x": column, "row": range(len(column))})
    return table.priv.generalize("x", **rules, keep="row").sort_values("row")["x"]


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


@pytest.mark.parametrize(
    "dtype", ["int8", "uint64", "Int16", "float32", "int64[pyarrow]", "category", "object"]
)
def test_a_coded_number_keeps_its_type(dtype):
    column = pd.Series([1, 5, 20, 90], dtype=dtype)

    coded = recode(column, bottom=3, top=50.0)

    assert coded.tolist() == [3, 5, 20, 50] and coded.dtype == dtype
    assert recode(column, bottom=-1, top=1e9).tolist() == column.tolist()


@pytest.mark.parametrize(
    "form",
    [
        pd.to_datetime,
        list,
        lambda days: pd.to_datetime(days).date,
        lambda days: pd.to_datetime(days).tz_localize("Asia/Tokyo"),
    ],
)
def test_a_coded_date_keeps_its_type(form):
    column = pd.Series(form(["1920-05-05", "1960-02-03", None]))

    coded = recode(column, bottom=1935)

    assert cells(coded) == cells(form(["1935-01-01", "1960-02-03", None]))
    assert coded.dtype == column.dtype


def test_a_coded_cell_is_spelt_as_one_that_was_at_the_limit():
    coded = recode([decimal.Decimal("50.00"), decimal.Decimal("71.25")], top=50)

    assert coded.map(repr).tolist() == ["Decimal('50')"] * 2


def test_a_scale_is_coded_and_merged_in_its_order():
    scale = ["none", "school", "degree", "doctorate"]
    column = pd.Categorical(scale[::-1], scale, ordered=True)

    coded, merged = recode(column, top="degree"), recode(column, merge={"some": scale[1:3]})

    assert coded.tolist() == ["degree", "degree", "school", "none"]
    assert coded.dtype == pd.CategoricalDtype(scale[:3], ordered=True)
    assert merged.dtype == pd.CategoricalDtype(["none", "some", "doctorate"], ordered=True)


@pytest.mark.parametrize("dtype", ["object", "string", "category"])
@pytest.mark.parametrize(
    ("merge", "expected"),
    [
        ({"care": ["nurse", "vet"]}, ["care", "care", "cook", "spy", None]),
        ({"x": {"care": ["nurse", "vet"]}}, ["care", "care", "cook", "spy", None]),
        ({"spy": "cook"}, ["nurse", "vet", "cook", "cook", None]),
        ({"other": ["spy", None], None: ["vet"]}, ["nurse", None, "cook", "other", "other"]),
        (["vet", "spy"], ["nurse", "{spy, vet}", "cook", "{spy, vet}", None]),
        ([["vet", "spy"], ["cook", None]], ["nurse", *["{spy, vet}", "{cook, missing}"] * 2]),
    ],
)
def test_categories_are_merged(dtype, merge, expected):
    merged = recode(pd.Series(JOBS, dtype=dtype), merge=merge)

    assert cells(merged) == expected and merged.dtype == dtype


def test_merged_codes_stay_numbers_unless_they_are_given_words():
    codes = pd.Series([1, 2, 3], dtype="int8")

    assert recode(codes, merge={2: [2, 3]}).dtype == "int8"
    assert recode(codes, merge={2.5: [2, 3]}).tolist() == [1, 2.5, 2.5]
    assert recode(codes, merge={900: [2, 3]}).tolist() == [1, 900, 900]
    assert recode(codes, merge={"2+": [2, 3]}).tolist() == ["1", "2+", "2+"]


def test_the_attack_reads_a_merged_set():
    table = pd.DataFrame({"job": JOBS})

    release = table.priv.generalize(merge={"job": ["nurse", "vet"]})

    assert privnb.table.linkage_attack(release, table, "job").candidates.tolist() == [2, 2, 1, 1, 1]


def test_one_value_serves_the_named_columns_and_a_dict_adds_others():
    table = pd.DataFrame({"a": [9], "b": [8], "c": [1]})

    for release in (
        table.priv.generalize(["a", "b"], top=5, bottom={"c": 2}),
        table.priv.generalize(columns=["a", "b"], top=5, bottom={"c": 2}),
    ):
        assert release.to_numpy().tolist() == [[5, 5, 2]]


@pytest.mark.parametrize(
    ("column", "rules", "message"),
    [
        ([1, 99], {"top": 89.5}, "cannot hold its top code"),
        ([1, 99], {"top": "90"}, "takes numbers"),
        ([1, 99], {"top": 5, "bottom": 9}, "below its top"),
        (JOBS, {"top": 5}, "numbers or dates"),
        (pd.Categorical(JOBS, ordered=True), {"top": "king"}, "among them"),
        (JOBS, {"merge": {"care": ["nurse", "Vet"]}}, r"'Vet'.*only in case.*unique\(\)"),
        (JOBS, {"merge": {"a": ["vet"], "b": ["vet"]}}, "two groups"),
        (JOBS, {"merge": "vet"}, "go together"),
        (JOBS, {"merge": {"care": []}}, "go together"),
    ],
)
def test_bad_input_is_refused_and_no_cell_is_quoted(column, rules, message):
    with pytest.raises(privnb.InputError, match=message) as caught:
        recode(column, **rules)

    assert "spy" not in str(caught.value) and "99" not in str(caught.value)

"""The labels along a table's sides, and the columns and requests that are refused."""

import re
from ast import literal_eval
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from privnb.errors import InputError
from tests.table.crosstab.brute_force import rows_of

DAY = pd.Timestamp("2024-05-17")


def labels_of(column, name="a", **options):
    return pd.DataFrame({name: column}).priv.crosstab(name, **options).data[name].tolist()[:-1]


@pytest.mark.parametrize(
    ("common", "rare", "labels"),
    [
        (["vet", "cook"], ["judge", "mayor"], ["cook", "vet", "(rare)"]),
        (["vet", "(rare)"], ["judge"], ["vet", "(rare)"]),
        (["vet", None], [" ", "(missing)"], ["vet", "(missing)"]),
        ([7, "x"], ["7"], ["7", "x"]),
        ([10, 9], [90], [9, 10, 90]),
        ([30_000, 40_000], [1_250_000], [30_000, 40_000, "(rare)"]),
        ([1.5, np.nan], [2.25], [1.5, "(rare)", "(missing)"]),
        ([DAY], [DAY + pd.Timedelta(days=1)], [DAY, "(rare)"]),
        ([True], [False], [False, True]),
    ],
)
def test_rare_labels_are_pooled_unless_anyone_could_list_them(common, rare, labels):
    assert labels_of(common * 6 + rare) == labels


@pytest.mark.parametrize(
    ("form", "labels"),
    [
        (lambda ages: ages, ["<= 25", 35, 45, 55, ">= 65"]),
        (
            lambda ages: pd.cut(ages, [0, 20, 40, 60, 80, 97]),
            ["<= 40", pd.Interval(40, 60), "> 60"],
        ),
        (
            lambda ages: pd.cut(
                ages, [0, 19, 59, 79, 120], labels=["<= 19", "[20, 59]", "[60, 79]", ">= 80"]
            ),
            ["<= 59", ">= 60"],
        ),
    ],
)
def test_the_only_97_year_old_has_no_row_to_show_their_diagnosis(form, labels):
    ages = pd.Series([25, 35, 55, 65] * 12 + [9, 45, 88, 97] + [25] * 10 + [65] * 20)
    rows = pd.DataFrame({"age": form(ages), "ill": [False] * 24 + [True] * 58})
    data = rows.priv.crosstab(["age", "ill"], threshold=3).data

    assert data["age"].unique().tolist() == [*labels, "Total"]
    assert rows.priv.crosstab("age").data["count"].iloc[-2] == 34


def test_a_rare_code_is_pooled_though_it_is_a_number():
    assert labels_of([47677] * 6 + [47678], "zip") == [47677, "(rare)"]


def test_ordered_categories_keep_their_order_and_unused_ones_go():
    sizes = pd.Categorical(["large", "small"] * 6, ["small", "unheard of", "large"], ordered=True)
    bands = pd.cut([5] * 6 + [95], [0, 10, 90, 100])

    assert labels_of(sizes) == ["small", "large"]
    assert labels_of(bands) == [pd.Interval(0, 10), pd.Interval(90, 100)]


def test_a_label_is_rare_by_its_people_and_not_its_rows():
    rows = pd.DataFrame({"who": [0] * 9 + [*range(1, 7)], "job": ["judge"] * 9 + ["vet"] * 6})

    assert "judge" not in rows.priv.crosstab("job", person="who").data["job"].tolist()


@pytest.mark.parametrize(
    ("name", "column", "message"),
    [
        ("bmi", np.linspace(18, 40, 500), "Make bands"),
        ("born", pd.date_range("1950", periods=500), "dt.year"),
        ("note", [f"Planted {n}" for n in range(500)], "too fine"),
        ("town", ["Planted", "TOTAL "] * 9, "label of the margins"),
        ("patient_id", ["Planted1", "Planted2"] * 9, "whose row it is|may identify"),
        ("action", ["ask planted@example.org", "none"] * 9, "e-mail"),
        ("surname", ["Planted"] * 9, "person="),
        ("count", [1] * 9, "Rename"),
    ],
)
def test_a_column_that_cannot_be_a_side_is_refused_without_quoting_it(name, column, message):
    with pytest.raises(InputError, match=message) as refusal:
        labels_of(column, name)

    assert "planted" not in str(refusal.value).lower()


@pytest.mark.parametrize(
    ("by", "options", "message"),
    [
        ([*"abcd"], {}, "one to three"),
        ([], {}, "one to three"),
        ([*"abc"], {}, "29,791 cells .* takes 10,000"),
        ([[*"ab"], [*"bc"], [*"ac"]], {}, "in a ring"),
        ("a", {"values": "a"}, "both"),
        ("a", {"threshold": 1}, "2 or more"),
    ],
)
def test_a_request_past_the_limits_is_refused(by, options, message):
    rows = pd.DataFrame(dict.fromkeys("abcd", np.arange(300) % 30))

    with pytest.raises(InputError, match=message):
        rows.priv.crosstab(by, person=False, **options)


def test_tables_by_district_and_by_region_are_refused_unless_one_holds_both():
    """Each region's women, less those of its large district, would be the 2 or 3 of its small."""
    rows = rows_of([[2, 9], [20, 20], [3, 9], [20, 20]]).set_axis(["district", "sex"], axis=1)
    rows["region"] = rows["district"] // 2

    with pytest.raises(InputError, match=r"by=\['region', 'district'\]"):
        rows.priv.crosstab([["district", "sex"], ["region", "sex"]])
    assert rows.priv.crosstab(["region", "district", "sex"]).hidden >= 8


def test_single_precision_labels_are_printed_as_they_were_typed():
    doses = pd.DataFrame({"dose": np.float32([0.1, 0.3] * 6)})

    assert doses.priv.crosstab("dose").to_frame().index.tolist() == ["0.1", "0.3", "Total"]


@pytest.mark.parametrize(
    ("name", "counts", "labels"),
    [
        ("age", {41: 20, 42: 9, 43: 1, 44: 30}, [41, 44, "(rare)"]),
        ("age", {41: 20, 42: 3, 43: 3, 44: 30}, [41, 44, "(rare)"]),
        ("job", {"cook": 20, "vet": 9, "mayor": 1}, ["cook", "(rare)"]),
        ("twin", {False: 40, True: 2}, ["(rare)"]),
        ("job", {"cook": 20, "vet": 9}, ["cook", "vet"]),
    ],
)
def test_no_row_of_a_few_people_stands_beside_a_secret(name, counts, labels):
    column = pd.Series(list(counts)).repeat(list(counts.values())).to_numpy()
    df = pd.DataFrame({name: column, "diagnosis": np.resize(["flu", "HIV"], len(column))})
    for by in ([name, "diagnosis"], ["diagnosis", name]):
        data = df.priv.crosstab(by).data
        totals = data[(data["diagnosis"] == "Total") & (data[name] != "Total")]
        assert totals[name].tolist() == labels
        assert totals["count"].min() >= 5 and totals["count"].sum() == len(df)


def test_amounts_are_refused_though_most_people_share_theirs():
    with pytest.raises(InputError, match="Make bands first"):
        labels_of([0] * 500 + list(range(1_000, 9_000, 100)), "income")


def test_a_few_people_with_several_rare_labels_do_not_fill_the_pool():
    jobs = ["cook"] * 20 + ["vet"] * 9 + ["mayor"] * 3 + ["judge"] * 3
    df = pd.DataFrame({"id": [*range(32), 29, 30, 31], "job": jobs})
    df["diagnosis"] = np.where(df["id"] % 2, "flu", "HIV")
    data = df.priv.crosstab(["job", "diagnosis"], person="id").data
    assert data["job"].unique().tolist() == ["cook", "(rare)", "Total"]


def with_few_old_men(diagnoses, sex="M"):
    """Every age and each sex is common, but the men of 80 are those with these diagnoses."""
    rows = [(age, each) for age in (60, 70) for each in "FM"] + [(80, "F")]
    rows = [(*row, label) for row in rows for label in ("flu", "HIV", "gout")] * 6
    rows += [(80, sex, label) for label in diagnoses]
    return pd.DataFrame(rows, columns=["decade", "sex", "diagnosis"])


@pytest.mark.parametrize("by", [*permutations(["decade", "sex", "diagnosis"])])
@pytest.mark.parametrize("diagnoses", [["HIV"], ["HIV"] * 4])
def test_a_rare_pair_of_labels_does_not_tell_a_secret(by, diagnoses):
    df = with_few_old_men(diagnoses)
    with pytest.raises(InputError, match="would tell their 'diagnosis'") as refusal:
        df.priv.crosstab(list(by))

    two = literal_eval(re.search(r"by=(\[.*?\]\])", str(refusal.value))[1])
    assert df.priv.crosstab(two).homogeneous.empty
    assert len(df.priv.crosstab(list(by), sensitive=[]).homogeneous)


def test_one_person_with_two_secrets_is_not_told_either():
    df = with_few_old_men(["HIV", "gout"])
    df["id"] = np.minimum(df.index, len(df) - 2)
    with pytest.raises(InputError, match="would tell"):
        df.priv.crosstab(["decade", "sex", "diagnosis"], person="id")


@pytest.mark.parametrize(
    ("diagnoses", "sex"), [([], "M"), (["HIV"] * 5, "M"), (["HIV", "flu"], "M"), (["HIV"], None)]
)
def test_rows_that_name_no_few_people_are_published(diagnoses, sex):
    df = with_few_old_men(diagnoses, sex=sex)
    data = df.priv.crosstab(["decade", "sex", "diagnosis"]).data
    assert data["count"].iloc[-1] == len(df)


def test_a_secret_under_a_plain_name_can_be_named():
    df = with_few_old_men(["HIV"]).replace({"flu": "a", "HIV": "b", "gout": "c"})
    df = df.rename(columns={"diagnosis": "q7"})
    assert df.priv.crosstab(["decade", "sex", "q7"]).hidden
    with pytest.raises(InputError, match="would tell their 'q7'"):
        df.priv.crosstab(["decade", "sex", "q7"], sensitive="q7")

"""The workbench's protected tables, and the dossier of what it saved."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import privnb
from tests.support import choose
from tests.widgets.screen import press, run, text

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

STATISTICS, TABLES, SIGN_OFF = 1, 2, 3


@pytest.fixture
def df():
    return privnb.datasets.people(150, seed=1)[["name", "age", "sex", "cost"]]


def on_tab(bench, tab, **values):
    bench.controls["tab"].selected_index = tab
    choose(bench, **values)
    return bench


@pytest.mark.parametrize("place", [lambda df: df, lambda df: df.set_index("patient_id")])
def test_banded_tables_count_people_and_the_code_reproduces_them(df, place):
    people = df[["sex", "cost"]].assign(patient_id=range(150))
    visits = place(people.loc[np.repeat(people.index, 6)].reset_index(drop=True))
    bench = on_tab(visits.priv.explore(), TABLES, down="cost")
    bench.bands["cost"].value = "2000"
    counts = bench.tables.data.set_index("cost")["count"]
    assert counts["Total"] == 150 and counts.iloc[0] == (df["cost"] < 2000).sum()
    assert run(bench.code, visits=visits)["tables"].data.equals(bench.tables.data)


def test_a_table_is_refused_in_the_screens_words(df):
    bench = on_tab(df.priv.explore(), TABLES, down="name")
    assert bench.tables is None and "'name' may identify people" in text(bench.status)
    choose(bench, down="cost")
    assert "its box 'in bands of'" in press(bench, "save tables")
    assert not list(Path().iterdir())


def test_a_second_table_joins_the_first_and_replaces_it_only_if_that_never_went_out(df):
    df = df.assign(old=df["age"] > 70)
    bench = on_tab(df.priv.explore(), TABLES, down="sex", **{"tables path": "a.csv"})
    press(bench, "save tables")
    choose(bench, down="old", **{"tables path": "b.csv"})
    assert bench.tables.groupings == [["sex"], ["old"]]
    assert "saved before, to 'a.csv'" in press(bench, "save tables")
    assert not Path("b.csv").exists()

    choose(bench, withdraw=True)
    press(bench, "save tables")
    assert Path("b.csv").exists() and not Path("a.csv").exists()
    choose(bench, threshold=10)
    assert "saved before" in press(bench, "save tables")

    later = on_tab(df.priv.explore(), TABLES, down="old", across="sex")
    assert "saved before" in press(later, "save tables")


@pytest.mark.parametrize("dtype", [object, "category"])
def test_a_column_called_count_and_a_category_called_total_need_no_python(df, dtype):
    df = df.assign(count=df["age"], hip=np.where(df["sex"] == "F", "Total", "Partial"))
    df = df.astype({"hip": dtype})
    bench = on_tab(df.priv.explore(), TABLES, down="count", across="hip")
    bench.bands["count"].value = "50"
    assert bench.tables is None and "tick 'Total is a category" in text(bench.status)
    bench.real_totals["hip"].value = True
    counts = bench.tables.data.set_index(["count (column)", "hip"])["count"]
    assert counts["Total", "Total (category)"] == (df["sex"] == "F").sum()
    assert run(bench.code, df=df)["tables"].data.equals(bench.tables.data)


def test_the_dossier_is_of_the_saved_files_whatever_the_controls_say(df):
    bench = df.priv.explore(k=7)
    on_tab(bench, SIGN_OFF, recipient="The <county>", purpose="Planning beds")
    assert "Nothing is saved" in press(bench, "save dossier")

    press(on_tab(bench, 0), "save")
    choose(bench, k=23)
    press(on_tab(bench, TABLES, down="sex"), "save tables")
    press(on_tab(bench, STATISTICS, eps=0.37), "spend")
    assert "Saved the dossier" in press(on_tab(bench, SIGN_OFF), "save dossier")

    page = Path("dossier.html").read_text(encoding="utf-8")
    for name in ("release.csv", "tables.xlsx"):
        assert hashlib.sha256(Path(name).read_bytes()).hexdigest() in page
    assert "The &lt;county&gt;" in page and "Planning beds" in page and "0.37" in page
    assert "at least 7 " in page and "at least 23 " not in page
    press(on_tab(bench, 0), "save")
    choose(bench, withdraw=True)
    assert "'dossier.html' does not cover this" in press(bench, "save")


def test_the_dossier_has_the_saved_answers_and_the_columns_dropped_by_hand(df):
    bench = df.priv.explore()
    bench.roles[df.columns[-1]].value = "identifier"
    press(bench, "save")
    press(on_tab(bench, STATISTICS), "spend")
    press(bench, "save answers")
    press(on_tab(bench, SIGN_OFF), "save dossier")

    page = Path("dossier.html").read_text(encoding="utf-8")
    assert "As privnb wrote it: “statistics.csv”" in page and "no file is vouched" not in page
    assert f"Of {df.shape[1]} columns" in page


def test_a_file_that_was_edited_is_not_signed_for(df):
    bench = df.priv.explore()
    press(bench, "save")
    on_tab(bench, SIGN_OFF)
    pd.read_csv("release.csv").assign(name=df["name"]).to_csv("release.csv")
    assert "left out: 'release.csv'" in press(bench, "save dossier")
    assert not Path("dossier.html").exists()


def test_a_column_marked_as_a_secret_is_not_told_by_a_small_row():
    rows = [(site, sex, q7) for site in "AB" for sex in "FM" for q7 in "xy"] * 6
    rows += [("C", "F", "x"), ("C", "F", "y")] * 6 + [("C", "M", "x")]
    df = pd.DataFrame(rows, columns=["site", "sex", "q7"])
    bench = on_tab(df.priv.explore(sensitive="q7"), TABLES, down="site", within="sex", across="q7")
    assert bench.tables is None
    assert "would tell their 'q7'" in text(bench.status) and "=" not in text(bench.status)

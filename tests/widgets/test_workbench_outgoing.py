"""Files that are safe one by one, and must not go out together."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import choose
from tests.widgets.screen import press

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

ROWS, TABLES, SIGN_OFF = 0, 2, 3


@pytest.fixture
def df():
    """Two men of the north have gout, which a table of region by illness must hide."""
    rows = np.arange(120)
    return pd.DataFrame(
        {
            "age": 20 + rows // 3,
            "sex": np.tile(["M", "F"], 60),
            "region": np.repeat(["north", "south"], 60),
            "illness": np.where(np.isin(rows, [0, 2]) | (rows > 100), "gout", "flu"),
        }
    )


def save_rows(bench, **values):
    bench.controls["tab"].selected_index = ROWS
    choose(bench, **values)
    return press(bench, "save")


def save_tables(bench, **values):
    bench.controls["tab"].selected_index = TABLES
    choose(bench, **values)
    return press(bench, "save tables")


def files():
    return sorted(path.name for path in Path().glob("[!.]*"))


def test_a_second_release_takes_the_place_of_the_first_only_if_that_never_went_out(df):
    bench = df.priv.explore()
    save_rows(bench, path="a.csv")
    press(bench, "save report")
    first = Path("a.csv").read_bytes()
    assert "Not saved" in save_rows(bench, k=7)
    assert "Not saved" in save_rows(bench, path="b.csv")
    assert files() == ["a-report.html", "a.csv"] and Path("a.csv").read_bytes() == first

    choose(bench, withdraw=True, k=8)  # the tick was for other settings
    assert "Not saved" in press(bench, "save")
    choose(bench, withdraw=True)
    assert "Deleted 'a.csv'" in press(bench, "save")
    assert files() == ["b.csv"]
    bench.controls["tab"].selected_index = SIGN_OFF
    assert "a.csv" not in bench.status.value


def test_the_same_release_can_be_saved_again_after_others_were_seen(df, monkeypatch):
    monkeypatch.setattr("privnb.widgets._workbench._rows._REMEMBERED", 1)
    bench = df.priv.explore()
    save_rows(bench, path="a.csv")
    choose(bench, k=6)
    save_rows(bench, k=5, path="b.csv")
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()


def test_a_later_workbench_knows_of_a_file_that_was_moved_and_deletes_none_of_anothers(df):
    save_rows(df.priv.explore(), path="a.csv")
    other = pd.DataFrame({"age": range(10), "job": "cook", "pay": 1})
    assert "Saved" in save_rows(other.priv.explore(), path="staff.csv")
    Path("a.csv").rename("sent.csv")
    later = df.drop(columns="sex").assign(old=df["age"] > 40).priv.explore()
    assert "saved before, to 'a.csv'." in save_rows(later, path="b.csv")

    Path("sent.csv").rename("a.csv")
    choose(later, withdraw=True)
    assert "Delete 'a.csv' yourself" in press(later, "save")
    assert files() == ["a.csv", "b.csv", "staff.csv"]


def test_rows_that_give_hidden_cells_back_do_not_go_out_with_the_table(df):
    bench = df.priv.explore(["age"], sensitive=["region", "illness"])
    assert bench.release.data.value_counts(["region", "illness"])["north", "gout"] == 2
    save_tables(bench, down="region", across="illness")
    assert bench.tables.hidden
    assert "hidden cells back" in save_rows(bench)
    assert files() == ["tables.xlsx"]

    for name in ("region", "illness"):
        bench.roles[name].value = "identifier"
    assert "Saved" in save_rows(bench)


@pytest.mark.parametrize(
    ("columns", "allowed"),
    [
        ({"down": "region", "across": "illness"}, False),  # hides cells
        ({"down": "sex", "add up": "age"}, False),  # exact sums of what the rows blur
        ({"down": "sex", "across": "region"}, True),  # which the rows tell anyway
        ({"down": "sex"}, True),
    ],
)
def test_a_table_follows_rows_only_if_neither_undoes_the_other(df, columns, allowed):
    bench = df.priv.explore(["age"], sensitive=["sex", "region", "illness"])
    save_rows(bench)
    save_tables(bench, **columns)
    assert bench.tables is not None and ("tables.xlsx" in files()) == allowed


@pytest.mark.parametrize(
    ("stored", "said"),
    [
        ('{"version": 1, "files": {"a.csv": [["age"], [true, [["age"]], []]]}}', "saved before"),
        ('{"version": 1, "files": {"a.csv": [["ag', "is damaged"),
        ('{"version": 2}', "newer privnb"),
    ],
)
def test_a_stored_list_of_saved_files_is_never_passed_over(df, stored, said):
    Path(".privnb-saved.json").write_text(stored)
    assert said in save_rows(df.priv.explore(), path="b.csv")
    assert not Path("b.csv").exists()

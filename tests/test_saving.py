import csv

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb._saving import as_path, guard_formula, replacing, unguard_formula, write_table

FORMULAS = ["=1+1", " +SUM(A1)", "-2+3", "@cmd", "\tx", "{=1+1}", "http://example.invalid"]


def test_formulas_stay_text_in_a_csv_file(tmp_path):
    write_table(pd.DataFrame({"=name": FORMULAS[:5], "n": -5}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert [row[0] for row in rows] == [f"'{cell}" for cell in ["=name", *FORMULAS[:5]]]
    assert rows[1][1] == "-5"


def test_formulas_stay_text_in_a_workbook(tmp_path):
    write_table(pd.DataFrame({"=name": pd.Categorical(FORMULAS)}), tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=name", *FORMULAS]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


@given(st.text("'=+-@ \t1a", max_size=5))
def test_the_guard_comes_off_exactly(text):
    assert unguard_formula(guard_formula(text)) == text


def test_parquet_holds_neither_the_index_nor_attrs(tmp_path):
    table = pd.DataFrame({0: [1, "[2, 3]"]}, index=["SECRET-1", "SECRET-2"])
    table.attrs["source"] = "SECRET"
    write_table(table, tmp_path / "out.parquet")
    assert b"SECRET" not in (tmp_path / "out.parquet").read_bytes()
    assert pd.read_parquet(tmp_path / "out.parquet")["0"].tolist() == ["1", "[2, 3]"]


def test_bands_from_pandas_cut_are_saved_as_text(tmp_path):
    write_table(pd.DataFrame({"age": pd.cut([5, 50], [0, 10])}), tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["age"].dropna().tolist() == ["(0, 10]"]


def test_a_name_that_starts_with_a_tilde_is_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(pd.DataFrame({"n": [1]}), as_path("~out.csv"))
    assert (tmp_path / "~out.csv").exists()


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [("absent/out.csv", 1, "folder"), ("out.docx", 1, ".parquet"), ("out.xlsx", 2**20, "sheet")],
)
def test_what_cannot_be_saved_is_refused(tmp_path, name, rows, cause):
    with pytest.raises(privnb.InputError, match=cause):
        write_table(pd.DataFrame({"n": range(rows)}), tmp_path / name)
    assert not list(tmp_path.iterdir())

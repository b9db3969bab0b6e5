import csv
import io
import re

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from privnb._io._saving import guard_formula, unguard_formula, write_table

FORMULAS = ["=1+1", " +SUM(A1)", "-2+3", "@cmd", "\tx", "{=1+1}", "http://example.invalid"]
MARKUP = "<r><t>x</t></r>"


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


@given(st.text("'=+-@ \t1a;\n\"\uff1d", max_size=7))
def test_the_guard_comes_off_exactly(text):
    assert unguard_formula(guard_formula(text)) == text


def test_markup_stays_text_in_a_workbook(tmp_path):
    write_table(pd.DataFrame({MARKUP: [MARKUP, "<r>&</r>"]}), tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [cell.value for cell in cells] == [MARKUP, MARKUP, "<r>&</r>"]


@pytest.mark.parametrize(("name", "split_at"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
def test_no_cell_is_a_formula_however_a_spreadsheet_splits_the_file(tmp_path, name, split_at):
    starts = ["", "ok;", "ok; ", 'ok;"', "ok\n", "ok\r", "ok\t", "ok,", "1;2;"]
    texts = [start + sign + "A1*2" for start in starts for sign in "=+-@\uff1d\uff0b\uff0d\uff20"]
    write_table(pd.DataFrame({"a;=b": texts, "c": texts}), tmp_path / name)

    text = (tmp_path / name).read_bytes().decode("utf-8-sig")
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=split_at)
    cells = [cell for row in rows for cell in row]
    assert len(cells) > len(texts)
    assert not [cell for cell in cells if re.match(r"\s*[=+@\uff1d\uff0b\uff0d\uff20-]", cell)]


@pytest.mark.parametrize("label", ["[-5, -3]", "{-1, +2}", "1;-2;+3.5", "a - b", "x@y", ">= 5"])
def test_labels_and_numbers_are_left_as_they_are(label):
    assert guard_formula(label) == label

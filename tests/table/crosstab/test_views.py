"""What is shown and saved."""

import csv

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from privnb.errors import InputError
from tests.support import check_report
from tests.table.crosstab.brute_force import rows_of

WIDE = [
    ["a", "<b>x</b>", "y", "z", "Total"],
    ["007", "*", "*", 0, 11],
    ["=1+1", "*", "*", 0, 17],
    ["w", 0, 0, 6, 6],
    ["Total", 10, 18, 6, 34],
]


def table_of(counts=((2, 9, 0), (8, 9, 0), (0, 0, 6)), **options):
    rows = rows_of(counts).assign(pay=0.1, name="Planted")
    rows["a"] = rows["a"].map({0: "007", 1: "=1+1", 2: "w"})
    rows["b"] = rows["b"].map({0: "<b>x</b>", 1: "y", 2: "z"})
    return rows.priv.crosstab(["a", "b"], person=False, **options)


def test_the_report_works_and_names_no_rare_label(tmp_path):
    rows = rows_of([[[2, 9], [8, 9]]] * 2).astype(str)
    rows.loc[0, "a"] = "Planted"

    check_report(rows.priv.crosstab([[*"abc"], ["b"]]), tmp_path, ["Planted"])


def test_files_hold_the_wide_table_with_labels_as_text(tmp_path):
    table = table_of()
    for name in ("t.csv", "t.xlsx", "t.html"):
        table.save(tmp_path / name)

    sheet = CalamineWorkbook.from_path(tmp_path / "t.xlsx").get_sheet_by_index(0).to_python()
    assert sheet[:5] == WIDE
    assert sheet[-1][0].startswith("* Hidden")
    lines = list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert lines[:5] == [[str(cell).replace("=1", "'=1") for cell in row] for row in WIDE]
    assert lines[-1][0] == sheet[-1][0]
    page = (tmp_path / "t.html").read_text()
    assert "&lt;b&gt;x" in page
    assert "* Hidden" in page


def test_no_view_tells_which_hidden_cells_are_the_small_ones(tmp_path):
    def views(table):
        for name in ("t.csv", "t.html", "t.json"):
            table.save(tmp_path / name)
        return [
            repr(table),
            table._repr_html_(),
            *map(type(tmp_path).read_bytes, sorted(tmp_path.iterdir())),
        ]

    one, two = table_of(((2, 9), (9, 8))), table_of(((8, 3), (3, 14)))

    assert (one.primary, two.primary) == (1, 2)
    assert views(one) == views(two)


def test_sums_have_their_own_sheet_and_no_float_dust(tmp_path):
    table_of(values="pay").save(tmp_path / "t.xlsx")

    sums = CalamineWorkbook.from_path(tmp_path / "t.xlsx").get_sheet_by_index(1).to_python()
    assert sums[3] == ["w", 0, 0, 0.6, 0.6]


def test_zeros_and_rows_in_one_cell_are_reported():
    table = table_of()

    assert table.zeros == 4
    assert table.homogeneous.to_numpy().tolist() == [["w", "z", "a"], ["w", "z", "b"]]
    assert "all in one cell" in repr(table)


def test_each_of_several_tables_is_printed_in_its_own_order():
    rows = rows_of([[[6, 7], [8, 9]], [[10, 11], [12, 13]]])
    wide = rows.priv.crosstab([["a", "b"], ["c", "a"]]).tables["People by c, a"]

    assert wide.to_numpy().tolist() == pd.crosstab(rows.c, rows.a, margins=True).to_numpy().tolist()


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.xlsx"):
        table_of().save(tmp_path / "t.docx")

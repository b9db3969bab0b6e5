import csv
import os

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb._saving import (
    _overwriting,
    as_path,
    guard_formula,
    replacing,
    unguard_formula,
    write_table,
)
from privnb.lab._cli import main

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


RAW = pd.DataFrame({"age": [30, 31, 40, 41] * 5, "sex": list("FM") * 10})
quiet = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


def restart(monkeypatch):
    monkeypatch.setattr(_overwriting, "_saved", {})
    monkeypatch.setattr(_overwriting, "_read", set())


def graph_release():
    import networkx as nx

    return privnb.graph.anonymize(nx.karate_club_graph(), 2, seed=0)


@quiet
@pytest.mark.parametrize("read", [privnb.read, pd.read_csv])
@pytest.mark.parametrize("name", ["raw.csv", "sub/../raw.csv", "soft.csv", "hard.csv"])
def test_the_raw_table_is_not_replaced_under_any_name(tmp_path, read, name):
    raw = tmp_path / "raw.csv"
    RAW.to_csv(raw, index=False)
    (tmp_path / "sub").mkdir()
    (tmp_path / "soft.csv").symlink_to(raw)
    (tmp_path / "hard.csv").hardlink_to(raw)
    release = read(raw).priv.anonymize(10)

    with pytest.raises(privnb.InputError, match="overwrite=True"):
        release.save(tmp_path / name)

    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name), RAW, check_dtype=False)
    release.save(tmp_path / name, overwrite=True)
    assert not pd.read_csv(tmp_path / name).equals(RAW)


@quiet
@pytest.mark.parametrize(
    ("result", "name"),
    [
        (lambda: RAW.priv.anonymize(2), "a.parquet"),
        (lambda: RAW.priv.audit(), "a.json"),
        (graph_release, "a.graphml"),
        (graph_release, "a.csv"),
        (lambda: privnb.preference.fit(pd.DataFrame({"phone": [0, 1]}), cells="flags"), "a.json"),
    ],
)
def test_a_result_replaces_an_earlier_one_until_somebody_changes_it(tmp_path, result, name):
    path = tmp_path / name
    path.touch()
    result().save(path)
    result().save(path)
    path.write_text("a day's work")

    with pytest.raises(privnb.InputError, match="exists already"):
        result().save(path)

    assert path.read_text() == "a day's work"


@quiet
def test_a_saved_release_that_became_the_input_is_not_replaced(tmp_path):
    path, first = tmp_path / "release.csv", RAW.priv.anonymize(2)
    first.save(path)
    second = privnb.read(path).priv.anonymize(10)

    with pytest.raises(privnb.InputError, match="exists already"):
        second.save(path)
    first.save(path)


@quiet
def test_a_saved_release_is_known_after_a_restart(tmp_path, monkeypatch):
    path = tmp_path / "release.csv"
    RAW.priv.anonymize(2).save(path)
    try:
        os.setxattr(path, "user.probe", b"")
    except (OSError, AttributeError):
        pytest.skip("this file system has no extended attributes")
    restart(monkeypatch)
    RAW.priv.anonymize(10).save(path)
    RAW.to_csv(path)
    restart(monkeypatch)

    with pytest.raises(privnb.InputError, match="exists already"):
        RAW.priv.anonymize(2).save(path)


def test_the_command_line_spares_a_file_that_it_did_not_write(tmp_path, capsys):
    raw, other = tmp_path / "raw.csv", tmp_path / "other.txt"
    RAW.to_csv(raw, index=False)
    RAW.to_csv(other, index=False)

    assert main(["audit", str(raw), "-o", str(other)]) != 0

    assert "--overwrite" in capsys.readouterr().err
    assert len(pd.read_csv(other)) == len(RAW)
    assert main(["audit", str(raw), "-o", str(other), "--overwrite"]) == 0

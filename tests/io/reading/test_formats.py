import gzip

import pandas as pd
import pytest

import privnb
from privnb._io._reading import _files
from tests.support import shared_file

pytestmark = pytest.mark.filterwarnings("error::privnb.PrivnbWarning")

TABLE = pd.DataFrame(
    {
        "zip": ["01002", "10027", "60614"],
        "country": ["NA", None, "FR"],
        "born": pd.to_datetime(["1990-01-31", "1985-12-02", None]),
        "cost": [1.234, None, 5.678],
        "children": [0, 3, 1],
    }
)
WRITERS = {
    "a.tsv": lambda path: TABLE.to_csv(path, sep="\t", index=False),
    "a.xlsx": lambda path: TABLE.to_excel(path, index=False),
    "a.parquet": lambda path: TABLE.set_index("zip").to_parquet(path),
    "a.feather": TABLE.to_feather,
    "a.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True, date_format="iso"),
    "a.dta": lambda path: TABLE.fillna({"country": ""}).to_stata(path, write_index=False),
}


def cells(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_cells(tmp_path, name):
    WRITERS[name](tmp_path / name)
    options = {"decimal": "."} if name == "a.tsv" else {}
    assert cells(privnb.read(tmp_path / name, **options)) == cells(TABLE)


def test_the_sample_reads_alike_as_text_and_as_a_workbook():
    table = privnb.read(shared_file("data/files/visits.csv"))
    pd.testing.assert_frame_equal(privnb.read(shared_file("data/files/visits.xlsx")), table)
    assert "01002" in set(table["postal_code"])
    assert table["country"].notna().all()


def test_the_largest_sheet_is_read_unless_another_is_named(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"note": ["generated"]}).to_excel(book, sheet_name="About", index=False)
        TABLE.to_excel(book, sheet_name="Visits", index=False)
    with pytest.warns(privnb.PrivnbWarning, match="'Visits', was read"):
        assert cells(privnb.read(path)) == cells(TABLE)
    assert list(privnb.read(path, sheet="About")) == list(privnb.read(path, sheet=0)) == ["note"]
    with pytest.raises(privnb.InputError, match="'About' and 'Visits'"):
        privnb.read(path, sheet="Patients")


def test_long_json_identifiers_stay_distinct(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": 9007199254740993}\n{"id": 9007199254740992}\n{}\n')
    assert privnb.read(tmp_path / "a.jsonl")["id"].nunique() == 2


@pytest.mark.parametrize("name", [*list(WRITERS)[1:], "a.csv.gz", "a.zip"])
def test_a_damaged_file_is_refused_by_name(tmp_path, name):
    (tmp_path / name).write_text("SECRET, and nothing else")
    with pytest.raises(privnb.InputError, match=name) as refusal:
        privnb.read(tmp_path / name)
    assert "SECRET" not in str(refusal.value)


def test_only_local_files_are_opened(tmp_path):
    with pytest.raises(privnb.InputError, match="local files only"):
        privnb.read("memory://visits.parquet")
    with pytest.raises(privnb.InputError, match="no file at"):
        privnb.read(tmp_path / "absent.csv")


@pytest.mark.parametrize("name", WRITERS)
def test_an_oversized_file_is_sent_to_dask_unread(tmp_path, name):
    with (tmp_path / name).open("wb") as sparse:
        sparse.truncate(2001 * 10**6)
    with pytest.raises(privnb.InputError, match="Dask"):
        privnb.read(tmp_path / name)


def test_the_limit_holds_for_the_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setitem(_files._MOST_MEGABYTES, "text", 1)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"a,b\n" * 300_000))
    with pytest.raises(privnb.InputError, match="Dask"):
        privnb.read(tmp_path / "a.csv.gz")


def test_a_folder_is_sent_to_study(tmp_path):
    with pytest.raises(privnb.InputError, match=r"is a folder.*privnb\.Study"):
        privnb.read(tmp_path)

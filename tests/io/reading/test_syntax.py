"""Quotes, scripts, packing, and files that are no table as they stand."""

import io
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

import privnb

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


@pytest.mark.parametrize(
    "notes",
    [
        ['"tall', "b", "c"],
        ['"tall', "b", 'six foot 2"'],
        ['"Bo" said so', '"b"', "b"],
        ['"', '"', "c"],
    ],
)
@pytest.mark.parametrize("form", ["{n}\t{note}\tx", "{n}\tx\t{note}", "{note}\t{n}\tx"])
@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_quote_in_an_unquoted_tsv_swallows_no_row(read, notes, form, start, end):
    lines = [form.format(n=n, note=note) for n, note in [("n", "note"), *enumerate(notes)]]
    assert read(start + end.join(lines) + end, "a.tsv")["note"].tolist() == notes


@pytest.mark.parametrize("cell", ["a\tb", "a\nb", '"a'])
def test_a_tsv_with_standard_quotes(read, cell):
    table = pd.DataFrame({"n": [1, 2, 3], "note": cell, "x": "y"})
    pd.testing.assert_frame_equal(read(table.to_csv(sep="\t", index=False), "a.tsv"), table)


@pytest.mark.parametrize("cells", [["a;b", "a;b", "c;d"], ["a|b", "c", "b|d", "e|f", "a|c"]])
def test_one_column_of_lists_is_not_split(read, cells):
    assert read("\n".join(["tags", *cells]))["tags"].tolist() == cells


@pytest.mark.parametrize(
    ("written", "cell"),
    [
        (' "a, b" ', "a, b"),
        ('"Bo" Yu', '"Bo" Yu'),
        (r'"a \"b\", c"', 'a "b", c'),
        ('"a\r\nb"', "a\nb"),
        ("5'2\"", "5'2\""),
    ],
)
def test_quotes_as_exports_write_them(read, written, cell):
    assert read(f'n,x,y\n1,{written},2\n3,"c",4\n')["x"].tolist() == [cell, "c"]


def test_an_open_quote_is_not_closed_by_a_later_cells(read):
    with pytest.raises(privnb.InputError, match="row 2 is never closed"):
        read('n,x\n1,"a\n2,b\n3,"c"\n')


@pytest.mark.parametrize("size", [140_000, 2_500_000])
@pytest.mark.parametrize("piece", ["word ", 'a; "b",\n'])
def test_a_very_long_cell(read, size, piece):
    table = pd.DataFrame({"n": [1, 2], "text": [piece * (size // len(piece)) + "end", "short"]})
    pd.testing.assert_frame_equal(read(table.to_csv(index=False)), table)


def test_short_rows_keep_their_places(read):
    table = read('a,b,c\n1,x,2\n3\n4,"y\nz"\n5,w,6,\n7,v,8\n')
    assert table["a"].tolist() == [1, 3, 4, 5, 7]
    assert table["b"].fillna("").tolist() == ["x", "", "y\nz", "w", "v"]


def test_a_separator_outside_ascii(read):
    assert read('a§b\n"x§y"§2\n', sep="§").iloc[0].tolist() == ["x§y", 2]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "姓名,性别\n张三,男\n李四,女\n"),
        ("big5", "姓名,性別\n陳大文,男\n林小美,女\n"),
        ("shift_jis", "氏名,性別\n山田太郎,男\n佐藤花子,女\n"),
        ("cp1251", "имя,город\nИван,Москва\nМария,Казань\n"),  # noqa: RUF001
        ("cp949", "이름,성별\n김철수,남\n이영희,여\n"),
        ("cp1250", "imię,miasto\nŁukasz,Kraków\nMałgorzata,Gdańsk\n"),
        ("cp1252", "name,pay\nMuñoz,£5\nHélène,£6\n"),
        ("utf-8", "name,town\nJosé,x\n"),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 20_000])
def test_any_script_gives_the_table_that_utf8_gives(read, encoding, text, plain_rows):
    text = "first,second\n" + "somebody,somewhere\n" * plain_rows + text
    expected = pd.read_csv(io.StringIO(text))
    pd.testing.assert_frame_equal(read(text.encode(encoding)), expected)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "1 200\n1 300\n12 400\n"),
        ("a.csv", "1 200\n1 300\n12 400\n"),
        ("a.txt", "# Nodes: 5, edges: 3\n% more\n  1   200\r\n  1   300 \r\n 12   400"),
        ("a.txt", "source target\n1 200\n1 300\n12 400\n"),
        ("a.txt", "# Graph\n# From\tTo\n1\t200\n1\t300\n12\t400\n"),
        ("a.edgelist", "1 200 {}\n1 300 {'weight': 2}\n12 400 {}\n"),
    ],
)
def test_an_edge_list_keeps_every_edge(read, name, text):
    assert read(text, name).iloc[:, :2].to_numpy().tolist() == [[1, 200], [1, 300], [12, 400]]


def test_rs_row_names_do_not_shift_the_columns(read):
    table = read('"name" "age"\n"1" "Bo Yu" 30\n"2" "Al" 41\n', "a.txt")
    assert table[["name", "age"]].to_numpy().tolist() == [["Bo Yu", 30], ["Al", 41]]


@pytest.mark.parametrize("cells", [["1 200", "13 400"], ["1,5", "2,25"]])
def test_one_column_of_numbers_is_not_split(read, cells):
    assert read("\n".join(["pay", *cells]))["pay"].tolist() in ([1200, 13400], [1.5, 2.25])


def test_gpx_gives_traces(read):
    point = '<trkpt lat="1.5" lon="-2.125"><ele>3</ele><time>2024-01-01T10:00:00Z</time></trkpt>'
    track = f"<trk><name>Run</name><trkseg>{point}</trkseg></trk>"
    table = read(f'<gpx xmlns="http://www.topografix.com/GPX/1/1">{track * 2}</gpx>', "walk.gpx")
    assert table["track"].tolist() == [1, 2]
    first = ["walk", 1.5, -2.125, pd.Timestamp("2024-01-01T10:00Z")]
    assert table.loc[0, ["user", "lat", "lon", "time"]].tolist() == first


def test_zstandard(read):
    packed = pa.compress(b"a,b\n" + b"1,2\n" * 999, "zstd", asbytes=True)
    assert read(packed, "a.csv.zst").shape == (999, 2)
    with pytest.raises(privnb.InputError, match="damaged"):
        read(packed[:-3], "a.csv.zst")


def test_a_workbook_whose_zip_records_disagree_on_the_time(read):
    file = io.BytesIO()
    pd.DataFrame({"age": [30, 41]}).to_excel(file, index=False)
    raw = bytearray(file.getvalue())
    for part in zipfile.ZipFile(file).infolist():
        raw[part.header_offset + 10] ^= 1
    assert read(bytes(raw), "a.xlsx")["age"].tolist() == [30, 41]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "SECRET bob\nbob carol\n", "sep=' '"),
        ("a.kml", '<?xml version="1.0"?>\n<kml>SECRET</kml>', "XML"),
        ("a.csv", "<!DOCTYPE html>\n<p>SECRET</p>", "web page"),
        ("a.xls", "<table><tr><td>SECRET</td></tr></table>", "web page"),
        ("a.txt", '{"name": "SECRET"}\n', "JSON"),
        ("a.csv", b"\x1f\x8b\x08SECRET", "gzip"),
        ("a.csv", b"PK\x03\x04SECRET", "workbook"),
        ("a.gpx", "<gpx><trk>SECRET", "well-formed"),
        ("a.gpx", "<gpx>SECRET</gpx>", "no points"),
        ("a.tar.gz", "SECRET", "archive"),
    ],
)
def test_what_is_no_table_is_refused_with_its_true_cause(read, name, content, cause):
    with pytest.raises(privnb.InputError, match=cause) as refusal:
        read(content, name)
    assert "SECRET" not in str(refusal.value)

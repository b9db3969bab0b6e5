import csv
import gzip
import io
import warnings

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb

pytestmark = pytest.mark.filterwarnings("error::privnb.PrivnbWarning")

CLEAN = (
    "zip,country,town,born,cost,children\n"
    "01002,NA,Zürich,1990-01-31,1234.5,0\n"
    '10027,US,"Paris, TX",1985-12-02,80.25,3\n'
    "60614,FR,Orléans,2001-03-13,,1\n"
)
TABLE = pd.DataFrame(
    {
        "zip": ["01002", "10027", "60614"],
        "country": ["NA", "US", "FR"],
        "town": ["Zürich", "Paris, TX", "Orléans"],
        "born": pd.to_datetime(["1990-01-31", "1985-12-02", "2001-03-13"]).as_unit("us"),
        "cost": [1234.5, 80.25, None],
        "children": [0, 3, 1],
    }
)


def column_of(*cells):
    return "who;x\n" + "".join(f"p{row};{cell}\n" for row, cell in enumerate(cells))


def rewritten(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


ORDINARY = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": rewritten(delimiter="\t").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "pipes": rewritten(delimiter="|"),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "padded": rewritten(delimiter=";").replace(";", " ;\u00a0"),
    "split accents": CLEAN.replace("ü", "u\u0308"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "German": rewritten(delimiter=";").replace("1234.5", "1.234,5").replace("80.25", "80,25"),
    "zeros guarded for Excel": CLEAN.replace("01002", '="01002"'),
    "missing spelled out": CLEAN.replace(",,", ",#N/A,"),
}


@pytest.mark.parametrize("form", ORDINARY)
def test_an_ordinary_form_gives_the_clean_table_without_a_word(read, form):
    pd.testing.assert_frame_equal(read(ORDINARY[form]), TABLE)


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (CLEAN.encode("cp1252"), "cp1252"),
        ("Visits, by town\nExported,2025-01-01\n\n" + CLEAN, "Skipped 2 rows"),
        ("sep=;\n" + rewritten(delimiter=";"), "Skipped 1 row"),
        (CLEAN + CLEAN.splitlines()[0], "repeated the header"),
    ],
)
def test_a_form_that_needs_a_judgement_gives_the_clean_table_and_says_so(read, content, notice):
    with pytest.warns(privnb.PrivnbWarning, match=notice):
        pd.testing.assert_frame_equal(read(content), TABLE)


def test_a_packed_file_reads_like_the_plain_one(read):
    pd.testing.assert_frame_equal(read(gzip.compress(CLEAN.encode()), "FILE.CSV.GZ"), TABLE)


@pytest.mark.parametrize(
    "form",
    ["%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%Y年%m月%d日"],
)
@pytest.mark.parametrize("clock", ["", " %H:%M", " %I:%M:%S %p"])
def test_every_date_spelling_gives_the_same_dates(read, form, clock):
    dates = TABLE["born"] + pd.Timedelta("15h30min" if clock else "0h")
    table = read(column_of(*(date.strftime(form + clock) for date in dates)))
    assert table["x"].tolist() == dates.tolist()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "7"], [1234.5, 7]),
        (["1 234,5", "\u22122"], [1234.5, -2]),
        (["1e3", "0.5"], [1000, 0.5]),
        (["TRUE", "false"], [True, False]),
        (["1234567890123456", "12"], ["1234567890123456", "12"]),
        (["+4917012345", "+4917012346"], ["+4917012345", "+4917012346"]),
        (["1st", "2nd", "3rd class"], ["1st", "2nd", "3rd class"]),
        (["None", "NULL"], ["None", "NULL"]),
        (["2025-01-31T01:00+01:00", "2025-01-31T00:00Z"], [pd.Timestamp("2025-01-31T00:00Z")] * 2),
    ],
)
def test_cells_keep_their_meaning(read, cells, values):
    assert read(column_of(*cells))["x"].tolist() == values


@pytest.mark.parametrize(
    ("cells", "fix", "options", "first"),
    [
        (["01/02/2025", "03/04/2025"], "dayfirst=", {"dayfirst": True}, pd.Timestamp("2025-02-01")),
        (["1,234", "5,678"], "decimal=", {"decimal": ","}, 1.234),
        (["1.234", "5.678"], "decimal=", {"decimal": ","}, 1234),
        (["77 kg", "80 kg"], "units", {"dtype": str}, "77 kg"),
        (["1/31/25", "2/28/25"], "four-digit year", {"dtype": {"x": str}}, "1/31/25"),
        (["2025-01-31 10:00", "2025-01-31 10:00Z"], "date format", {"dtype": str}, None),
    ],
)
def test_an_ambiguous_column_stays_text_until_an_option_decides(read, cells, fix, options, first):
    with pytest.warns(privnb.PrivnbWarning, match=fix) as caught:
        assert read(column_of(*cells))["x"].tolist() == cells
    assert "'x'" in str(caught[0].message)
    assert cells[1] not in str(caught[0].message)
    assert read(column_of(*cells), **options)["x"][0] == (first or cells[0])


def test_an_ambiguous_date_follows_the_files_other_dates(read):
    with pytest.warns(privnb.PrivnbWarning, match="other columns"):
        table = read("born,seen\n31/01/1990,01/02/2025\n")
    assert table["seen"][0] == pd.Timestamp("2025-02-01")


def test_three_decimals_in_a_comma_separated_file_are_decimals(read):
    assert read("who,x\na,1.234\nb,5.678\n")["x"].tolist() == [1.234, 5.678]


@pytest.mark.parametrize(
    ("content", "notice", "rows"),
    [
        (CLEAN + "Total,,,,1314.75,4\n", "last row of data, row 5", 4),
        (CLEAN.replace("\n", "\n,,,,(EUR),\n", 1), "first row of data, row 2", 4),
        (CLEAN.replace("US,", ""), "first in row 3", 3),
        (CLEAN.replace("FR", "us"), "letter case", 3),
        (CLEAN.split("\n", 1)[1], "read as data", 3),
        ("who,2020\na,1999\nb,2001\n", "header=False", 2),
        ("who,birth_date\na,36963\nb,34216\n", "serials", 2),
        (",a,b\n0,5,6\n1,7,8\n", "no name", 2),
    ],
)
def test_a_doubtful_file_is_kept_whole_with_a_notice(read, content, notice, rows):
    with pytest.warns(privnb.PrivnbWarning, match=notice):
        assert len(read(content)) == rows


def test_a_file_with_no_header_loses_no_row(read):
    table = read(CLEAN.split("\n", 1)[1], header=False)
    pd.testing.assert_frame_equal(table.set_axis(TABLE.columns, axis=1), TABLE)


def test_a_single_column_is_not_split_at_its_spaces(read):
    assert read("town\nNew York\nLe Mans\n")["town"].tolist() == ["New York", "Le Mans"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        (",,\n,,\n", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        ("a,b,c\n1,2,3\nSECRET,2,3,4\n1,2,3\n4,5,6\n", {}, "Row 3 has more cells"),
        ("a,b\n" + "1,2\n" * 9000 + "SECRET,2,3\n", {}, "Row 9,002 has more cells"),
        ('a,b\n1,2\n3,"SECRET\n5,6\n', {"sep": ","}, "row 3 is never closed"),
        ("a,b\n1,SEC\0RET\n", {}, "NUL"),
        ("SECRET,7,7\nb,2,x\n", {}, "header=False"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "encoding"),
        (CLEAN, {"encoding": "runes"}, "encoding"),
        (CLEAN, {"sep": ";;"}, "one character"),
        (CLEAN, {"sheet": "visits"}, "no use for 'sheet'"),
        (CLEAN, {"header": 40}, "Row 40"),
        (CLEAN, {"dtype": {"zap": str}}, "Did you mean 'zip'"),
        (CLEAN, {"dtype": {"zip": "wholesome"}}, "types that pandas knows"),
        (column_of("SECRET", "a"), {"dtype": {"x": float}}, "Column 'x'"),
        (column_of("1.5", "2"), {"dtype": {"x": int}}, "Column 'x'"),
        (column_of("300", "2"), {"dtype": {"x": "int8"}}, "Column 'x'"),
        (column_of("no", "yes"), {"dtype": {"x": bool}}, "Column 'x'"),
        (column_of("01/02/2025"), {"dtype": {"x": "datetime64[s]"}}, "dayfirst="),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_refusal_names_the_cause_and_no_cell(read, content, options, cause):
    with pytest.raises(privnb.InputError, match=cause) as refusal:
        read(content, **options)
    assert "SECRET" not in str(refusal.value)


def test_dtype_overrules_the_guess(read):
    table = read(CLEAN, dtype={"zip": int, "cost": str, "country": "category"})
    assert table["zip"].tolist() == [1002, 10027, 60614]
    assert table["cost"].isna().tolist() == [False, False, True]
    assert table["cost"][0] == "1234.5"
    assert table["country"].dtype == "category"


@given(
    words=st.lists(st.from_regex(r'q[a-zé,;" \n]{0,6}z', fullmatch=True), min_size=3, max_size=9),
    sep=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, words, sep, line_end):
    table = pd.DataFrame({"word": words, "n": range(len(words)), "half": 0.5})
    path = tmp_path_factory.mktemp("written") / "file.csv"
    table.to_csv(path, sep=sep, lineterminator=line_end, index=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", privnb.PrivnbWarning)
        pd.testing.assert_frame_equal(privnb.read(path), table)

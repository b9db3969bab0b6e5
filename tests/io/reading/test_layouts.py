"""Every person is a row, and every row is a person."""

import csv
import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from tests.support import shared_file

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

NAMES = ["Name", "Job", "Age", "Sex"]
PEOPLE = [[f"Giv{letter}", "cook", 30 + n, "FM"[n % 2]] for n, letter in enumerate("abcdef")]


def as_csv(rows, padded=False, **dialect):
    width = max(map(len, rows)) if padded else 0
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([*row, *[""] * (width - len(row))] for row in rows)
    return text.getvalue()


def as_workbook(rows, title="Sheet"):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.title = title
    for row in rows:
        book.active.append([None if cell == "" else cell for cell in row])
    for row in book.active.iter_rows():
        for cell in row:
            cell.data_type = "s" if cell.data_type == "e" else cell.data_type
    book.save(file)
    return file.getvalue()


@pytest.fixture(params=["csv", "Excel's csv", "xlsx"])
def read_rows(request, read):
    if request.param == "xlsx":
        return lambda rows: read(as_workbook(rows), "a.xlsx")
    if request.param == "csv":
        return lambda rows: read(as_csv(rows))
    return lambda rows: read("\ufeff" + as_csv(rows, padded=True))


@pytest.mark.parametrize(
    ("name", "rows", "last"),
    [
        ("qualtrics.csv", 30, "Q2"),
        ("surveymonkey_multi.csv", 10, "Pets kept - Fish"),
        ("titles.xlsx", 10, "Sex"),
        ("duplicate_names.csv", 2, "score.1"),
        ("edges.txt", 4, "column 2"),
        ("edges3.txt", 4, "column 2"),
        ("walk.gpx", 8, "time"),
        ("zip_times.xlsx", 2, "age"),
        ("gbk.csv", 24, "年龄"),
    ],
)
def test_the_samples(name, rows, last):
    table = privnb.read(shared_file(f"data/files/{name}"))
    assert (len(table), table.columns[-1]) == (rows, last)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([["Clinic"], ["Site", "North", "Year", 2024], []], [[], ["Source: us"], ["Ages in May"]]),
        ([["Site", "North", "Year", 2024], []], [[], ["Ages are at the end of the year"]]),
        ([["Clinic"], ["Site", "North", "Year", 2024]], [["Note: invented"]]),
        ([["Clinic"], ["Site", "North", "Lead", "Bo"], []], [[], ["* provisional"]]),
        ([["Site:", "North", "Year:", 2024], ["Lead:", "Bo", "Ward:", "East"], []], []),
    ],
)
def test_titles_and_footnotes_are_no_people(read_rows, above, below):
    table = read_rows([*above, NAMES, *PEOPLE, *below])
    pd.testing.assert_frame_equal(table, pd.DataFrame(PEOPLE, columns=NAMES))


@pytest.mark.parametrize(
    "rows",
    [
        [NAMES, [], ["Ann", "clerk", "unknown", "X"], *PEOPLE],
        [NAMES, ["Ann", "clerk", "unknown", "X"], *PEOPLE],
        [NAMES, ["", "clerk", "", ""], *PEOPLE],
        [NAMES, *PEOPLE, [], ["Ann Lee"]],
        [NAMES, *PEOPLE, ["Ann van der Lee"]],
        [["Name", "", "", "Sex"], *PEOPLE],
        [["Name", "", "Sex", "Town"], *([name, job, sex, "Ayr"] for name, job, _, sex in PEOPLE)],
        [NAMES, PEOPLE[0], [], ["Ann", "clerk", "forty", "X"], *PEOPLE[1:]],
        [[f"{name}:" for name in NAMES], ["Ann", "clerk", "forty", "X"], *PEOPLE],
        [NAMES, ["Ann", "clerk", "forty?", "X"], *PEOPLE],
        [NAMES, *PEOPLE, ["****1003"], ["****1004"]],
        [NAMES, *PEOPLE, ["Note: I was ill"], ["Ann"]],
        [["Id", "Age", "Sex"], [1, 30, "M"], [2, 31, "F"], [], ["P3"], [4], [5]],
        [["land", 2019, 2020], ["A", "secret", "none yet"], ["B", 1, 2], ["C", 3, 4]],
    ],
)
def test_an_odd_record_is_kept(read_rows, rows):
    assert len(read_rows(rows)) == len([row for row in rows if row]) - 1


@pytest.mark.parametrize("note", [["check"], ["", "check", "moved away"], [7, 8, 9]])
@pytest.mark.parametrize("at", [1, 3, 5])
@pytest.mark.parametrize("places", [[0, 2, 3], [0, 1, 3], [0, 1, 2, 3]])
def test_a_note_in_the_margin_never_makes_a_person_the_header(read_rows, places, at, note):
    rows = [[row[place] for place in places] for row in [NAMES, *PEOPLE]]
    rows[at + 1] += note
    with pytest.raises(privnb.InputError, match="more cells than the header in row 1,"):
        read_rows(rows)


@pytest.mark.parametrize("places", [[0, 2], [0, 1, 3], [0, 1, 2, 3]])
def test_the_first_person_of_a_file_with_no_header_is_a_row(read, places):
    table = read(as_csv([[row[place] for place in places] for row in PEOPLE]))
    assert (len(table), table.columns[0]) == (len(PEOPLE), "column 1")


def test_an_edge_list_of_names_keeps_its_first_edge(read):
    assert len(read("oak elm\nash elm\nyew oak\n", "trees.edgelist")) == 3


@pytest.mark.parametrize("text", ["age group\n20 years\n21 years", "home address\n12 Mill Lane"])
def test_one_column_of_several_words_is_not_split(read, text):
    assert read(text, "a.txt").shape[1] == 1


def test_qualtrics_questions_are_found_beside_a_column_that_was_added(read_rows):
    rows = [["ResponseId", "Q1", "mine"], ["Response ID", 2020, ""], ["R_1", 20, 1], ["R_2", 31, 0]]
    assert read_rows(rows)["Q1"].tolist() == [20, 31]


@pytest.mark.parametrize("import_ids", [True, False])
def test_qualtrics_questions_become_labels(read_rows, import_ids):
    names, questions = ["ResponseId", "Q1", "Q2"], ["Response ID", "Your age,\nin years", "Sex"]
    third = [[f'{{"ImportId":"{name}"}}' for name in names]] * import_ids
    table = read_rows([names, questions, *third, ["R_1", 20, "F"], ["R_2", 31, "M"]])
    assert table.to_dict("list") == {"ResponseId": ["R_1", "R_2"], "Q1": [20, 31], "Q2": [*"FM"]}
    assert table.attrs == {"labels": dict(zip(names, questions, strict=True))}


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (
            [["Respondent ID", "Age", "Pet"], ["", "Open-Ended Response", "Response"]],
            ["Age", "Pet"],
        ),
        ([["respondent_id", "Age", "Pet"], ["", "Response", "Response"]], ["Age", "Pet"]),
        ([["Respondent ID", "You", ""], ["", "Age", "Pet"]], ["You - Age", "You - Pet"]),
        ([["Id", "You", ""], ["", "Age", "Pet"]], ["You - Age", "You - Pet"]),
    ],
)
def test_surveymonkeys_choices_join_their_questions(read_rows, header, names):
    table = read_rows([*header, [1, 20, "Cat"], [2, 31, "Dog"]])
    assert table.iloc[:, 1:].to_dict("list") == {names[0]: [20, 31], names[1]: ["Cat", "Dog"]}
    assert not table.attrs


def test_repeated_names_are_numbered(read_rows):
    table = read_rows([["a", "a", "a.1", "a"], [1, 2, 3, 4]])
    assert table.iloc[0].to_dict() == {"a": 1, "a.2": 2, "a.1": 3, "a.3": 4}


def test_a_table_of_numbers_with_no_header_loses_no_row(read):
    assert read("7,200\n7,300\n12,4\n")["column 2"].tolist() == [200, 300, 4]
    assert list(read("2019,2020\n7,300\n12,4\n")) == ["2019", "2020"]


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_a_releases_blank_records_are_rows_wherever_they_stand(read, suffix, width):
    sep = "\t" if suffix == "tsv" else ","
    names, full = ["a", "b", "c"][:width], ["x", "1", "2"][:width]
    blank = ["#N/A"] * width if suffix == "xlsx" else ['""', "", ""][:width]
    rows = [names, blank, full, [""] * width, blank, full, blank]
    text = "\ufeff" + "".join(sep.join(row) + "\r\n" for row in rows)
    table = read(as_workbook(rows, "release") if suffix == "xlsx" else text, f"a.{suffix}")
    assert table.isna().all(axis=1).tolist() == [True, False, True, False, True]


def test_an_empty_row_with_every_cell_quoted_is_dropped(read):
    assert len(read('"a","b"\n"",""\n"x","1"\n')) == 1


ODD_CELLS = ["", "a", "b", "1", "2020", "Response", "Source: x", "Why?", "a;b", "a|b", "1 200", "#"]
ODD_CELLS += ['"', '"a', "a,b", "a\tb", "a\nb", "a\r\nb", "<html>", "sep=;"]


@given(data=st.data(), width=st.integers(1, 4), suffix=st.sampled_from(["csv", "tsv"]))
def test_a_release_loses_no_row_or_column_however_odd(tmp_path_factory, data, width, suffix):
    def row(cells, **options):
        return st.lists(st.sampled_from(cells), min_size=width, max_size=width, **options)

    names = data.draw(row(["a", "b", "7", "2020", "x y", "# n", "a,b", "Why?"], unique=True))
    rows = data.draw(st.lists(row(ODD_CELLS).filter(any), min_size=1, max_size=5))
    path = tmp_path_factory.mktemp("release") / f"a.{suffix}"
    text = as_csv([names, *rows], delimiter="," if suffix == "csv" else "\t")
    path.write_bytes(text.encode("utf-8-sig"))
    table = privnb.read(path, dtype=str)
    assert [list(table), *table.fillna("").to_numpy().tolist()] == [names, *rows]


def test_columns_of_ticks_keep_their_names(read):
    assert list(read("who,Cat,Dog\nx,Cat,\ny,,Dog\nz,Cat,Dog\n")) == ["who", "Cat", "Dog"]


def test_a_title_above_one_column_of_numbers_is_skipped(read):
    assert read("Our study\n\nage\n30\n41\n").to_dict("list") == {"age": [30, 41]}


@pytest.mark.parametrize("first", ["Ann,unknown,F,900", "Ann,30.5,F,900"])
def test_a_first_person_with_an_odd_cell_is_no_header(read, first):
    table = read(f"{first}\nBo,31,M,800\nCy,32,F,700\n")
    assert table["column 1"].tolist() == ["Ann", "Bo", "Cy"]

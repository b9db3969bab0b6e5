"""Stata, SPSS and SAS. pyreadstat cannot write what is in ``samples``, so ReadStat itself did."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import privnb
from privnb._io._reading._typed import _refusals
from tests.support import shared_file

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

SAMPLES = Path(__file__).with_name("samples")
WRITERS = {
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "zsav": lambda *args, **options: pyreadstat.write_sav(*args, compress=True, **options),
    "por": pyreadstat.write_por,
    "xpt": pyreadstat.write_xport,
}
AGES = list(range(20, 60))


@pytest.fixture
def write(tmp_path):
    def write_file(extension, columns, **options):
        path = tmp_path / f"a.{extension}"
        WRITERS[extension](pd.DataFrame(columns), str(path), **options)
        return path

    return write_file


@pytest.fixture(params=["dta", "sav"])
def labelled(request, write):
    """Reads one column of codes back from a file that labels them."""

    def read_back(codes, labels):
        return privnb.read(write(request.param, {"x": codes}, variable_value_labels={"x": labels}))

    return read_back


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column.astype(object)]


@pytest.mark.parametrize("extension", WRITERS)
def test_each_format_is_read_audited_and_released(write, extension):
    columns = {"AGE": AGES, "ZIP": ["01067", "1067", "", "NA"] * 10, "COST": [1.5, np.nan] * 20}
    table = privnb.read(write(extension, columns, column_labels={"AGE": "Age in years"}))
    assert table["AGE"].dtype == np.int64 and table["AGE"].tolist() == AGES
    assert cells(table["ZIP"])[:4] == ["01067", "1067", None, "NA"]
    assert cells(table["COST"])[:2] == [1.5, None]
    assert table.attrs == {"labels": {"AGE": "Age in years"}}
    assert table.priv.audit().k == 1
    release = table.priv.anonymize(5).data
    assert release.value_counts(dropna=False).min() >= 5 and release.attrs == {}
    assert privnb.read(write(extension, columns, file_label="SECRET")).attrs == {}


def test_the_samples_keep_four_values_and_a_numeric_age():
    repeated = privnb.read(shared_file("data/files/repeated_labels.dta"))
    assert repeated["ethnic"].tolist() == ["A", "B", "Other (98)", "Other (99)"]
    partly = privnb.read(shared_file("data/files/partly_labelled.dta"))
    assert list(partly) == ["age", "inc", "sex"] and set(partly["sex"]) == {"m", "f"}
    assert (partly["age"].max(), partly["age"].isna().sum()) == (79, 5)
    assert (partly["inc"].min(), partly["inc"].isna().sum()) == (1002, 5)


@pytest.mark.parametrize("extension", ["dta", "sav"])
@pytest.mark.parametrize("labelled_codes", [10, 9])
def test_labels_give_the_release_that_csv_gives(write, tmp_path, extension, labelled_codes):
    labels = {code: f"illness {'qwertyuiop'[code]}" for code in range(labelled_codes)}
    codes = np.random.default_rng(0).integers(0, 10, 400)
    ages = 20 + 10 * (codes % 5) + codes // 5  # each age has one illness
    path = write(extension, {"age": ages, "dx": codes}, variable_value_labels={"dx": labels})
    exported = pd.DataFrame({"age": ages, "dx": [labels.get(code, code) for code in codes]})
    exported.to_csv(tmp_path / "a.csv", index=False)

    releases = [
        privnb.read(each).priv.anonymize(5, qi=["age"], sensitive=["dx"], t=0.3).data
        for each in (path, tmp_path / "a.csv")
    ]

    ours, from_csv = (each.sort_values(["age", "dx"], ignore_index=True) for each in releases)
    pd.testing.assert_frame_equal(ours, from_csv)
    shares = pd.crosstab(ours["age"], ours["dx"], normalize="index")
    assert (shares - ours["dx"].value_counts(normalize=True)).abs().sum(axis=1).max() / 2 <= 0.3


@pytest.mark.parametrize(
    ("codes", "labels", "expected"),
    [
        ([1, 2, 3], {1: "3", 2: "b", 4: "c"}, ["3 (1)", "b", "3 (3)"]),
        ([1, 2, 3], {1: "a", 2: "a", 3: "a (1)"}, ["a (1) (1)", "a (2)", "a (1) (3)"]),
        ([1, 2, 3, 4, 5], {1: "Not at all", 5: "Fully"}, [1, 2, 3, 4, 5]),
        ([18, 19, 99], {18: "18", 19: "19", 99: "99 or older"}, [18, 19, 99]),
        ([-1, 0, 1], {-1: "Left", 1: "Right"}, ["Left", "0", "Right"]),
        ([1, 2], {1: "Granted", 2: "Refused"}, ["Granted", "Refused"]),
        ([2, 9], {1: "DE", 2: "DK", 3: "FR", 9: "No answer"}, ["DK", "No answer (missing)"]),
        ([1, 3], {1: "Yes", 2: "No", 3: "Refused"}, ["Yes", "Refused (missing)"]),
        ([30, 40, 999], {999: "Don\u2019t know"}, [30, 40, None]),
    ],
)
def test_labels_name_answers_and_leave_measurements_alone(labelled, codes, labels, expected):
    assert {name: cells(column) for name, column in labelled(codes, labels).items()} == {
        "x": expected
    }


@pytest.mark.parametrize("code", [999, -9])
def test_a_code_outside_a_measurement_is_set_aside_in_any_language(labelled, code):
    table = labelled([*AGES, code], {code: "Ei vastausta"})
    assert cells(table["x"]) == [*AGES, None]
    assert cells(table["x_missing"]) == [None] * 40 + ["Ei vastausta (missing)"]


def test_statas_missing_codes_stay_apart(write):
    columns = {"x": [1, "a", "b", np.nan], "none": ["a", "b", "b", np.nan]}
    tags = {"x": ["a", "b"], "none": ["a", "b"]}
    table = privnb.read(write("dta", columns, missing_user_values=tags))
    assert cells(table["x"]) == ["1", ".a (missing)", ".b (missing)", None]
    assert cells(table["none"]) == [".a (missing)", ".b (missing)", ".b (missing)", None]
    assert table.priv.audit(["x"]).k == 1


@pytest.mark.parametrize(
    ("extension", "codes", "declared"),
    [
        ("dta", ["a", "b"], {"missing_user_values": {"age": ["a", "b"]}}),
        ("sav", [120, 130], {"missing_ranges": {"age": [120, 130]}}),
        ("sav", [120, 130], {"missing_ranges": {"age": [{"lo": 100, "hi": np.inf}]}}),
    ],
)
def test_an_age_stays_a_number_with_its_missing_codes_beside_it(write, extension, codes, declared):
    labels = {"age": dict(zip(codes, ["Hung up", "Forgot"], strict=True))}
    ages = [*AGES * 5, *codes, *[np.nan] * 5]
    table = privnb.read(write(extension, {"age": ages}, variable_value_labels=labels, **declared))
    assert table["age"].mean() == 39.5
    assert cells(table["age_missing"])[199:203] == [
        None,
        "Hung up (missing)",
        "Forgot (missing)",
        None,
    ]
    assert table.priv.audit().k == 1
    assert table.priv.anonymize(5).data.value_counts(dropna=False).min() >= 5


def test_a_missing_code_is_no_second_income(write):
    columns = {"town": ["a"] * 2 + ["b"] * 40, "income": [500, 9999, *AGES]}
    table = privnb.read(write("sav", columns, missing_ranges={"income": [9999]}))
    assert table.priv.audit(["town"], sensitive=["income"]).l == 1


def test_text_has_labels_and_missing_codes_too(write):
    options = {"variable_value_labels": {"x": {"m": "Male"}}, "missing_ranges": {"x": ["?"]}}
    table = privnb.read(write("sav", {"x": ["m", "x", "?", ""]}, **options))
    assert cells(table["x"]) == ["Male", "x", "? (missing)", None]


def test_a_portable_file_keeps_its_labels_and_missing_codes():
    table = privnb.read(SAMPLES / "survey.por")
    assert cells(table["SMOKES"]) == ["Yes", "No", "Unsure (missing)", "Withheld (missing)", None]


@pytest.mark.parametrize("catalogue", ["survey.sas7bcat", "formats.sas7bcat"])
def test_sas_takes_labels_from_the_catalogue_beside_it(tmp_path, catalogue):
    path = shutil.copy(SAMPLES / "survey.sas7bdat", tmp_path)
    assert privnb.read(path)["sex"].tolist() == [1, 2, 2, 1]
    shutil.copy(SAMPLES / "survey.sas7bcat", tmp_path / catalogue)
    assert {name: cells(column) for name, column in privnb.read(path).items()} == {
        "sex": ["male", "female", "female", "male"],
        "town": ["Kiel", "Mainz", None, "Zürich"],
        "score": ["3", ".A (missing)", ".B (missing)", None],
        "born": [*pd.to_datetime(["1960-01-01", "2020-01-01", "1959-12-31"]), None],
    }
    (tmp_path / catalogue).write_text("no catalogue")
    with pytest.raises(privnb.InputError, match=f"labels are in '{catalogue}'"):
        privnb.read(path)


def test_a_transport_file_keeps_its_missing_codes(write):
    path = write("xpt", {"x": [1, np.nan, np.nan]})
    blank = b"." + bytes(7)
    path.write_bytes(path.read_bytes().replace(blank * 2, b"A" + bytes(7) + b"B" + bytes(7)))
    assert privnb.read(path)["x"].tolist() == ["1", ".A (missing)", ".B (missing)"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: content + content[240:], "several data sets"),
        (lambda content: content[:-24], "cut short"),
        (lambda content: b"**COMPRESSED** " * 16, "CPORT"),
    ],
)
def test_a_transport_file_that_is_not_one_whole_table_is_refused(write, change, cause):
    path = write("xpt", {"age": AGES})
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(privnb.InputError, match=cause):
        privnb.read(path)


@pytest.mark.parametrize(
    ("extension", "display", "number", "expected"),
    [
        ("dta", "%tdDD/NN/CCYY", -1, pd.Timestamp("1959-12-31")),
        ("dta", "%tc", 86_400_001, pd.Timestamp("1960-01-02 00:00:00.001")),
        ("dta", "%tw", 53, pd.Timestamp("1961-01-08")),
        ("dta", "%tm", -1, pd.Timestamp("1959-12-01")),
        ("dta", "%tq", 241, pd.Timestamp("2020-04-01")),
        ("dta", "%ty", 2020, 2020),
        ("dta", "%td", 1e12, 1e12),
        ("sav", "EDATE10", 13_797_216_000, pd.Timestamp("2020-01-01")),
        ("sav", "MOYR8", 13_797_216_000, pd.Timestamp("2020-01-01")),
        ("sav", "DATETIME23.2", 13_797_216_000.25, pd.Timestamp("2020-01-01 00:00:00.25")),
        ("sav", "TIME8", 90_000, pd.Timedelta(hours=25)),
        ("xpt", "MONYY7.", 21_915, pd.Timestamp("2020-01-01")),
        ("xpt", "DATETIME20.", 86_401, pd.Timestamp("1960-01-02 00:00:01")),
        ("xpt", "TIME8.", 90_000, pd.Timedelta(hours=25)),
    ],
)
@pytest.mark.filterwarnings("error")
def test_dates_follow_their_format(write, extension, display, number, expected):
    path = write(extension, {"x": [number, np.nan]}, variable_format={"x": display})
    assert cells(privnb.read(path)["x"]) == [expected, None]


def test_a_missing_code_is_no_date(write):
    options = {"variable_format": {"x": "DATE11"}, "missing_ranges": {"x": [8, 9]}}
    table = privnb.read(write("sav", {"x": [13_797_216_000, 8, 9]}, **options))
    assert cells(table["x"]) == [pd.Timestamp("2020-01-01"), None, None]
    assert cells(table["x_missing"]) == [None, "8 (missing)", "9 (missing)"]


def test_statas_floats_read_as_typed_unless_they_may_be_rounded_ids(tmp_path):
    frame = pd.DataFrame({"dose": [1.1, np.nan], "id": [123456789, 123456790]}, dtype="float32")
    frame.to_stata(tmp_path / "a.dta", write_index=False)
    table = privnb.read(tmp_path / "a.dta")
    assert cells(table["dose"]) == [1.1, None]
    with pytest.raises(privnb.InputError, match="may have merged"):
        table.priv.audit(["dose"], person="id")


@pytest.mark.parametrize(
    ("extension", "options"), [("dta", {"version": 13}), ("sav", {}), ("xpt", {})]
)
@pytest.mark.parametrize(
    ("town", "encoding"), [("Köln", "latin-1"), ("Омск", "cp1251"), ("서울", "euc_kr")]
)
def test_an_encoding_can_be_given(write, extension, options, town, encoding):
    path = write(extension, {"town": ["QQQQ"]}, **options)
    path.write_bytes(path.read_bytes().replace(b"QQQQ", town.encode(encoding)))
    assert privnb.read(path, encoding=encoding)["town"].tolist() == [town]
    if extension != "dta":
        with pytest.raises(privnb.InputError, match="encoding='cp1252'"):
            privnb.read(path)
    with pytest.raises(privnb.InputError, match="must name an encoding"):
        privnb.read(path, encoding="western")


@pytest.mark.parametrize("extension", [*WRITERS, "sas7bdat"])
def test_a_damaged_file_is_refused_without_its_content(tmp_path, extension):
    (tmp_path / f"a.{extension}").write_text("SECRET, " * 200)
    with pytest.raises(privnb.InputError, match="damaged") as refusal:
        privnb.read(tmp_path / f"a.{extension}")
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize("extension", ["dta", "sav", "zsav", "por"])
def test_a_file_that_is_cut_short_gives_no_rows(write, extension):
    path = write(extension, {"AGE": np.random.default_rng(0).random(2000)})
    path.write_bytes(path.read_bytes()[:-4000])
    with pytest.raises(privnb.InputError):
        privnb.read(path)


def test_a_small_file_of_too_many_cells_is_refused(write, monkeypatch):
    monkeypatch.setattr(_refusals, "MOST_CELLS", 39)
    with pytest.raises(privnb.InputError, match="too large"):
        privnb.read(write("zsav", {"age": AGES}))


@pytest.mark.parametrize("number", [int, float])
def test_missing_codes_and_blanks_in_any_order_stay_in_their_rows(write, number):
    choices = [*map(number, AGES), *["a", "z", np.nan] * 10]
    ages = [choices[at] for at in np.random.default_rng(0).integers(len(choices), size=3000)]
    table = privnb.read(write("dta", {"age": ["a", *ages]}, missing_user_values={"age": [*"az"]}))
    assert cells(table["age"])[1:] == [age if age in AGES else None for age in ages]
    assert cells(table["age_missing"])[1:] == [
        f".{age} (missing)" if isinstance(age, str) else None for age in ages
    ]


@pytest.mark.parametrize("version", [117, 118, 119])
def test_statas_long_text_is_whole(tmp_path, version):
    notes = pd.DataFrame({"note": ["a" * 3000, "b"]})
    notes.to_stata(tmp_path / "a.dta", version=version, write_index=False)
    pd.testing.assert_frame_equal(privnb.read(tmp_path / "a.dta"), notes)

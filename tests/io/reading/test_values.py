"""Different values stay different, and measurements and dates get their types."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from tests.support import shared_file

pytestmark = pytest.mark.filterwarnings("error::privnb.PrivnbWarning")


@pytest.fixture
def column(read):
    def read_column(name, cells, **options):
        rows = "".join(f'p{row},"{cell}"\n' for row, cell in enumerate(cells))
        return read(f"who,{name}\n{rows}", **options)[name]

    return read_column


@pytest.mark.parametrize(("name", "alone"), [("icd9.csv", 4), ("ecodes.csv", 4)])
def test_the_samples_of_codes_keep_their_unique_rows(name, alone):
    table = privnb.read(shared_file(f"data/files/{name}"))
    assert (~table.duplicated(keep=False)).sum() == alone


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("icd9", ["250.10", "401.9"]),
        ("x", ["250.1", "250.10", "401"]),
        ("dx2", ["38.9", "38.90"]),
        ("version", ["3.1", "3.10", "3.9"]),
        ("x", ["1.1", "1.9", "1.10", "1.11"]),
        ("x", ["1E2", "3E4"]),
        ("x", ["1e2", "100", "0.5"]),
        ("x", ["1e400", "2e400", "0.5"]),
        ("x", ["1e-400", "0.0"]),
        ("weight", ["0.12345678901234567891", "0.12345678901234567892"]),
        ("x", ["9007199254740993.0", "9007199254740992.0"]),
        ("x", ["9,007,199,254,740,993", "9,007,199,254,740,992"]),
        ("x", ["0x1F", "31"]),
    ],
)
def test_cells_that_would_merge_stay_text(column, name, cells):
    assert column(name, cells).tolist() == cells


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["2.5", "2.50", "3"]),
        ("dose", ["2.1", "2.10", "3"]),
        ("height", ["170.5", "170.50", "181"]),
        ("diagnosis_age", ["41.5", "60.25"]),
        ("region_code", ["1", "20"]),
        ("patient_id", ["1.0", "2.0"]),
        ("x", ["1e+05", "100000", "1.5E3"]),
        ("x", ["0.1", "0.10000000000000002", "5e-324", "1.7976931348623157e+308", "-inf"]),
        ("x", ["+1", "1.", ".5", "-0"]),
    ],
)
def test_measurements_are_numbers(column, name, cells):
    assert column(name, cells).tolist() == [float(cell) for cell in cells]


def test_a_zero_before_a_comma_makes_it_decimal(column):
    assert column("x", ["-0,125", "1,250"]).tolist() == [-0.125, 1.25]


def test_one_late_cell_decides_a_long_column(column):
    assert column("x", [*range(1, 2000), "007", 5]).iloc[-2] == "007"


def test_long_integers_are_exact_when_asked_for(column):
    assert column("x", [2**53 + 1, "", 2**53], dtype={"x": "Int64"})[0] == 2**53 + 1


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=8))
def test_floats_come_back_to_the_last_bit(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("floats") / "a.csv"
    pd.DataFrame({"x": values, "y": "a"}).to_csv(path, index=False)
    assert privnb.read(path)["x"].tolist() == values


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("x", "%d%b%Y"),
        ("x", "%d%b%Y:%H:%M:%S"),
        ("x", "%d/%m/%Y %H:%M:%S.%f"),
        ("x", "%m/%d/%Y %I:%M %p"),
        *((name, "%Y%m%d") for name in ("dob", "visitDate", "admitdate", "BRTHDT", "出生日期")),
        ("created_at", "%Y%m%d%H%M%S"),
        ("birth_date", "%d%m%Y"),
    ],
)
def test_dates_from_statistics_packages_and_registers(column, name, form):
    times = [dt.datetime(2020, 1, 31, 0, 5, 9, 120), dt.datetime(1948, 2, 29, 12, 0, 1)]
    cells = [time.strftime(form).upper() for time in times]
    found = column(name, [*cells, "NA"])
    assert found[:2].tolist() == [dt.datetime.strptime(cell, form) for cell in cells]
    assert pd.isna(found[2])


@pytest.mark.parametrize("name", ["x", "visit_id", "candidate"])
def test_eight_digits_under_another_name_are_a_number(column, name):
    assert column(name, [20200131, 20200229]).tolist() == [20200131, 20200229]


@pytest.mark.parametrize(
    "cell",
    ["30.02.2021", "31.01.2021 24:00", "2021-02-30", "01JAN20", "1500-01-01 00:00:00.000000001"],
)
def test_a_time_that_no_column_can_hold_is_not_moved(column, cell):
    with pytest.warns(privnb.PrivnbWarning, match="date format"):
        assert column("x", [cell]).tolist() == [cell]


@pytest.mark.parametrize(
    "cells",
    [
        ["2020-01-01 00:00:00.000000001", "2020-01-01 00:00:00.000000002"],
        ["0001-01-01", "9999-12-31 23:59:59.999999"],
    ],
)
def test_fine_and_distant_times_are_exact(column, cells):
    assert list(column("x", cells).to_numpy()) == [np.datetime64(cell) for cell in cells]


def test_offsets_in_any_spelling_give_utc(column):
    found = column("x", ["2020-01-01 01:00:00 +0100", "2020-01-01T00:00:00.0000000Z"])
    assert found.tolist() == [pd.Timestamp("2020-01-01T00:00Z")] * 2


@pytest.mark.parametrize("cells", [["000-11-2222", "123-45-6789"], ["40-47-84"], ["555-12-34"]])
def test_numbers_with_hyphens_bring_no_talk_of_dates(column, cells):
    assert column("x", cells).tolist() == cells


@pytest.mark.parametrize("name", ["hired", "StartDate", "closed_on"])
def test_serial_days_get_the_line_that_converts_them(column, name):
    with pytest.warns(privnb.PrivnbWarning, match="origin='1899-12-30'"):
        assert column(name, [43528, 44137]).tolist() == [43528, 44137]


def test_long_json_integers_among_floats_stay_distinct(read):
    table = read('[{"x": 9007199254740993}, {"x": 9007199254740992}, {"x": 0.5}]', "a.json")
    assert table["x"].nunique() == 3


def test_the_table_can_be_changed_in_place(read):
    table = read("a,b,c,d,e\n1,2.5,2020-01-31,x,true\n2,3.5,2020-02-01,y,false\n")
    for name in table:
        table.loc[0, name] = table.loc[1, name]
    assert table.duplicated().tolist() == [False, True]


@pytest.mark.parametrize(
    ("name", "cells", "are_codes"),
    [
        ("icd9_cost_code", "250.1 250.10 401.9 428.0", True),
        ("dx_at_time_of_death", "250.1 250.10 401.9 428.0", True),
        ("x", "250.1 250.10 401.9 38.9", True),
        ("operation", "81.5 81.50 36.1 36.10", True),
        ("bmi_at_diagnosis", "27.6 28.4 27.60", False),
        ("psa_diagnosis", "4.1 12.25 7.5", False),
        ("hr", "100 100.0 112", False),
    ],
)
def test_a_name_makes_codes_only_of_what_it_is_about(read, name, cells, are_codes):
    column = read("\n".join([name, *cells.split()]))[name]
    assert column.tolist() == [cell if are_codes else float(cell) for cell in cells.split()]

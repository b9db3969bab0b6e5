"""Finding a study's structure: files, ids, dates, corrections and bad input."""

import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb import InputError, PrivnbWarning, Study
from privnb._data._people import person_ids
from privnb.study._structure._columns import canonical_ids
from tests.support import shared_file, with_images_decoded

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
PATIENTS, NOTED, DIAGNOSES = privnb.datasets.hospital(30).values()
VISITS = NOTED[["visit_id", "patient_id", "admitted", "department"]]
TABLES = {"patients": PATIENTS, "visits": VISITS, "diagnoses": DIAGNOSES[["visit_id", "code"]]}
LOG = VISITS[["patient_id", "department"]]


def owners(study, table):
    return np.append(study._schema.person_ids, None)[study._schema.people[table]].tolist()


def notices(study):
    return " ".join(study._schema.notices)


@given(st.lists(st.text("0019aAzNn/-_.+ \t:é", max_size=5) | st.sampled_from(["NA", "None"])))
def test_ids_are_spelt_as_everywhere_else(texts):
    expected = person_ids(pd.Series(texts, dtype=object)).tolist()
    assert canonical_ids(pa.array(texts, pa.large_string())).to_pylist() == expected


def test_the_shared_hospital():
    study = Study(shared_file("data/study"))
    assert study.person["patients"] == "Id"
    assert len(study.links) == 5
    assert not study.links["unmatched"].any()
    roles = study.roles()["role"]
    assert set(roles["patients"][["SSN", "DRIVERS", "FIRST", "ADDRESS"]]) == {"identifier"}
    assert set(roles["patients"][["DEATHDATE", "LAT", "HEALTHCARE_EXPENSES"]]) == {"trait"}
    assert " ".join(roles["conditions"]) == "date date key key code code"


def test_a_folder_as_people_leave_it(tmp_path):
    PATIENTS.to_excel(tmp_path / "Patients.xlsx", index=False)
    VISITS.to_csv(tmp_path / "visits.CSV.gz", sep=";", index=False, date_format="%d.%m.%Y %H:%M")
    (tmp_path / "more").mkdir()
    TABLES["diagnoses"].to_csv(tmp_path / "more" / "diagnoses.txt", sep="\t", index=False)
    (tmp_path / "labs.csv").write_text("patient_id,value\n")
    (tmp_path / "consent.pdf").write_bytes(b"%PDF-1.4")
    (tmp_path / "README.txt").write_text("Made in May, by us\nAsk first, please\nThanks, all\n")
    (tmp_path / "~$Patients.xlsx").write_bytes(b"lock")
    with pytest.warns(PrivnbWarning, match="'labs' has no rows.*'README.txt' and 'consent.pdf'"):
        study = Study(tmp_path)
    assert set(study._schema.tables) == {"Patients", "visits", "diagnoses", "labs"}
    assert list(study._schema.tables["labs"]) == ["patient_id", "value"]
    assert owners(study, "diagnoses") == DIAGNOSES.merge(VISITS)["patient_id"].str.lower().tolist()

    PATIENTS.to_csv(tmp_path / "patients.csv")
    with pytest.raises(InputError, match="each hold a table called 'patients'"):
        Study(tmp_path)
    (tmp_path / "patients.csv").write_bytes(b"%PDF-1.4")
    with pytest.raises(InputError, match=r"Cannot read 'patients\.csv'"):
        Study(tmp_path)


def test_each_sheet_of_a_workbook_is_a_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "study.xlsx") as book:
        for name, table in {"patients": PATIENTS, "visits": LOG, "blank": pd.DataFrame()}.items():
            table.to_excel(book, sheet_name=name, index=False)
    study = Study(str(tmp_path / "study.xlsx"))
    assert study.person == {"patients": "patient_id", "visits": "patient_id"}
    assert "'blank' has no rows" in notices(study)


def test_a_lone_log_has_traits_without_a_person_table():
    log = VISITS.merge(PATIENTS[["patient_id", "birth_date", "sex"]])
    study = Study(log.set_axis(range(6), axis=1))
    assert study._schema.person_table is None
    assert " ".join(study.roles()["role"]) == "key key date code trait trait"


def test_an_index_may_be_the_key_and_the_frames_are_not_changed():
    patients, visits = PATIENTS.set_index("patient_id"), LOG.assign(day="2020-01-31")
    before = patients.copy(), visits.copy()
    assert len(Study({"patients": patients, "visits": visits}).links) == 1
    pd.testing.assert_frame_equal(patients, before[0])
    pd.testing.assert_frame_equal(visits, before[1])


DAYS = VISITS["admitted"].dt.floor("D")
WRITTEN = {
    "day first": DAYS.dt.strftime("%d/%m/%Y"),
    "short year": DAYS.dt.strftime("%m/%d/%y"),
    "month's name": DAYS.dt.strftime("%d %b %Y"),
    "mixed": DAYS.dt.strftime("%Y-%m-%d").where(DAYS.index % 3 > 0, DAYS.dt.strftime("%d.%m.%Y")),
    "compact": DAYS.dt.strftime("%Y%m%d").astype(float),
    "seconds": DAYS.astype("M8[s]").astype("int64"),
    "milliseconds": DAYS.astype("M8[ms]").astype("int64"),
    "objects": DAYS.dt.date,
    "arrow": DAYS.astype(pd.ArrowDtype(pa.date32())),
    "category": DAYS.dt.strftime("%Y-%m-%d").astype("category"),
}


@pytest.mark.parametrize("form", WRITTEN)
def test_whole_dates_are_read_whatever_their_column_is_called(form):
    study = Study(LOG.assign(x=WRITTEN[form].where(LOG.index != 4)), person="patient_id")
    assert study._schema.roles["events", "x"] == "date"
    assert study._schema.tables["events"]["x"].tolist() == DAYS.where(LOG.index != 4).tolist()


def test_dates_that_cannot_be_read_for_sure_are_left_or_counted():
    spoilt = DAYS.dt.strftime("%Y-%m-%d").astype(object)
    spoilt[:2] = ["2023-02-30", "unknown"]
    study = Study(LOG.assign(x=spoilt))
    assert study._schema.tables["events"]["x"].isna().sum() == 2
    assert "2 cells with no valid date" in notices(study)

    study = Study(LOG.assign(x=DAYS.dt.strftime("01/%m/%Y"), y=DAYS.dt.strftime("%Y-%m")))
    assert study.roles()["role"].tolist()[-2:] == ["date", "date"]
    assert "'x' stays text" in notices(study)


def test_numbers_that_lie_among_the_ids_by_chance_are_no_link():
    rng = np.random.default_rng(0)
    films = np.append(np.arange(1, 2100), rng.choice(10**5, 3000))
    ratings = pd.DataFrame(
        {
            "userId": rng.integers(1, 101, 9000),
            "movieId": rng.choice(films, 9000),
            "x": rng.integers(1, 6, 9000),
            "y": rng.normal(50, 10, 9000).round(),
            "store_id": rng.integers(1, 101, 9000),
        }
    )
    study = Study({"users": pd.DataFrame({"id": range(1, 101), "age": 30}), "ratings": ratings})
    assert study.links["column"].tolist() == ["userId"]
    assert len(set(study._schema.entities.values())) == 3


def test_links_that_point_nowhere_are_counted():
    study = Study({**TABLES, "patients": PATIENTS[3:], "visits": VISITS[:-5]})
    lost = ~DIAGNOSES["visit_id"].isin(VISITS["visit_id"][:-5])
    strangers = VISITS["patient_id"].isin(PATIENTS["patient_id"][:3])
    assert study.links["unmatched"].tolist() == [strangers.sum(), lost.sum()]
    assert (study._schema.people["diagnoses"] < 0).tolist() == lost.tolist()
    assert owners(study, "visits") == VISITS["patient_id"][:-5].str.lower().tolist()
    assert "3 people have rows in other tables" in notices(study)


def test_a_table_about_people_that_joins_nobody_is_refused():
    tables = {"patients": PATIENTS, "visits": LOG.assign(patient_id=LOG["patient_id"] + "x")}
    with pytest.raises(InputError, match=r"no link.*person=\{'visits': False\}") as refusal:
        Study({**TABLES, "visits": VISITS.assign(patient_id=LOG["patient_id"].str[1:])})
    assert "0000001" not in str(refusal.value)
    assert Study(tables, person={"visits": False})._schema.people["visits"] is None


def test_two_candidates_for_the_person_are_refused_with_lines_that_work():
    people = PATIENTS[["birth_date", "sex"]]
    ids = pd.Series([f"D{100 + each}" for each in range(30)])
    tables = {
        "a": people.assign(x=PATIENTS["patient_id"]),
        "b": people.assign(y=ids),
        "c": pd.DataFrame({"x": VISITS["patient_id"], "y": np.resize(ids, len(VISITS))}),
    }
    with pytest.raises(InputError, match=r"person=\{'a': 'x'\} or person=\{'b': 'y'\}"):
        Study(tables)
    study = Study(tables, person={"b": "y"})
    assert study.person == {"b": "y", "c": "y"}
    assert study._schema.roles["a", "birth_date"] == "identifier"


def test_duplicate_people_and_second_birth_dates_are_one_person_and_counted():
    again = PATIENTS[:3].assign(
        birth_date=[PATIENTS["birth_date"][0], *[dt.datetime(1950, 1, 1)] * 2]
    )
    study = Study({"patients": pd.concat([PATIENTS, again]), "visits": LOG})
    assert (study._schema.person_table, len(study._schema.person_ids)) == ("patients", 30)
    assert study._schema.roles["patients", "birth_date"] == "trait"
    assert "3 people have more than one row" in notices(study)
    assert "2 people have more than one value of 'birth_date'" in notices(study)


@pytest.mark.parametrize("empty", ["patients", "visits"])
def test_an_empty_table_does_not_change_who_the_people_are(empty):
    tables = {"patients": PATIENTS, "visits": NOTED[["patient_id", "doctor_id"]]}
    study = Study({**tables, empty: tables[empty][:0]})
    assert study._schema.person_ids.tolist() == PATIENTS["patient_id"].str.lower().tolist()


def test_a_message_belongs_to_its_sender():
    pairs = np.random.default_rng(0).choice(PATIENTS["patient_id"], (200, 2))
    study = Study({"patients": PATIENTS, "calls": pd.DataFrame(pairs, columns=["to", "caller"])})
    assert study.person["calls"] == "caller"
    assert study._schema.entities["calls", "to"] == study._schema.person_entity


def test_a_role_can_be_corrected():
    study = Study(TABLES, roles={"visits": {"department": "key"}, "patients": {"sex": "text"}})
    assert study.roles().loc[("patients", "sex")].tolist() == ["text", "as you said"]
    assert ("visits", "department") in study._schema.entities


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        (TABLES, {"roles": {"visits": {"patient_id": "code"}}}, "so its role is 'key'"),
        (TABLES, {"roles": {"visits": {"departmnt": "code"}}}, "Did you mean 'department'"),
        (TABLES, {"roles": {"visits": {"department": "quasi"}}}, "Choose from 'identifier'"),
        (TABLES, {"roles": {"department": "code"}}, "by table and column"),
        (TABLES, {"person": {"visit": "patient_id"}}, "none so called"),
        (TABLES, {"person": "nobody"}, "must name a column"),
        ({"visits": LOG[:0]}, {}, "no table with any rows"),
        ({"visits": [1]}, {}, "must be a pandas DataFrame"),
        ([LOG], {}, "cannot be made of a list"),
        ("no/such/folder", {}, "There is no file"),
        (LOG[["department"]], {}, "says whose each row is"),
    ],
)
def test_bad_input_gets_the_cause_and_the_fix(tables, options, message):
    with pytest.raises(InputError, match=message):
        Study(tables, **options)


def test_the_views_show_the_links_and_no_cell():
    study = Study({"patients": PATIENTS, "<b>$visits$": NOTED})
    page = with_images_decoded(study._repr_html_())
    assert "patient_id -> patients" in repr(study)
    assert "&lt;b&gt;$visits$ points to patients" in page
    assert "<b>" not in page
    for cell in PATIENTS.iloc[0, :3]:
        assert cell not in page + repr(study)


def test_a_typed_file_with_no_rows_keeps_its_columns(tmp_path):
    PATIENTS.to_csv(tmp_path / "patients.csv", index=False)
    LOG[:0].to_parquet(tmp_path / "visits.parquet")
    assert list(Study(tmp_path)._schema.tables["visits"]) == list(LOG)

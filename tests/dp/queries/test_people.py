"""Whom a private call protects when it is not told."""

import warnings

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb._data._person_name import person_by_name

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

EXACT = 1e9  # an eps at which the noise vanishes


@pytest.fixture
def visits():
    """3,000 patients come once. One comes 156 times, with a diagnosis of her own."""
    ids = np.append(np.arange(3000), np.full(156, 7000))
    return pd.DataFrame({"patient_id": ids, "diagnosis": np.where(ids == 7000, "RARE", "flu")})


@pytest.mark.parametrize(
    ("columns", "person"),
    [
        *((name, name) for name in ("PATIENT", "cust_no", "USUBJID", "EmployeeNumber", "患者ID")),
        *((name, name) for name in ("record_id", "subject", "email", "id_cliente", "id", "pid")),
        ("order_id store_id patient_visit_id customer_type_id num_users paid name", None),
        ("PID vote", None),
        ("id email doctor_id patient_id", "patient_id"),
        ("employee_id customer_id", "customer_id"),
        ("referring_user_id user_id", "user_id"),
        ("subject_id student_id", "student_id"),
        ("SUBJID USUBJID", "USUBJID"),
        ("id customer_name", "customer_name"),
    ],
)
def test_the_person_is_found_by_name(columns, person):
    assert person_by_name(pd.DataFrame(columns=columns.split())) == person


def test_a_flag_or_a_date_is_no_key():
    table = pd.DataFrame({"patient": [True], "customer": pd.to_datetime(["2020"])})
    assert person_by_name(table) is None


def test_two_kinds_of_people_with_an_equal_claim_are_refused_at_no_cost():
    table, budget = pd.DataFrame({"sender_id": [1], "recipient_id": [2]}), privnb.Budget(1)
    with pytest.raises(privnb.InputError, match=r"'sender_id' and 'recipient_id'.*person="):
        table.priv.laplace(1, "count", budget=budget)
    assert budget.spent == 0


SHAPES = {
    "column": lambda table: table,
    "index": lambda table: table.set_index("patient_id"),
    "level": lambda table: table.set_index("patient_id", append=True),
}
CALLS = {
    "histogram": lambda table, **more: table.priv.histogram(1, "diagnosis", **more),
    "laplace": lambda table, **more: table.priv.laplace(1, "count", by="diagnosis", **more),
    "gaussian": lambda table, **more: table.priv.gaussian(1, 1e-8, by="diagnosis", **more),
    "synthesize": lambda table, **more: table.priv.synthesize(2, **more),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_frequent_visitor_is_not_published_unless_each_row_is_a_person(visits, shape, call):
    table = SHAPES[shape](visits)

    with pytest.warns(privnb.PrivnbWarning, match="Took 'patient_id'.*person=False"):
        guessed = CALLS[call](table)
    named, rows = CALLS[call](table, person="patient_id"), CALLS[call](table, person=False)

    assert set(guessed["diagnosis"].dropna()) == set(named["diagnosis"].dropna()) == {"flu"}
    assert "RARE" in set(rows["diagnosis"])
    assert (guessed.person, named.person, rows.person) == ("patient_id", "patient_id", None)


def test_a_series_is_protected_by_its_index_or_by_its_own_name(visits):
    bars = visits.set_index("patient_id")["diagnosis"].priv.histogram(1)
    assert bars["diagnosis"].tolist() == ["flu"]
    assert visits["patient_id"].astype(str).priv.histogram(1).empty


def test_the_spellings_of_an_id_are_one_person():
    table = pd.DataFrame({"user": pd.Series([7, "7", "007", "7.0", "Ann", " ann", None])})
    assert table.priv.laplace(EXACT, ["count", "people"])["estimate"].tolist() == [7, 2]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("limits", [{}, {"max_rows": 1}])
def test_rows_with_blank_ids_do_not_make_a_value_common(visits, call, limits):
    table = visits.assign(patient_id=visits["patient_id"].where(visits["diagnosis"] == "flu"))
    assert set(CALLS[call](table, **limits)["diagnosis"].dropna()) == {"flu"}


def test_a_guess_does_not_cost_a_table_its_rows_with_blank_ids():
    ids = [*np.arange(9000) // 3, *[None] * 3000]
    sales = pd.DataFrame({"customer_id": ids, "price": 2.0})

    with pytest.warns(privnb.PrivnbWarning, match=r"About [23],\d+ rows have no 'customer_id'"):
        found = sales.priv.laplace(20, ["count", "sum"])
    with pytest.warns(privnb.PrivnbWarning, match="blank 'customer_id'.*cannot allow"):
        sales.priv.laplace(1, "count", person="customer_id")

    assert found["estimate"].tolist() == pytest.approx([12_000, 24_000], rel=0.02)


def test_a_flag_that_is_named_like_a_person_gives_no_wrong_figure():
    table = pd.DataFrame({"student": ["yes", "no"] * 5000})
    with pytest.warns(privnb.PrivnbWarning, match="pass person=False"):
        runs = pd.concat([table.priv.laplace(1, "count") for _ in range(9)])
    assert runs["estimate"].isna().sum() > 5


def test_a_synthetic_table_has_no_column_of_ids(visits):
    ids = dict.fromkeys(["PHONEID", "respondent", "Unnamed: 0"], visits.index)
    assert list(visits.assign(**ids, subject="art").priv.synthesize(1)) == ["diagnosis", "subject"]


def test_nothing_is_said_or_spent_on_limits_where_no_column_names_a_person(visits):
    with warnings.catch_warnings(action="error"):
        found = visits.rename(columns={"patient_id": "visit_id"}).priv.laplace(1, "count")
    assert (found["high"] - found["low"]).item() == 2 * privnb.dp.error_for(1)


@pytest.mark.parametrize(
    "key",
    [
        *("policy_number", "chart_no", "hospital_number", "patient_record_number", "patient_id_1"),
        *("patients_id", "user_id_str", "Customer ID (hashed)", "work_email", "PROLIFIC_PID"),
    ],
)
def test_a_key_that_audits_know_is_known_to_private_answers(key):
    df = pd.DataFrame({key: [*range(500), *[999] * 156], "dx": ["a"] * 500 + ["own"] * 156})
    with pytest.warns(privnb.PrivnbWarning):
        counts = df.priv.histogram(1.0, "dx")
    assert (counts.person, counts["dx"].tolist()) == (key, ["a"])

"""Generated studies of many kinds, each with the roles and the owners that it was built with."""

import numpy as np
import pandas as pd
import pytest

import privnb

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
N, EVENTS = 150, 900


class Maker:
    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)
        self.folk = privnb.datasets.people(N, seed=seed)
        self.who = self.rng.integers(N, size=EVENTS)

    def pick(self, values, size=EVENTS):
        return self.rng.choice(list(values), size)

    def days(self, size=EVENTS):
        return pd.Timestamp("2019-01-01") + pd.to_timedelta(self.rng.integers(1500, size=size), "D")

    def amounts(self, size=EVENTS):
        return self.rng.lognormal(4, 1, size).round(2)

    def trait(self, name):
        return self.folk[name].to_numpy()[self.who]

    def staff(self, size):
        return privnb.datasets.people(size, seed=99)


def shop(m):
    lines = m.rng.integers(EVENTS, size=2000)
    tables = {
        "customers": {"id": 1 + np.arange(N), **m.folk[["name", "postal_code"]]},
        "products": {
            "id": 1 + np.arange(40),
            "name": [
                f"{a} {b}"
                for a in ("red", "big", "old", "new")
                for b in m.folk["occupation"].unique()[:10]
            ],
            "price": m.amounts(40),
        },
        "orders": {
            "id": 1 + np.arange(EVENTS),
            "customer_id": 1 + m.who,
            "store_id": m.rng.integers(1, 30, EVENTS),
            "placed": m.days().strftime("%d/%m/%Y"),
            "status": m.pick(["paid", "sent", "returned"]),
        },
        "order_lines": {
            "order_id": 1 + lines,
            "product_id": m.rng.integers(1, 41, 2000),
            "quantity": m.rng.integers(1, 9, 2000),
        },
    }
    roles = "key identifier trait | key code measure | key key key date code | key key measure"
    owners = {"products": None, "orders": 1 + m.who, "order_lines": 1 + m.who[lines]}
    links = (
        "orders.customer_id>customers order_lines.order_id>orders order_lines.product_id>products"
    )
    return tables, roles, owners, links


def school(m):
    tables = {
        "teachers": {"teacher_id": 1 + np.arange(25), **m.staff(25)[["name", "birth_date"]]},
        "pupils": {
            "pupil_no": 1 + np.arange(N),
            "dob": m.folk["birth_date"].dt.strftime("%Y%m%d").astype(int),
            "tutor_teacher_id": m.rng.integers(1, 26, N),
        },
        "marks": {
            "pupil": [f"{each + 1:04}" for each in m.who],
            "subject": m.pick(["maths", "art", "history", "music"]),
            "score": m.rng.integers(1, N + 1, EVENTS),
            "year": m.rng.integers(2019, 2024, EVENTS),
            "month": m.rng.integers(1, 13, EVENTS),
        },
    }
    roles = "key identifier identifier | key trait key | key code measure date date"
    links = "pupils.tutor_teacher_id>teachers marks.pupil>pupils"
    return tables, roles, {"teachers": None, "marks": 1 + m.who}, links


def personnel(m):
    tables = {
        "employees": {
            "emp_no": 1 + np.arange(N),
            "reports_to": np.where(np.arange(N) < 2, np.nan, m.rng.integers(1, 15, N)),
            "badge": m.rng.choice(np.arange(200_000, 900_000), N, replace=False),
            "dept_id": m.rng.integers(1, 7, N),
            "salary": m.folk["income"] + m.rng.integers(100, size=N),
            "hired": m.days(N),
        },
        "departments": {
            "id": 1 + np.arange(6),
            "title": ["Sales", "Legal", "Post", "Audit", "Design", "Works"],
        },
        "absences": {
            "EmployeeID": 1 + m.who,
            "from": m.days().date,
            "hours": m.rng.integers(1, 80, EVENTS),
            "approved_by": m.rng.integers(1, 15, EVENTS),
        },
    }
    roles = "key key key key trait trait | key code | key date measure key"
    links = (
        "employees.reports_to>employees employees.dept_id>departments "
        "absences.EmployeeID>employees absences.approved_by>employees"
    )
    return tables, roles, {"departments": None, "absences": 1 + m.who}, links


def bank(m):
    holder = m.rng.integers(N, size=200)
    account = m.rng.integers(200, size=EVENTS)
    tables = {
        "client": {"client_id": 1 + np.arange(N), **m.folk[["sex", "age"]]},
        "account": {"account_id": 1 + np.arange(200), "opened": m.days(200)},
        "disp": {
            "disp_id": 1 + np.arange(200),
            "client_id": 1 + holder,
            "account_id": 1 + np.arange(200),
        },
        "trans": {
            "account_id": 1 + account,
            "c7": m.days().as_unit("s").asi8 + m.rng.integers(86_400, size=EVENTS),
            "c8": 40_000_000 + m.rng.choice(9_000_000, EVENTS, replace=False),
            "amount": m.rng.integers(10, 900_000, EVENTS),
            "c9": 51.5 + m.rng.normal(0, 0.05, EVENTS),
            "c10": -0.1 + m.rng.normal(0, 0.08, EVENTS),
        },
    }
    roles = "key trait trait | key date | key key key | key date key measure identifier identifier"
    owners = {"account": 1 + holder, "trans": 1 + holder[account]}
    links = "disp.client_id>client disp.account_id>account trans.account_id>account"
    return tables, roles, owners, links


def intensive_care(m):
    subjects = 10_000_000 + m.rng.choice(9_000_000, N, replace=False)
    stays = 20_000_000 + m.rng.choice(9_000_000, EVENTS, replace=False)
    made_at, admitted = m.rng.integers(EVENTS, size=2000), m.days()
    codes = np.array(
        [f"{each}" for each in m.rng.choice(np.arange(1000, 99999), 60, replace=False)]
    )
    race = m.pick(["white", "black", "asian"], N)[m.who]
    race[:15] = "unknown"
    tables = {
        "patients": {"row_id": np.arange(N), "subject_id": subjects, "gender": m.folk["sex"]},
        "admissions": {
            "row_id": np.arange(EVENTS),
            "subject_id": subjects[m.who],
            "hadm_id": stays,
            "admittime": admitted,
            "deathtime": admitted.where(np.arange(EVENTS) < 3),
            "c1": race,
            "c2": (admitted - m.trait("birth_date")).days // 365,
            "c3": admitted.month_name(),
            "c4": admitted.day_name(),
        },
        "diagnoses_icd": {
            "row_id": np.arange(2000),
            "hadm_id": stays[made_at],
            "seq_num": m.rng.integers(1, 9, 2000),
            "icd_code": m.pick(codes, 2000),
        },
        "d_icd_diagnoses": {
            "icd_code": codes,
            "long_title": [
                f"Acute disorder of the left lower limb, of type {at}" for at in range(60)
            ],
        },
    }
    roles = (
        "key key trait | key key key date trait trait trait date code | key key measure code | "
        "code code"
    )
    owners = {"diagnoses_icd": subjects[m.who[made_at]], "d_icd_diagnoses": None}
    links = (
        "admissions.subject_id>patients diagnoses_icd.hadm_id>admissions "
        "diagnoses_icd.icd_code>d_icd_diagnoses"
    )
    return tables, roles, owners, links


def common_data_model(m):
    concepts = m.rng.choice(np.arange(30_000, 4_000_000), 50, replace=False)
    tables = {
        "person": {
            "person_id": 1 + np.arange(N),
            "gender_concept_id": m.pick([8507, 8532], N),
            "year_of_birth": m.folk["birth_date"].dt.year,
            "location_id": 1 + m.rng.permutation(N),
            "person_source_value": [f"{each:x}" for each in m.rng.integers(2**44, 2**48, N)],
        },
        "location": {"location_id": 1 + np.arange(N), "zip": m.folk["postal_code"]},
        "provider": {"provider_id": 1 + np.arange(30), "provider_name": m.staff(30)["name"]},
        "condition_occurrence": {
            "condition_occurrence_id": 1 + np.arange(EVENTS),
            "person_id": 1 + m.who,
            "condition_concept_id": m.pick(concepts),
            "condition_start_date": m.days().strftime("%Y-%m-%d"),
            "provider_id": m.rng.integers(1, 31, EVENTS),
        },
    }
    roles = "key trait trait key key | key trait | key identifier | key key code date key"
    owners = {"provider": None, "location": 1 + np.argsort(tables["person"]["location_id"])}
    links = (
        "person.location_id>location condition_occurrence.person_id>person "
        "condition_occurrence.provider_id>provider"
    )
    return tables, roles, owners, links


def nameless(m):
    ids = np.array([f"K{each}" for each in m.rng.choice(np.arange(1000, 9999), N, replace=False)])
    claims = 500_000 + m.who * 7 + m.rng.integers(3, size=EVENTS)
    tables = {
        "t1": {"a": ids, "b": m.folk["birth_date"], "c": m.folk["sex"], "d": m.pick(ids, N)},
        "t2": {
            "e": np.char.lower(ids[m.who]),
            "f": m.days().strftime("%Y%m%d").astype(int),
            "g": m.pick([250, 401, 493, 714]),
            "h": m.trait("income"),
            "i": claims,
            "j": m.amounts(),
            "k": m.pick(m.staff(20)["name"]),
        },
        "t3": {"l": [f"{ids[each]}-S{at}" for at, each in enumerate(m.who)], "m": m.amounts()},
    }
    roles = "key trait trait key | key date code trait key measure identifier | key measure"
    return tables, roles, {"t2": ids[m.who], "t3": ids[m.who]}, "t1.d>t1 t2.e>t1"


def trial(m):
    site, number = np.arange(N) // 30, 1 + np.arange(N) % 30
    tables = {
        "dm": {"site": site, "subject_no": number, **m.folk[["sex", "birth_date"]]},
        "ae": {
            "site": site[m.who],
            "subject_no": number[m.who],
            "onset": np.where(np.arange(EVENTS) % 9, m.days().strftime("%Y-%m-%d"), "2020-03"),
            "term": m.pick(["rash", "nausea", "headache"]),
        },
    }
    roles = "trait key trait trait key | trait key date code key"
    owners = {"ae": [f"{site[each]}/{number[each]}" for each in m.who]}
    return tables, roles, owners, "ae.person_key>dm ae.subject_no>dm"


def tills(m):
    store, receipt = np.arange(EVENTS) % 5, 1 + np.arange(EVENTS) // 5
    lines = m.rng.integers(EVENTS, size=2000)
    tables = {
        "receipts": {"store": store, "receipt_no": receipt, "member_id": 1 + m.who, "at": m.days()},
        "lines": {"store": store[lines], "receipt_no": receipt[lines], "price": m.amounts(2000)},
    }
    return (
        tables,
        "code key key date | code key measure",
        {"lines": 1 + m.who[lines]},
        "lines.receipt_no>receipts",
    )


def laboratory(m):
    mrn = np.array([f"{each:08}" for each in m.rng.choice(10**7, N, replace=False)])
    when = m.days()
    tables = {
        "patients": {"patient_id": 1 + np.arange(N), "mrn": mrn, "name": m.folk["name"]},
        "labs": {
            "chart": mrn[m.who].astype(int),
            "year": when.year,
            "month": when.month,
            "day": when.day,
            "value": m.amounts(),
        },
        "visits": {"pid": 1 + m.who, "name": m.trait("name"), "when": when.strftime("%m/%d/%y")},
    }
    roles = "key key identifier | key date measure | key identifier date"
    return (
        tables,
        roles,
        {"labs": 1 + m.who, "visits": 1 + m.who},
        "labs.chart>patients visits.pid>patients",
    )


def households(m):
    home = 1 + np.arange(N) // 3
    buyer = m.pick(home)
    tables = {
        "homes": {"hh_id": np.unique(home), "region": m.pick("NSEW", home[-1])},
        "persons": {
            "person_id": 1000 + np.arange(N),
            "hh_id": home,
            "SupportRepId": m.pick([2, 3], N),
        },
        "employees": {"EmployeeId": [1, 2, 3, 4], "surname": m.staff(4)["name"]},
        "purchases": {
            "hh_id": buyer,
            "x": m.pick(["jsmith", "mgarcia", "anna.weber", "tnguyen"]),
            "spent": m.amounts(),
        },
    }
    roles = "key code | key key key | key identifier | key key measure"
    links = "persons.hh_id>homes purchases.hh_id>homes persons.SupportRepId>employees"
    return tables, roles, {"homes": None, "purchases": 1000 + 3 * (buyer - 1)}, links


def cohort(m):
    visit = 1 + pd.Series(m.who).groupby(m.who).cumcount().to_numpy()
    at = m.rng.integers(EVENTS, size=2000)
    tables = {
        "visits": {"participant": 1 + m.who, "v": visit, "u": 100 * (1 + m.who) + visit},
        "findings": {"participant": 1 + m.who[at], "v": visit[at], "w": m.pick([1, 2, 3], 2000)},
    }
    return tables, "key measure key | key measure code", {}, "findings.participant>visits"


KINDS = [
    shop, school, personnel, bank, intensive_care, common_data_model, nameless, trial, tills,
    laboratory, households, cohort,
]  # fmt: skip


@pytest.mark.parametrize("kind", KINDS)
def test_roles_owners_and_links_are_those_that_the_study_was_built_with(kind):
    tables, roles, owners, links = kind(Maker())
    study = privnb.Study({name: pd.DataFrame(columns) for name, columns in tables.items()})
    schema = study._schema

    assert " | ".join(" ".join(study.roles().loc[name, "role"]) for name in tables) == roles
    found = {f"{each.table}.{each.column}>{each.to_table}" for each in study.links.itertuples()}
    assert found == set(links.split())
    for name, ids in owners.items():
        if ids is None:
            assert schema.people[name] is None
        else:
            assert schema.person_ids[schema.people[name]].tolist() == [str(i).lower() for i in ids]
    assert set(schema.entities) == {place for place, role in schema.roles.items() if role == "key"}

import uuid

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from privnb._data._column_names import reads_as_identifier
from privnb._data._roles import identifiers_among, revealing_among, roles
from privnb.datasets import people
from tests.data.test_scan import with_luhn_digit
from tests.support import shared_file
from tests.table import oracle

N = 40
RNG = np.random.default_rng(0)
FEW = [*"ab"] * (N // 2)


def twice(values):
    """Repeated, so that only the values' look, not their variety, can give them away."""
    return list(values)[: N // 2] * 2


GIVEN = [
    *["Mary", "James", "Linda", "Omar", "Priya", "Chloe", "Diego"],
    *["Fatima", "Ivan", "Hannah", "Kevin", "Sofia"],
]
SURNAMES = [
    *["Smith", "Garcia", "Nguyen", "Patel", "Kowalski", "Brown", "Murphy"],
    *["Rossi", "Okafor", "Larsen", "Chen", "Lopez"],
]
FULL = [f"{given} {surname}" for given in GIVEN for surname in SURNAMES]
CHINESE = [
    surname + given for surname in "王李张刘陈杨赵" for given in ("伟", "秀英", "建国", "婷")
]
INVENTED = [f"Qu{a}{b}zik" for a in "aeiou" for b in "bdfglmnprs"]
DIAGNOSES = [
    *["Essential hypertension", "Stevens-Johnson syndrome", "Charles Bonnet syndrome", "Gout"],
    *["Fracture of neck of left femur, initial encounter for closed fracture", "Asthma", "Eczema"],
    *["Type 2 diabetes mellitus without complications", "Lou Gehrig's disease", "Migraine"],
]
DRUGS = [
    *[
        "Metformin",
        "Lisinopril",
        "Atorvastatin",
        "Amlodipine",
        "Omeprazole",
        "Losartan",
        "Albuterol",
    ],
    *["Gabapentin", "Sertraline", "Warfarin", "Aspirin", "Insulin", "Lipitor", "Xanax"],
    *["Zoloft", "Prednisone", "Ibuprofen", "Allegra", "Tramadol"],
]
COUNTRIES = ["Jordan", "Chad", "Georgia", "Sierra Leone", "Sri Lanka", "India", "Kenya", "France"]
JOBS = ["Baker", "Cook", "Mason", "Nurse", "Taxi Driver", "Porter", "Teacher", "Farmer", "Judge"]


def long_tailed(values, rows=600):
    """The last few are rare."""
    shares = 1 / np.arange(1, len(values) + 1) ** 2
    return [*RNG.choice(values, rows, p=shares / shares.sum()), *values]


def among_blanks(*cells, stock=("none", "Not given")):
    return [*cells, *stock * 150, *[None] * 700]


CASES = {
    "identifier": [
        *[(name, FEW) for name in ("Name", "LastName", "patient_name", "E-Mail", "SSN", "姓名")],
        ("patient_id", [1, 2] * (N // 2)),
        ("orderID", RNG.integers(10**6, size=N)),
        ("x", twice(f"user{i}@example.org" for i in range(N))),
        ("x", twice(f"(555) 010-{i:04}" for i in range(N))),
        ("x", twice(f"+44 7700 900{i:03}" for i in range(N))),
        ("x", twice(f"138001380{i:02}" for i in range(N))),
        ("x", twice(f"900-12-{i:04}" for i in range(N))),
        ("x", twice(f"192.0.2.{i}" for i in range(N))),
        ("x", twice(str(uuid.UUID(int=i)) for i in range(N))),
        ("x", twice(with_luhn_digit(400_000_000_000_000 + 977 * i) for i in range(N))),
        ("x", twice(["11010519491231002X", "GB82 WEST 1234 5698 7654 32"] * N)),
        ("x", [f"K-{i * 37}" for i in range(N)]),
        ("Unnamed: 0", RNG.permutation(N)),
        *[(name, np.arange(N) ** 2) for name in ("Unnamed: 0", "index", "rownames", "SEQN")],
        *[(name, twice(range(300, 400, 3))) for name in ("Subject", "patient", "nr", "USUBJID")],
        *[(name, FEW) for name in ("name_last", "pt_name", "Your name", "nombre_completo")],
        *[(name, FEW) for name in ("联系人", "证件号码", "What is your phone number?")],
        *[(name, twice(range(300, 400, 3))) for name in ("cust_no", "policy_number", "PHONEID")],
        ("pid", [101, 102, 103, 104] * 10),
        *[
            ("x", [spell(name) for name in names] * 6)
            for names in (GIVEN, SURNAMES, FULL)
            for spell in (str, str.lower, str.upper)
        ],
        *[("x", names * 6) for names in (CHINESE, INVENTED)],
        ("category", [", ".join(name.split()[::-1]) for name in FULL] * 6),
        ("ward_nurse", GIVEN * 20),
        ("x", among_blanks("Mary Smith (daughter)")),
        ("x", among_blanks("Quabzik Quelzik")),
        ("x", among_blanks(*CHINESE[::9], stock=("无",))),
        ("x", among_blanks("lives with her son above the bakery")),
        ("x", among_blanks(*["Mary Smith to collect"] * 8)),
        ("x", [f"he was moved to bed {i}" for i in range(N)] * 8),
        ("x", [None] * 100_000 + ["see ann@example.org"]),
        ("remarks", among_blanks("quabzik ward")),
        ("x", [f"C{i * 37:05}" for i in range(N)] * 8),
        ("x", twice(f"{i} Elm Street" for i in range(N))),
        ("notes", [f"seen on ward {i % 30}" for i in range(N)]),
    ],
    "sensitive": [
        ("Diagnosis", FEW),
        ("annual_income", range(N)),
        ("诊断", FEW),
        *[(name, FEW) for name in ("hiv_test", "HardDrugs", "votetrump", "SexOrientation")],
        ("pid", [*range(8)] * 5),
        ("x", ["Positive", "Negative"] * 20),
        ("x", long_tailed(DIAGNOSES)),
        ("drug_name", long_tailed(INVENTED)),
    ],
    "quasi": [
        *[(name, FEW) for name in ("paid", "drugstore_name", "address_city", "region_id", "sex")],
        *[("x", long_tailed(values)) for values in (DRUGS, COUNTRIES, JOBS)],
        *[(name, long_tailed(SURNAMES)) for name in ("county", "brand")],
        ("x", long_tailed(["White", "Black", "Brown", "Green", "Gray", "Hazel"])),
        ("x", long_tailed(["江苏省", "黄冈市", "北京", "上海", "广东", "四川", "云南"])),
        ("x", long_tailed(["I agree with my doctor", "I am not sure"])[:-2]),
        ("email", ["yes", "no"] * 20),
        ("ip", RNG.random(N)),
        ("has_phone", [True, False] * (N // 2)),
        *[(name, FEW) for name in ("subject", "student", "index")],
        ("index", RNG.random(N)),
        ("x", pd.Series([10**400 + 7 * i for i in range(N)], dtype=object)),
        ("age", range(N)),
        ("zip", [f"{i * 211:05}" for i in range(N)]),
        ("lat", RNG.random(N)),
        ("x", RNG.random(N)),
        ("x", RNG.integers(10**9, 10**10, size=N)),
        ("x", [f"{value:.4f}" for value in RNG.random(N)]),
        ("x", [f"19{50 + i}-03-14" for i in range(N)]),
        ("x", [f"SW{i + 1} 1AA" for i in range(N)]),
        ("x", pd.date_range("2000", periods=N)),
        ("x", [[i] for i in range(N)]),
        ("x", [None] + [1] * (N - 1)),
    ],
    "other": [("x", [7] * N), ("x", [None] * N)],
}


@pytest.mark.parametrize(
    ("role", "name", "values"), [(role, *case) for role, cases in CASES.items() for case in cases]
)
def test_roles_are_guessed_from_names_and_values(role, name, values):
    assert pd.DataFrame({name: values}).priv.roles().loc[name, "role"] == role


@given(table=oracle.odd_tables())
def test_any_column_gets_a_role_and_a_reason(table):
    guesses = table[0].priv.roles()
    assert list(guesses.index) == list(table[0].columns) and guesses["reason"].str.len().all()


def test_names_alone_are_matched_by_whole_words():
    assert all(map(reads_as_identifier, ["id", "UserID", "phone_2", "full name", "手机号"]))
    assert all(map(reads_as_identifier, ["PHONEID", "UTILITYID", "cust_no", "NameFirst"]))
    assert not any(map(reads_as_identifier, ["paid", "valid", "hotel", "filename", 3, None]))
    assert not any(map(reads_as_identifier, ["THYROID", "covid", "partyid", "pid7", "brand_name"]))


@pytest.mark.parametrize("headers", [None, [*"abcde", "age"]])
def test_names_that_repeat_and_that_no_list_has_are_found(headers):
    table = pd.read_csv(shared_file("data/files/names.csv"), header=0, names=headers)

    assert list(identifiers_among(table, table)) == list(table)[:-1]


def test_a_note_on_each_of_a_person_s_rows_is_rare():
    notes = pd.DataFrame({"x": ["no change"] * 160 + ["lives with her son above the bakery"] * 40})
    owners = np.array([*range(160), *[160] * 40])

    assert not identifiers_among(notes, ["x"])
    assert identifiers_among(notes, ["x"], owners)


@pytest.mark.parametrize("rows", [4, 30, 600])
def test_what_others_know_is_revealing_and_outcomes_are_not(rows):
    table = people(rows, seed=1).drop(columns="name")
    table = table.assign(job_satisfaction=RNG.integers(5, size=rows), v=RNG.normal(size=rows))

    found = revealing_among(table, table, 5, None)

    assert list(found) == ["birth_date", "sex", "postal_code", "age", "occupation"]


def test_what_others_know_is_told_by_its_values():
    table = people(600, seed=1)[["birth_date", "sex", "postal_code", "occupation"]].assign(
        text_date=lambda t: t["birth_date"].dt.strftime("%B %d, %Y"),
        number_date=lambda t: t["birth_date"].dt.strftime("%Y%m%d").astype(int),
        country=RNG.choice(COUNTRIES, 600),
        lat=RNG.normal(51.5, 0.1, 600),
        lon=RNG.normal(-0.1, 0.2, 600),
    )
    table.columns = range(table.shape[1])

    assert list(revealing_among(table, table, 5, None)) == list(table)


def test_rare_text_is_counted_by_people():
    table = pd.DataFrame({"x": [f"keeps {number} bees" for number in range(50)] * 6})

    assert not revealing_among(table, ["x"], 5, None)
    assert revealing_among(table, ["x"], 5, np.tile(np.arange(50), 6))


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
@pytest.mark.parametrize("seed", range(12))
def test_names_notes_and_keys_under_any_header_are_never_released(seed):
    rng = np.random.default_rng(seed)
    count, visits = int(rng.integers(60, 200)), int(rng.choice([1, 6]))
    spell = [str, str.lower, str.upper][seed % 3]

    def seldom(cells):
        return rng.permutation([*cells, *rng.choice(["none", "", "no change"], count - len(cells))])

    planted = [
        *[[*map(spell, rng.choice(names, count))] for names in (GIVEN, SURNAMES, FULL, CHINESE)],
        rng.choice(INVENTED, count),
        seldom(rng.choice(FULL, 3)),
        seldom([f"spoke to her neighbour {name} today" for name in rng.choice(INVENTED, 2)]),
        seldom([f"checked 900-12-{rng.integers(1000, 9999)}"]),
        [f"K{number}" for number in rng.choice(10**6, count, replace=False) + 10**6],
    ]
    headers = [f"{letter}{rng.integers(99)}" for letter in rng.permutation([*"bcdeghjkqvwxz"])]
    table = people(count, seed=seed)[["age", "sex", "diagnosis"]]
    table = table.assign(**dict(zip(headers, planted, strict=False)))
    table = table.loc[table.index.repeat(visits)].reset_index(drop=True)

    for qi in (None, ["age", "sex"]):
        assert list(table.priv.kanon(5, qi)) == ["age", "sex", "diagnosis"]


def test_a_release_has_the_roles_of_its_table():
    release = people(200, seed=1).priv.anonymize(5)

    pd.testing.assert_frame_equal(roles(release), roles(release.data))

import uuid

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from privnb._data._column_names import reads_as_identifier
from tests.table import oracle

N = 40
RNG = np.random.default_rng(0)
FEW = [*"ab"] * (N // 2)


def twice(values):
    """Repeated, so that only the values' look, not their variety, can give them away."""
    return list(values)[: N // 2] * 2


def with_luhn_digit(number):
    digits = [int(d) for d in reversed(str(number))]
    return number * 10 + -sum(sum(divmod(d * (2 - i % 2), 10)) for i, d in enumerate(digits)) % 10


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
        ("notes", [f"seen on ward {i % 30}" for i in range(N)]),
    ],
    "sensitive": [("Diagnosis", FEW), ("annual_income", range(N)), ("诊断", FEW)],
    "quasi": [
        *[(name, FEW) for name in ("paid", "drugstore_name", "address_city", "region_id", "sex")],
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
    assert not any(map(reads_as_identifier, ["paid", "valid", "hotel", "filename", 3, None]))

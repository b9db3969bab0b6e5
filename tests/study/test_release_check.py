"""The independent check catches a fault planted in each part of the release."""

import pandas as pd
import pytest

import privnb
from privnb.study._release import _cohorts
from privnb.study._release._check import ReleaseCheck
from privnb.study._release._tables import TableWriter
from tests.study.clinic import clinic, release_of


def first_cell(table, column, value):
    def plant(tables):
        cells = tables[table][column]
        tables[table].loc[0, column] = value(cells) if callable(value) else value

    return plant


def whole_column(table, column, change):
    def plant(tables):
        tables[table][column] = change(tables[table][column])

    return plant


FAULTS = {
    "two tokens": first_cell("visits", "patient_id", "b" * 20),
    "other rows": first_cell("visits", "visit_id", lambda cells: cells[1]),
    "other rows than": whole_column("patients", "patient_id", lambda cells: cells.str[::-1]),
    "not a token": first_cell("visits", "visit_id", "V000001"),
    "did not move": first_cell("visits", "seen", lambda cells: cells[0] + pd.Timedelta(weeks=1)),
    "did not move with": whole_column("visits", "seen", lambda c: c + pd.Timedelta(days=1)),
    "too few others": first_cell("patients", "sex", "X"),
    "shows a code": first_cell("visits", "code", "leprosy"),
    "e-mail": whole_column("visits", "code", lambda cells: cells + "@example.org"),
    "another column": whole_column("visits", "code", lambda cells: cells.replace("flu", "P00003")),
    "partial dates": first_cell("visits", "billed", "2031-01"),
    "many people share": whole_column("visits", "left", lambda cells: cells.ffill().bfill()),
    "too few people lead": whole_column("sites", "town", lambda c: c.replace("(rare)", "Ure")),
    "to be dropped": lambda tables: tables["patients"].insert(0, "name", "Ann"),
    "exactly the rows": lambda tables: tables.update(visits=tables["visits"][1:]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_stops_the_release(fault, monkeypatch):
    write = TableWriter.write

    def faulty(*arguments):
        tables = write(*arguments)
        FAULTS[fault](tables)
        return tables

    monkeypatch.setattr(TableWriter, "write", faulty)
    tables = clinic(12)
    visits = tables["visits"]
    visits["billed"] = visits["seen"].dt.strftime("%Y-%m")
    visits["left"] = visits["seen"].mask(visits.index % 4 == 0, pd.Timestamp("2024-02-03"))
    visits["site_id"] = ["S3", *(f"S{n % 3}" for n in range(47))]
    tables["sites"] = pd.DataFrame({"site_id": ["S0", "S1", "S2", "S3"], "town": [*"ABCD"]})
    with pytest.raises(privnb.CheckFailed, match=fault):
        release_of(tables, roles={"sites": {"town": "code"}})


def test_a_register_that_tells_people_apart_stops_the_release(monkeypatch):
    monkeypatch.setattr(_cohorts, "registers", lambda *_: [])
    tables = clinic(12)
    tables["register"] = tables["patients"][["patient_id"]][:2]
    with pytest.raises(privnb.errors.CheckFailed, match="too few others"):
        release_of(tables)


def test_the_check_does_not_pair_every_person_with_every_row_of_a_lookup(monkeypatch):
    pairs, follow = [], ReleaseCheck._follow
    monkeypatch.setattr(
        ReleaseCheck, "_follow", lambda *given: pairs.append(follow(*given)) or pairs[-1]
    )
    tables = clinic(60)
    tables["visits"]["site_id"] = [f"S{n % 3}" for n in range(240)]
    tables["sites"] = pd.DataFrame({"site_id": ["S0", "S1", "S2"], "town": [*"ABC"]})
    tables["weather"] = pd.DataFrame(
        {"site_id": ["S0", "S1", "S2"] * 100, "wind": [n / 7 for n in range(300)]}
    )
    assert release_of(tables, 3).tables["weather"]["wind"].count() == 300
    assert 300 <= max(map(len, pairs)) <= 3 * 300

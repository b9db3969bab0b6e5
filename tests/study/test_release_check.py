"""The independent check catches a fault planted in each part of the release."""

import pandas as pd
import pytest

import privnb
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

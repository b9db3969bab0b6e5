"""The user's hierarchies, and those that are built."""

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.table import hierarchy, read_hierarchy
from tests.table import oracle

JOBS = pd.DataFrame([["cook", "food"], ["baker", "food"], ["nurse", "care"], ["vet", "care"]])
STAFF = pd.DataFrame({"job": ["cook", "baker", "nurse", "vet"]})


@pytest.mark.parametrize("method", ["mondrian", "lattice"])
@pytest.mark.parametrize("text", ["{}", "level0;level1;level2\n{}", "job;trade;all\n{}"])
@pytest.mark.parametrize("separator", ";,\t")
def test_a_hierarchy_file_gives_its_labels(tmp_path, method, text, separator):
    file = tmp_path / "job.csv"
    lines = text.format(JOBS.assign(top="*").to_csv(sep=";", header=False, index=False))
    file.write_text(lines.replace(";", separator))

    release = STAFF.priv.kanon(2, "job", method=method, hierarchies={"job": file})

    assert len(read_hierarchy(file)) == 4
    assert sorted(release["job"]) == ["care", "care", "food", "food"]


@pytest.mark.parametrize("method", ["mondrian", "lattice"])
@pytest.mark.parametrize(
    ("table", "fault"),
    [
        (JOBS[:2], "lacks 2 values"),
        (pd.concat([JOBS, JOBS[:1]]), "lists 1 value again"),
        (JOBS.assign(top=[*"abcc"]), "not a tree.*2 values"),
        (JOBS.assign(top=["a", "a", None, None]), "empty label"),
        ({"cook": "food"}, "must be a DataFrame"),
    ],
)
def test_a_faulty_hierarchy_is_refused_by_name(method, table, fault):
    with pytest.raises(privnb.InputError, match=f"'job'.*{fault}") as error:
        STAFF.priv.kanon(2, "job", method=method, hierarchies={"job": table})
    assert not any(job in str(error.value) for job in STAFF["job"])


def test_a_hierarchy_must_list_the_missing_value_too():
    staff = pd.DataFrame({"job": ["cook", None, "nurse", "vet"]})
    with pytest.raises(privnb.InputError, match="empty first cell"):
        staff.priv.kanon(2, "job", hierarchies={"job": JOBS})
    release = staff.priv.kanon(2, "job", hierarchies={"job": JOBS.replace({"baker": None})})
    assert sorted(release["job"]) == ["care", "care", "food", "food"]


@pytest.mark.parametrize(
    ("column", "label"),
    [
        (pd.Series(range(17, 91)), "[30, 39]"),
        (pd.Series(np.arange(150, 200) / 100), "[1.6, 1.69]"),
        (pd.Series(range(-40_000, 90_000, 700)), "[-10000, -1]"),
        (pd.Series([0] * 500 + [2**n for n in range(30)]), ">= 10000000"),
        (pd.Series(pd.date_range("1970", "2010", freq="20D")), "[1980-01-01, 1989-12-31]"),
        (pd.Series(["02139", "02141", "02101", "94110"]), "021**"),
        (pd.Series([47677, 47602, 47905, 10001], name="ZIP"), "476**"),
        (pd.Series(["SW1A 1AA", "SW1A 2BB", "M1 1AE", "M1 2AB"]), "SW1A ***"),
        (pd.Series([*"aaaaaabbbbbcccccde"]), "{b, (rare)}"),
        (pd.Series([*range(20, 60), *range(25, 60), None]), "<= 24 or missing"),
    ],
)
def test_built_hierarchies_nest_cover_their_values_and_read_well(column, label):
    table = hierarchy(column)

    assert label in table.to_numpy() and set(table.iloc[:, -1]) == {"*"} and len(table.columns) <= 8
    for level in table.columns[1:]:
        pairs = zip(oracle.cells(table, level), oracle.cells(table, "level0"), strict=True)
        assert all(oracle.covers(*pair, {*table[level]}) for pair in pairs)
    frame = column.to_frame(column.name or "x")
    given, built = (
        frame.priv.anonymize(2, list(frame), method="lattice", hierarchies=hierarchies)
        for hierarchies in ({frame.columns[0]: hierarchy(column, 2)}, None)
    )
    assert given.loss == pytest.approx(built.loss)


def test_one_blank_does_not_wipe_out_a_column():
    frame = pd.DataFrame({"sex": ["F"] * 20 + ["M"] * 10 + [None]})
    assert set(frame.priv.kanon(5, "sex", method="lattice")["sex"]) == {"F", "{M, missing}"}

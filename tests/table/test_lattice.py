from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb.table import hierarchy, read_hierarchy
from privnb.table._kanon._methods import _lattice
from tests.support import expected, shared_file
from tests.table import oracle
from tests.table.test_release_guarantees import DEMANDS

JOBS = pd.DataFrame([["cook", "food"], ["baker", "food"], ["nurse", "care"], ["vet", "care"]])
STAFF = pd.DataFrame({"job": ["cook", "baker", "nurse", "vet"]})


def random_hierarchy(rng, values):
    levels = [values, [f"a{n}" for n in rng.integers(4, size=len(values))]]
    if rng.random() < 0.6:
        levels.append([f"b{int(label[1]) % 2}" for label in levels[1]])
    return pd.DataFrame([*levels, ["*"] * len(values)], dtype=object).T


def penalty(table, level, value, present, loss):
    rows = table.to_numpy().tolist()
    label = next(row[level] for row in rows if row[0] == value)
    under = [row[0] for row in rows if row[level] == label]
    if loss == "loss":
        return (len(under) - 1) / (len(rows) - 1)
    under = [each for each in under if each in present]
    if len(present) == 1:
        return 0
    if isinstance(value, str):
        return (len(under) - 1) / (len(present) - 1)
    return (max(under) - min(under)) / (max(present) - min(present))


def brute_force(frame, hierarchies, loss, ceiling, person, demands):
    size, secrets, people = len(frame), list(frame["secret"]), list(frame[person or "row"])
    raw = {name: frame[name].tolist() for name in hierarchies}
    options = [
        [
            (
                [dict(zip(table[0], table[level], strict=True))[value] for value in raw[name]],
                [penalty(table, level, value, {*raw[name]}, loss) for value in raw[name]],
            )
            for level in table
        ]
        for name, table in hierarchies.items()
    ]
    scores = []
    for node in product(*options):
        found = {}
        for row, key in enumerate(zip(*(labels for labels, _ in node), strict=True)):
            found.setdefault(key, []).append(row)
        kept = [r for r in found.values() if oracle.passes(r, people, secrets, None, **demands)]
        out = size - sum(map(len, kept))
        if out <= ceiling and loss == "discernibility":
            scores.append(sum(len(rows) ** 2 for rows in kept) + out * size)
        elif out <= ceiling:
            lost = sum(costs[i] for _, costs in node for rows in kept for i in rows)
            scores.append((lost / len(node) + out) / size)
    return min(scores, default=None)


@pytest.mark.parametrize("loss", ["gcp", "loss", "discernibility"])
@settings(max_examples=50)
@given(seed=st.integers(0, 2**32), demands=DEMANDS, percent=st.sampled_from([0, 10, 30, 60]))
def test_the_search_finds_what_trying_every_node_finds(loss, seed, demands, percent):
    rng = np.random.default_rng(seed)
    size, person = int(rng.integers(12, 50)), [False, "who"][rng.integers(2)]
    values = {"x": [1, 2, 4, 9, 15, 40], "y": [*"abcde"], "z": [*"pqr"]}
    hierarchies = {name: random_hierarchy(rng, each) for name, each in values.items()}
    frame = pd.DataFrame(
        {n: rng.choice(v, size, p=rng.dirichlet([1] * len(v))) for n, v in values.items()}
    )
    frame = frame.assign(
        secret=rng.choice([*"uvw"], size), who=rng.integers(size, size=size), row=range(size)
    )
    demands = {"k": int(rng.integers(2, 5)), **demands}
    best = brute_force(frame, hierarchies, loss, percent * size // 100, person, demands)

    try:
        release = frame.priv.anonymize(
            qi=list(values),
            sensitive="secret",
            person=person,
            method="lattice",
            hierarchies=hierarchies,
            suppress=percent / 100,
            loss=loss,
            **demands,
        )
    except privnb.Infeasible:
        assert best is None
    else:
        assert release.optimal and release.loss == pytest.approx(best)


def test_adult_s_optima_are_reached():
    adult = pd.read_csv(shared_file("data/tables/adult.csv.gz"))
    files = {name: shared_file(f"data/tables/adult_hierarchy_{name}.csv") for name in adult}
    for case in expected("tables")["adult_lattice"]["optima"]:
        options = {name: case[name] for name in ("k", "suppress", "loss")}
        release = adult.priv.anonymize(
            qi=list(adult), method="lattice", hierarchies=files, **options
        )
        assert release.loss == pytest.approx(case["score"], abs=1e-6)


def test_a_lattice_too_large_gives_a_valid_release_and_offers_mondrian(monkeypatch):
    monkeypatch.setattr(_lattice, "WORK_LIMIT", 2_000_000)
    frame = pd.DataFrame(np.random.default_rng(0).integers(40, size=(300, 14)))

    with pytest.warns(privnb.PrivnbWarning, match="method='mondrian'"):
        release = frame.priv.anonymize(3, method="lattice", suppress=0.1)

    assert release.optimal is False and "optimal" not in release.methods
    assert release.data.value_counts().min() >= 3 and release.loss < 1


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

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb.table._kanon._methods import _lattice
from tests.support import expected, shared_file
from tests.table import oracle
from tests.table.kanon.test_guarantees import DEMANDS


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

"""``previous=``: whoever holds several releases learns no more of anyone's traits."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from tests.study.clinic import KEY, K, clinic, paired, release_of, study_of

EVERYONE = clinic(70, visits=3)


def extract(people):
    ids = EVERYONE["patients"]["patient_id"].iloc[list(people)]
    return {name: t[t["patient_id"].isin(ids)].copy() for name, t in EVERYONE.items()}


def seen_in(tables, release):
    """What the recipient has of each person, by the raw id that the oracle alone knows."""
    both = paired(tables, release).merge(release.tables["patients"]).fillna({"sex": "?"})
    both["offset"] = both["seen"] - both["seen_raw"]
    rows = both[["patient_id_raw", "patient_id", "offset", "birth_date", "sex"]].drop_duplicates()
    assert rows["patient_id_raw"].is_unique
    return {row[0]: row[1:] for row in rows.itertuples(index=False)}


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([0.03, 0.1, 0.25]))
def test_no_set_of_releases_narrows_anyone_to_under_k(seed, turnover):
    rng = np.random.default_rng(seed)
    present, release, months = np.arange(70) < 45, None, []
    for _ in range(4):
        tables = extract(np.flatnonzero(present))
        changing = rng.random(present.sum()) < 0.1
        tables["patients"].loc[changing, "sex"] = "X"
        tables["patients"].loc[changing, "birth_date"] -= pd.Timedelta(days=4_000)
        tables["visits"].loc[tables["visits"]["fee"] % 37 < 1, "code"] = "gout"
        tables = {name: t.sample(frac=1, random_state=rng) for name, t in tables.items()}
        try:
            release = release_of(tables, previous=release)
        except privnb.Infeasible:
            break
        months.append(seen_in(tables, release))
        assert release.people == len(months[-1])
        assert (
            release.people + release.turnover.withheld + release.turnover.waiting == present.sum()
        )
        holders = release.tables["visits"].groupby("code")["patient_id"].nunique()
        assert holders.drop("(rare)", errors="ignore").min() >= K
        present ^= rng.random(70) < np.where(present, turnover, 0.3)

    for person in set().union(*months):
        assert len({month[person] for month in months if person in month}) == 1
    for size in range(1, len(months) + 1):
        for held in combinations(months, size):
            # The attacker knows which of these releases the target is in, the last among them.
            views = Counter(tuple(m[p][2:] if p in m else None for m in held) for p in held[-1])
            assert min(views.values()) >= K


def test_newcomers_wait_until_they_are_enough():
    first = release_of(extract(range(40)))
    second = release_of(extract(range(42)), previous=first)
    third = release_of(extract(range(43)), previous=second)
    assert [(r.people, r.turnover.new, r.turnover.waiting) for r in (second, third)] == [
        (40, 0, 2),
        (43, 3, 0),
    ]
    pd.testing.assert_frame_equal(first.tables["visits"], second.tables["visits"])


def test_a_class_is_withheld_when_one_leaves_and_returns_with_them():
    tables = extract(range(40))
    first = release_of(tables)
    before = seen_in(tables, first)
    sizes = Counter(each[2:] for each in before.values())
    leaver = next(int(person[1:]) for person, each in before.items() if sizes[each[2:]] == K)
    second = release_of(extract(set(range(40)) - {leaver}), previous=first)
    assert (second.turnover.left, second.turnover.withheld, second.people) == (1, K - 1, 40 - K)
    assert "Whoever knows who left" in repr(second)
    assert seen_in(tables, release_of(tables, previous=second)) == before


def test_a_larger_k_at_first_leaves_room_for_leavers():
    first = release_of(extract(range(40)), K + 2)
    second = release_of(extract(range(2, 40)), previous=first)
    assert (second.k, second.turnover.left, second.turnover.withheld) == (K, 2, 0)
    assert seen_in(EVERYONE, second).items() <= seen_in(EVERYONE, first).items()
    with pytest.raises(privnb.InputError, match=f"Use k={K}"):
        release_of(extract(range(40)), K + 2, previous=second)


def test_people_whose_new_events_date_them_are_counted():
    tables = extract(range(40))
    visits = tables["visits"]
    earlier = visits[visits["seen"] < "2023-09-01"]
    first = release_of({**tables, "visits": earlier})
    count = visits.drop(earlier.index)["patient_id"].nunique()
    assert any(
        f"new events of {count} people" in n for n in release_of(tables, previous=first).notices
    )


def test_tokens_hold_when_types_and_guesses_change():
    tables = extract(range(40))
    for table in tables.values():
        table["patient_id"] = table["patient_id"].str[1:].astype(int) + 1
    first = release_of(tables)
    later = {name: t.astype({"patient_id": float}) for name, t in reversed(tables.items())}
    later["alerts"] = later["visits"][["visit_id", "code"]]
    later["visits"]["ward"] = "north"
    study = study_of(later)
    study._schema.roles["visits", "code"] = "trait"
    study._schema.entities["visits", "visit_id"] = "another guess"
    with pytest.warns(privnb.PrivnbWarning, match="was not in the previous release"):
        second = study.anonymize(K, KEY, previous=first)
    assert set(second.tables) == set(first.tables)
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(second.tables[name], table)


def test_a_column_that_was_blank_is_released_once_it_is_filled():
    tables = extract(range(40))
    visits = tables["visits"]
    first = release_of({**tables, "visits": visits.assign(left=np.nan)})
    second = release_of({**tables, "visits": visits.assign(left=visits["seen"])}, previous=first)
    assert second.tables["visits"]["left"].equals(second.tables["visits"]["seen"])


def test_an_empty_table_next_month_keeps_its_columns():
    tables = extract(range(40))
    first = release_of(tables)
    second = release_of({**tables, "visits": tables["visits"][:0]}, previous=first)
    assert list(second.tables["visits"]) == list(first.tables["visits"])
    pd.testing.assert_frame_equal(second.tables["patients"], first.tables["patients"])


def renumbered(tables, number):
    return {n: t.assign(patient_id=t["patient_id"].map(number)) for n, t in tables.items()}


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (dict, {"key": KEY + "!"}, "not the secret key"),
        (dict, {"roles": {"visits": {"code": "trait"}}}, "was a code"),
        (dict, {"k": K + 1}, f"Use k={K}"),
        (lambda t: {**t, "patients": t["patients"].drop(columns="sex")}, {}, "patients.sex"),
        (lambda t: renumbered(t, lambda p: f"Q{p[1:]}"), {}, "same ids"),
        (lambda t: renumbered(t, lambda p: f"P{(int(p[1:]) + 1) % 40:05}"), {}, "row numbers"),
    ],
)
def test_what_would_undo_the_last_release_is_refused(change, options, message):
    tables = extract(range(40))
    first = release_of(tables)
    with pytest.raises(privnb.InputError, match=message):
        release_of(change(tables), previous=first, **options)

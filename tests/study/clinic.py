"""A small generated clinic, and a way to follow its rows into a release without privnb's help."""

import warnings

import numpy as np
import pandas as pd

import privnb

KEY = "a key for the tests, and for nothing else"
K = 3


def clinic(people=40, seed=0, visits=4):
    """Each visit has a `fee` of its own, which a release keeps, and by which it is found again."""
    rng = np.random.default_rng(seed)
    patients = pd.DataFrame(
        {
            "patient_id": [f"P{n:05}" for n in range(people)],
            "name": [f"Planted Name{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(people)],
            "birth_date": pd.Timestamp("1950-01-01")
            + pd.to_timedelta(rng.integers(18_000, size=people), "D"),
            "sex": rng.choice(["F", "M"], people),
        }
    )
    count = people * visits
    events = pd.DataFrame(
        {
            "visit_id": [f"V{n:06}" for n in range(count)],
            "patient_id": np.repeat(patients["patient_id"].to_numpy(), visits),
            "seen": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(rng.integers(1_500_000, size=count), "min"),
            "code": rng.choice(["flu", "cold", "rash", "cut"], count),
            "fee": 100.25 + rng.permutation(count),
        }
    )
    return {"patients": patients, "visits": events}


def study_of(tables, **options):
    roles = {"visits": {"fee": "measure"}} if "fee" in tables.get("visits", ()) else {}
    for table, given in options.pop("roles", {}).items():
        roles[table] = roles.get(table, {}) | given
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", privnb.PrivnbWarning)
        return privnb.Study(tables, roles=roles, **options)


def release_of(tables, k=K, key=KEY, *, roles=None, person=None, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", privnb.PrivnbWarning)
        return study_of(tables, roles=roles or {}, person=person).anonymize(k, key, **options)


def paired(tables, release):
    """Each released visit beside its source, whose columns end in `_raw`."""
    both = release.tables["visits"].merge(tables["visits"], on="fee", suffixes=("", "_raw"))
    assert len(both) == len(release.tables["visits"])
    return both


def all_text(release):
    return "\n".join(table.to_csv() for table in release.tables.values())

"""A release is audited in its own roles, and its people stay people without their column."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb import table
from tests.table import oracle

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")


@pytest.fixture(scope="module")
def release():
    """Sixty patients with four visits each. ``whose`` lets a test count them."""
    patient = np.repeat(np.arange(60), 4)
    visits = pd.DataFrame({"patient": patient, "age": 20 + patient, "whose": patient})
    visits["illness"] = np.random.default_rng(0).choice([*"abc"], len(visits))
    return table.anonymize(visits, 3, "age", sensitive="illness", keep="whose", person="patient")


@settings(max_examples=40)
@given(
    odd=oracle.odd_tables(),
    k=st.integers(1, 4),
    method=st.sampled_from(["mondrian", "lattice"]),
    person=st.sampled_from(["who", False]),
)
def test_it_agrees_with_the_release_s_own_audit(odd, k, method, person):
    frame, qi, _ = odd
    options = {"sensitive": "secret", "keep": "row", "person": person, "suppress": 0.3}
    try:
        release = table.anonymize(frame, k, qi, method=method, **options)
    except privnb.Infeasible:
        return
    report = table.audit(release)
    assert report.to_dict() == release.after.to_dict()
    assert report.record_risk.equals(release.after.record_risk)


def test_people_are_counted_though_their_column_is_gone(release):
    by_class = release.data.groupby("age")["whose"]
    report = table.audit(release)
    assert (report.k, report.people, report.person) == (by_class.nunique().min(), 60, "patient")
    assert report.uniques_by_rows is None  # nothing in the release joins their rows
    assert table.audit(release, person=False).k == by_class.size().min()


def test_what_is_given_replaces_the_release_s_own(release):
    assert [table.audit(release, **k).threshold for k in ({}, {"k": 5})] == [3, 5]
    wider = table.audit(release, ["age", "illness"])
    assert (wider.qi, wider.sensitive) == (["age", "illness"], [])
    assert wider.k == release.data.groupby(["age", "illness"])["whose"].nunique().min()
    assert table.audit(release, sensitive=[]).l is None


@pytest.mark.parametrize("verb", [table.kanon, table.suppress])
def test_a_second_release_counts_the_same_people(release, verb):
    k = release.data.groupby("age")["whose"].nunique().max()
    rows = verb(release, k=k, qi="age", sensitive="illness", keep="whose")
    assert rows.groupby("age")["whose"].nunique().min() >= k > 3
    assert table.tradeoff(release, [60], "age").curve["prosecutor_risk"].tolist() == [1 / 60]


def test_noise_for_one_row_is_not_passed_off_as_protecting_a_person(release):
    with pytest.raises(privnb.InputError, match="person=False"):
        table.perturb(release, 1.0, categories={"illness": [*"abc"]})


def test_a_release_whose_rows_were_changed_is_refused():
    visits = pd.DataFrame({"who": [1, 1, 2, 2], "age": 30})
    release = table.anonymize(visits, 2, person="who")
    release.data.loc[4] = 30
    with pytest.raises(privnb.InputError, match="no longer known"):
        table.audit(release)

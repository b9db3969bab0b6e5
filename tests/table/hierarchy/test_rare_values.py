"""No label shows a value that fewer than k people hold, by any method or engine."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import privnb
from privnb.table import complementary_attack, hierarchy, linkage_attack
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._kanon import _search
from tests.table import oracle

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

NO_TIME = pd.Timedelta(0)
START = pd.Timestamp("1950-01-01")
# By kind: from draws between 0 and 1 to a column, and the step between neighbouring values.
COLUMNS = {
    "age": (lambda u: (18 + 70 * u).astype(int), 1),
    "account": (lambda u: (u * 1e12).astype(int) + 2**60, 1),
    "balance": (lambda u: np.rint(np.tan((u - 0.5) * 3.1) * 1000).astype(int), 1),
    "mostly zero": (lambda u: np.where(u < 0.7, 0, np.exp(u * 12)).astype(int), 1),
    "thousands": (lambda u: (u * 400).astype(int) * 1000, 1000),
    "price": (lambda u: np.round(u * 30 - 10, 2), Decimal("0.01")),
    "ratio": (lambda u: u**4, 0),
    "born": (lambda u: START + pd.to_timedelta((u * 20_000).astype(int), "D"), pd.Timedelta("1D")),
    "admitted": (lambda u: START + pd.to_timedelta((u * 50).astype(int), "D"), pd.Timedelta("1D")),
    "seen": (lambda u: START + pd.to_timedelta((u * 9e5).astype(int), "s"), pd.Timedelta("1s")),
    "zoned": (lambda u: START.tz_localize("Asia/Kolkata") + u * pd.Timedelta("999D"), NO_TIME),
    "stay": (lambda u: pd.to_timedelta((u * 300).astype(int), "D"), pd.Timedelta("1D")),
    "job": (lambda u: [f"job {int(n)}" for n in 1 / (u + 0.01)], None),
    "zip": (lambda u: [f"{int(n):05}" for n in u**3 * 3000], None),
}  # fmt: skip


def is_round(end, step):
    """A multiple of five steps; for days, the first of a month or a Monday."""
    if isinstance(end, pd.Timestamp) and step == pd.Timedelta("1D"):
        return end.day == 1 or end.day_name() == "Monday"
    if isinstance(end, pd.Timestamp | pd.Timedelta):
        return end.value % (5 * max(step.value, 10**9)) == 0
    return end % (5 * step) == 0 if step else len(end.as_tuple().digits) < 12


def shown(labels, rare, step):
    """The rare values that the labels name, or that end a range without being a round edge."""
    found = [value for value in rare for label in labels if oracle.names(label, value)]
    for side, text in {pair for label in labels for pair in enumerate(oracle.ends(label) or ())}:
        for value in rare if text else ():
            end = Decimal(text) if isinstance(value, int | float) else type(value)(text)
            if oracle.names(text, value) and not (
                is_round(end, step) or (side and is_round(end + step, step))
            ):
                found.append(value)
    return found


@pytest.mark.parametrize("kind", COLUMNS)
@settings(max_examples=8)
@given(seed=st.integers(0, 2**32), method=st.sampled_from(["mondrian", "lattice"]))
def test_labels_are_true_and_show_no_rare_value(kind, seed, method):
    rng = np.random.default_rng(seed)
    size, k, (make, step) = int(rng.integers(20, 160)), int(rng.integers(2, 6)), COLUMNS[kind]
    who = rng.integers(size // rng.integers(1, 4), size=size)
    draws = rng.random(size)[who] if rng.random() < 0.5 else rng.random(size)
    df = pd.DataFrame({"x": make(draws), "y": rng.integers(3, size=size), "who": who})
    if kind != "account":
        df["x"] = df["x"].mask(rng.random(size) < rng.choice([0, 0.02]))
    raw = oracle.cells(df, "x")

    release = df.assign(row=range(size)).priv.kanon(
        k, ["x", "y"], person="who", keep="row", method=method, suppress=0.1
    )

    labels = oracle.cells(release, "x")
    distinct = {*labels}
    assert shown(distinct, oracle.rare_values(raw, who, k), step) == []
    pairs = zip(labels, release["row"], strict=True)
    assert all(oracle.covers(label, raw[row], distinct) for label, row in pairs)
    found = linkage_attack(release, df.iloc[release["row"]], ["x", "y"], person=False)
    assert found.unmatched == 0 and found.fewest_candidates >= k


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_built_hierarchy_shows_no_rare_value_and_its_labels_do_not_overlap(kind):
    make, step = COLUMNS[kind]
    df = pd.DataFrame({"x": make(np.random.default_rng(1).random(80))})
    rare = oracle.rare_values(oracle.cells(df, "x"), range(80), 5)

    table = hierarchy(df["x"])

    assert rare and len(table.columns) > 2
    for level in table.columns[1:]:
        labels = {*table[level]}
        assert shown(labels, rare, step) == []
        for value, own in zip(oracle.cells(table, "level0"), table[level], strict=True):
            assert [each for each in labels if oracle.covers(each, value, labels)] == [own]


def test_the_top_income_and_the_exact_birth_dates_do_not_shape_the_labels():
    df = privnb.datasets.people(2_000, seed=1)[["birth_date", "sex", "income"]]
    richer = df.assign(income=df["income"].mask(df["income"] == df["income"].max(), 987_654_300))

    labels = [{*each.priv.kanon(5, ["income"])["income"]} for each in (df, richer)]
    dates = re.findall(r"[\d-]{10}", " ".join({*df.priv.kanon(5)["birth_date"]}))

    top = [[label for label in each if label.startswith(">=")] for each in labels]
    assert top[0] == top[1] != []
    assert all(pd.Timestamp(day).is_month_start or pd.Timestamp(day).is_month_end for day in dates)


def test_a_value_is_rare_by_its_people_and_not_by_its_rows():
    jobs = ["spy"] * 9 + ["cook"] * 4
    df = pd.DataFrame({"who": [*"a" * 9, *"bcde"], "job": jobs})
    assert {*df.priv.kanon(3, person="who")["job"]} == {"{cook, (rare)}"}


def test_codes_are_categories_and_rare_postal_codes_keep_a_prefix():
    df = pd.DataFrame({"zip": [47601, 47602, 47603, 90210, 90210, 90210]})
    release = df.priv.anonymize(3)
    assert {*release.data["zip"]} == {"4760*", "90210"}
    assert release.loss == pytest.approx(0.5 * 2 / 3)


def test_loss_is_counted_on_all_that_a_pool_covers():
    df = pd.DataFrame({"town": [*"aaabbb"], "job": ["cook", "cook", "x", "cook", "y", "z"]})
    release = df.priv.anonymize(3, hierarchies={"town": [["a", "*"], ["b", "*"]]})
    covered = {"cook": 1, "(rare)": 3, "{cook, (rare)}": 4}
    assert release.loss_by_column["job"] == pytest.approx(
        (release.data["job"].map(covered) - 1).mean() / 3
    )


def test_dates_held_as_iso_text_are_released_as_ranges():
    df = privnb.datasets.people(300, seed=1)[["birth_date"]]
    text = df.astype(str)
    assert {*text.priv.kanon(5)["birth_date"]} == {*df.priv.kanon(5)["birth_date"]}
    assert linkage_attack(text.priv.kanon(5), text, "birth_date").unmatched == 0


def test_two_releases_agree_on_their_pools_and_open_ranges():
    first = pd.DataFrame({"sex": "F", "job": ["(rare)", "cook", "vet"], "pay": ">= 90"})
    second = pd.DataFrame(
        {"sex": "F", "job": ["{vet, spy}", "(rare)", "vet"], "pay": [">= 95", "[80, 99]", "<= 89"]}
    )
    attack = complementary_attack(first, second, first[["sex"]][:1], "sex")
    assert attack.candidates.tolist() == [2]


@pytest.mark.parametrize("kind", COLUMNS)
def test_the_check_withholds_labels_that_show_rare_values(monkeypatch, kind):
    df = pd.DataFrame({"x": COLUMNS[kind][0](np.random.default_rng(1).random(80))})
    monkeypatch.setattr(
        _search, "ValueHolders", lambda keys, column, _: ValueHolders(keys, column, 1)
    )
    with pytest.raises(privnb.CheckFailed, match="a value of 'x' that fewer than 5"):
        df.priv.kanon(5, "x")

"""Releases whose cells do not cover the truth: a failed match must never read as safety."""

import io

import numpy as np
import pandas as pd
import pytest

from privnb import table
from privnb.datasets import people
from privnb.table._attacks._inexact._nearest import LinkageWeights, find_nearest
from privnb.table._attacks._matching import RecordLinker
from privnb.table._hierarchy._labels import join_bands
from tests.support import check_report

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

ON = ["age", "sex", "occupation"]


@pytest.fixture(scope="module")
def raw():
    rows = people(500, seed=4)[[*ON, "birth_date", "income", "diagnosis"]]
    return rows.assign(row=np.arange(500))


def from_csv(rows):
    return pd.read_csv(io.StringIO(rows.to_csv(index=False)))


def typed(raw, k, on=ON, **options):
    rows = raw[[*on, "diagnosis", "row"]]
    return rows.priv.anonymize(
        k, on, sensitive="diagnosis", keep=["row"], person=False, seed=k, output="typed", **options
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_nearest_rows_are_those_found_by_trying_every_pair(seed):
    rng = np.random.default_rng(seed)
    lows, jobs = rng.integers(30, size=150), rng.integers(6, size=(150, 2))
    highs, pay = lows + rng.integers(3, size=150), rng.integers(20, size=150) / 2
    pay[:10] = np.nan
    release = pd.DataFrame(
        {
            "age": [f"[{low}, {high}]" for low, high in zip(lows, highs, strict=True)],
            "job": [f"{{j{a}, j{b}}}" for a, b in jobs],
            "pay": pay,
        }
    )
    ages, held, paid = (rng.integers(most, size=(60, 1)) for most in (40, 8, 12))
    known = pd.DataFrame(
        {"age": ages[:, 0], "job": [f"j{j}" for j in held[:, 0]], "pay": paid[:, 0]}
    )
    mismatch, scale = rng.integers(3, size=3).astype(float), rng.uniform(1, 5, size=3)

    gap = np.maximum(np.maximum(lows - ages, ages - highs), 0)
    costs = mismatch[0] * (gap > 0) + np.log1p((gap / scale[0]) ** 2)
    costs += mismatch[1] * ((held != jobs[:, 0]) & (held != jobs[:, 1]))
    costs += mismatch[2] * (pay != paid)
    costs += np.nan_to_num(np.log1p(((pay - paid) / scale[2]) ** 2), nan=2)
    columns = list(RecordLinker(release, known, list(known), {}, strict=True).readings.values())

    pairs, least = find_nearest(
        columns, LinkageWeights(mismatch, scale), np.arange(150), np.arange(60)
    )

    np.testing.assert_allclose(least, costs.min(axis=1), atol=1e-9)
    expected = np.argwhere(costs <= costs.min(axis=1, keepdims=True) + 1e-9)
    assert sorted(np.column_stack(pairs).tolist()) == expected.tolist()


@pytest.mark.parametrize(
    "mask",
    [
        lambda t: t.assign(age=t["age"].clip(25, 70)),
        lambda t: t.assign(age=t["age"].mask(t["age"] > 70)),
        lambda t: t.assign(birth_date=t["birth_date"].clip(lower=pd.Timestamp("1955-01-01"))),
        lambda t: t.assign(diagnosis=t["diagnosis"].mask(t["diagnosis"] == "HIV")),
        lambda t: t.assign(diagnosis=t["diagnosis"].replace({"HIV": "other", "asthma": "other"})),
        lambda t: t.assign(diagnosis=t["diagnosis"].replace({"HIV": "flu"})),
        lambda t: t.assign(sex=t["sex"].map({"F": "woman", "M": "man"})),
    ],
    ids=["top", "blank", "date", "blank text", "merged", "merged into one", "renamed"],
)
@pytest.mark.parametrize("read", [lambda rows: rows, from_csv], ids=["frame", "csv"])
def test_masked_people_have_the_candidates_that_knowing_the_rule_would_give(raw, mask, read):
    masked = mask(raw)
    on = [name for name in raw if name in ON or not masked[name].equals(raw[name])]
    expected = masked.groupby(on, dropna=False)["row"].transform("size")

    attack = table.linkage_attack(
        read(masked.sample(frac=1, random_state=0)), raw, on, person=False
    )

    assert attack.inexact > 0
    assert attack.candidates.tolist() == expected.tolist()
    assert attack.right == 500
    assert attack.singled_out == attack.singled_out_right == (expected == 1).sum()


def test_the_one_top_coded_person_is_found_by_someone_who_knows_only_them():
    rows = pd.DataFrame({"age": [30, 30, 40, 40, 97], "sex": [*"FFMMF"]})
    release = from_csv(rows.priv.generalize(top={"age": 85}))

    attack = table.linkage_attack(release, rows.tail(1), ["age", "sex"])

    assert release["age"].iloc[attack.matches].tolist() == [85]
    assert attack._summary().exposed


@pytest.mark.parametrize("method", ["mondrian", "lattice", "cells"])
@pytest.mark.parametrize("known", [500, 60])
def test_everyone_has_k_candidates_in_a_typed_release_and_in_its_file(raw, method, known):
    coarse = raw.assign(age=raw["age"] // 15)
    release = typed(coarse, 4, method=method)

    for given in (release, from_csv(release.data)):
        attack = table.linkage_attack(given, coarse.head(known), ON, person=False)
        assert attack.candidates.min() >= 4
        assert attack._summary().exposed is False


def test_a_typed_release_is_linked_far_better_than_by_luck_but_not_always(raw, tmp_path):
    on = ["birth_date", "income", "sex"]
    release = typed(raw, 5, on)

    attack = table.linkage_attack(release, raw, on, person=False)
    again = table.linkage_attack(from_csv(release.data), raw, on, person=False)

    assert 300 < attack.right < 500
    assert attack.to_dict() == again.to_dict()
    check_report(attack, tmp_path, ["asthma"])


def test_a_blank_that_typed_output_filled_in_leaves_its_owner_a_crowd(raw):
    rows = raw.assign(income=raw["income"].astype(float).mask(raw["row"] < 2))
    release = typed(rows, 5, ["income", "sex"])

    assert not release.data["income"].hasnans
    assert table.linkage_attack(release, rows, ["income", "sex"]).candidates.min() >= 5


def test_an_exact_column_beside_typed_ones_still_gives_people_away(raw):
    rows = raw[[*ON, "income", "row"]]
    release = rows.priv.kanon(5, ON, keep=["income", "row"], output="typed", person=False, seed=1)

    attack = table.linkage_attack(release, raw, [*ON, "income"], person=False)

    assert (
        attack.singled_out_right
        == (release["row"].iloc[attack.matches] == attack.matches.index).sum()
    )
    assert attack.singled_out_right > 400


@pytest.mark.parametrize("known", [500, 150])
def test_pram_does_not_hide_someone_with_an_exact_birth_date(raw, known):
    on = ["birth_date", "sex", "occupation"]
    release = raw.priv.pram(on[1:], change=0.2, keep=["birth_date", "row"], person=False, seed=1)

    attack = table.linkage_attack(from_csv(release), raw.head(known), on, person=False)

    own = release["row"].iloc[attack.matches] == attack.matches.index
    assert attack.singled_out_right == own.sum() > 0.95 * known


def test_strangers_to_a_true_release_stay_unmatched(raw):
    on = ["birth_date", "sex", "income"]

    attack = table.linkage_attack(raw[:300], raw[150:], on, person=False)

    assert attack.candidates.tolist() == [1] * 150 + [0] * 200


def test_guesses_that_cannot_be_checked_are_neither_proof_nor_safety(raw, tmp_path):
    noisy = raw.assign(income=raw["income"] + np.random.default_rng(0).normal(0, 20, 500))

    blind = table.linkage_attack(noisy[["income"]], raw, "income", person=False)
    checked = table.linkage_attack(noisy, raw, "income", person=False)
    strict = table.linkage_attack(noisy, raw, "income", person=False, means=False)

    assert [each._summary().exposed for each in (blind, checked, strict)] == [None, True, None]
    check_report(blind, tmp_path, ["asthma"])


def test_a_lone_row_that_nobody_claims_is_no_all_clear():
    known = pd.DataFrame({"age": [30, 30, 30, 40, 40]})

    attack = table.linkage_attack(known.assign(age=[30, 30, None, 40, 40]), known, "age")

    assert attack.singled_out == 0
    assert attack._summary().exposed is None


@pytest.mark.parametrize("method", ["mondrian", "cells"])
def test_homogeneous_classes_of_means_or_blanks_are_counted(raw, method):
    rows = raw.assign(age=raw["age"] // 15, diagnosis=raw["diagnosis"] == "flu")
    release = typed(rows, 3, method=method)
    values = release.data.groupby(ON, dropna=False)["diagnosis"].transform("nunique")

    for given in (release, from_csv(release.data)):
        attack = table.homogeneity_attack(given, ON, "diagnosis", person=False)
        assert attack.disclosed == (values == 1).sum() > 0


def test_order_is_found_in_typed_rows_and_under_heavy_noise(raw):
    release, rng = typed(raw, 5).data, np.random.default_rng(0)
    noisy = raw[["age", "income"]] * rng.lognormal(0, 0.5, (500, 2))

    for rows, on in [(release.sort_values("row").drop(columns="row"), ON), (noisy, list(noisy))]:
        shuffled = rows.sample(frac=1, random_state=1)
        assert table.order_attack(from_csv(rows), raw, on, seed=1).leaks
        assert not table.order_attack(from_csv(shuffled), raw, on, seed=1).leaks


@pytest.mark.parametrize("on", [["birth_date", "income", "sex"], ["birth_date", "sex"]])
def test_two_typed_releases_narrow_each_other(raw, on, tmp_path):
    qi = ["birth_date", "income", "sex"]
    releases = typed(raw, 5, qi), typed(raw, 7, qi)
    # The kept row number joins the releases, as an exact outcome would, and is the truth.
    own = []
    for release in releases:
        linker = RecordLinker(release.data, raw, on, {})
        own.append(linker.covers(np.argsort(release.data["row"].to_numpy()), np.arange(500)))

    attack = table.complementary_attack(*releases, raw, on, sensitive="diagnosis", k=5)
    files = [from_csv(each.data) for each in releases]
    again = table.complementary_attack(*files, raw, on, sensitive="diagnosis", k=5)

    assert attack.below_k == (own[0] & own[1] & (attack.candidates < 5)).sum() > 0
    assert attack.wrong == (~(own[0] & own[1]) & (attack.candidates > 0)).sum()
    assert attack.below_k_alone == 0
    assert attack._summary().exposed
    assert attack.to_dict() == again.to_dict()
    check_report(attack, tmp_path, ["asthma"])


def test_weights_that_differ_by_release_do_not_pass_for_safety(raw):
    rows = raw[[*ON, "diagnosis"]].assign(w=np.random.default_rng(0).uniform(1, 9, 500))
    releases = [rows.priv.anonymize(k, ON, sensitive="diagnosis", weights="w") for k in (5, 7)]
    plain = [each.data.drop(columns="w") for each in releases]
    expected = table.complementary_attack(*plain, rows, ON, k=5)

    for given in (releases, [from_csv(each.data) for each in releases]):
        assert table.complementary_attack(*given, rows, ON, k=5).below_k == expected.below_k > 0


@pytest.mark.parametrize(
    "options", [{}, {"method": "lattice"}, {"output": "typed"}, {"method": "cells"}]
)
@pytest.mark.parametrize("read", [lambda rows: rows, from_csv], ids=["ordered", "text"])
def test_bands_are_still_read_after_a_release(raw, options, read):
    on = ["age", "sex"]
    banded = read(raw[[*on, "row"]].priv.generalize(widths={"age": 5}, keep=["row"], person=False))
    release = banded.priv.kanon(12, on, keep=["row"], person=False, seed=1, **options)

    attack = table.linkage_attack(release, raw.iloc[release["row"]], on, person=False)

    assert attack.candidates.min() >= 12
    if "output" not in options and options.get("method") != "cells":
        assert attack.inexact == 0


def test_only_bands_in_order_are_joined():
    assert join_bands(["[0, 9]", "[10, 19]"], missing=True) == "[0, 19] or missing"
    assert join_bands(["[0, 99]", "[10, 19]"]) is None
    assert join_bands(["[0, 9]", ">= 1980-01-01"]) is None


@pytest.mark.parametrize("listed", [slice(200, 600), slice(400, 800), slice(400, 401), slice(800)])
@pytest.mark.parametrize("k", [1, 5])
def test_strangers_to_a_true_release_get_no_row_however_long_their_list(listed, k):
    on = ["birth_date", "sex", "postal_code"]
    everyone = people(800, seed=2)[on]
    release = everyone[:400] if k == 1 else everyone[:400].priv.kanon(k, on)
    attack = table.linkage_attack(release, everyone[listed], on)
    exact = table.linkage_attack(release, everyone[listed], on, means=False)
    assert attack.candidates.tolist() == exact.candidates.tolist()


def test_noise_is_seen_through_though_nobody_matches_exactly():
    rng = np.random.default_rng(0)
    known = pd.DataFrame(rng.normal(size=(300, 3)), columns=["a", "b", "c"])
    attack = table.linkage_attack(known + rng.normal(0, 0.1, (300, 3)), known, ["a", "b", "c"])
    assert (attack.matches == attack.matches.index).sum() > 240

"""With ``household=``, housemates agree on what they share, and k households share it."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.table._kanon import _search
from tests.support import check_report, shared_file

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
TRAITS, OWN = ["region", "rooms"], ["age", "sex"]
WAYS = [
    ("mondrian", "labels"),
    ("mondrian", "typed"),
    ("lattice", "labels"),
    ("lattice", "typed"),
    ("mdav", "labels"),
    ("cells", "labels"),
]


def families(homes=120, seed=0):
    """``row`` is released as it is, so that a test can tell whose each released row is."""
    rng = np.random.default_rng(seed)
    home = np.repeat(np.arange(homes), rng.integers(1, 8, homes))
    return pd.DataFrame(
        {
            "home": 9000 + home,
            "region": rng.integers(1, 5, homes)[home],
            "rooms": rng.geometric(0.5, homes)[home],
            "age": rng.integers(0, 8, len(home)) * 10,
            "sex": rng.integers(1, 3, len(home)),
            "ill": rng.choice(["no", "flu", "gout"], len(home)),
            "w": rng.uniform(20, 90, homes)[home],
            "row": np.arange(len(home)),
        }
    )


def release_of(df, k=3, qi=TRAITS + OWN, **options):
    options = {"person": False, "sensitive": "ill", "weights": "w", "seed": 1} | options
    return df.priv.anonymize(k, qi, household="home", keep="row", **options)


def disagreeing(data, columns):
    return int((data.groupby("home")[columns].nunique(dropna=False) > 1).any(axis=1).sum())


@pytest.mark.parametrize(("method", "output"), WAYS)
@pytest.mark.parametrize("seed", range(6))
def test_housemates_agree_and_hide_among_k_households(method, output, seed):
    df, k = families([8, 30, 120][seed % 3], seed), 2 + seed
    demands = [{}, {"l": 2}, {"t": 0.35}][seed // 2]
    data = release_of(df, k, method=method, output=output, **demands).data
    assert sorted(data["row"]) == df["row"].tolist()
    assert disagreeing(data, [*TRAITS, "w"]) == 0
    assert data.groupby(TRAITS, dropna=False)["home"].nunique().min() >= k
    classes = data.groupby(TRAITS + OWN, dropna=False)
    assert classes.size().min() >= k
    assert classes["ill"].nunique().min() >= demands.get("l", 1)
    assert data["w"].sum() == pytest.approx(df["w"].sum())
    pairs = data.assign(old=df["home"].to_numpy()[data["row"]])[["home", "old"]].drop_duplicates()
    assert sorted(pairs["home"]) == list(range(1, df["home"].nunique() + 1))
    assert pairs["old"].is_unique


def test_new_ids_and_order_say_nothing_of_the_old():
    df = families(600)
    data = release_of(df).data
    assert data["home"].is_monotonic_increasing
    assert abs(data["home"].corr(data["row"])) < 0.15
    rises = data.groupby("home")["row"].diff().dropna() > 0
    assert 0.45 < rises.mean() < 0.55


@pytest.mark.parametrize("method", ["mondrian", "lattice", "cells"])
@pytest.mark.parametrize("output", ["labels", "typed"])
def test_what_one_large_family_has_is_rare(method, output):
    df = families()
    df["region"] = df["region"].map({1: "north", 2: "south", 3: "east", 4: "west"})
    df.loc[df["home"] == df["home"].mode()[0], "region"] = "islet"
    assert (df["region"] == "islet").sum() > 3
    assert "islet" not in release_of(df, method=method, output=output).data.to_csv()


def test_a_typing_slip_does_not_make_a_trait_personal():
    df = families(300)
    df.loc[df.index[df["home"].duplicated()][0], "region"] += 1
    assert disagreeing(release_of(df).data, TRAITS) == 0


def test_a_rare_personal_trait_is_not_taken_for_the_households():
    df = families(600).assign(deaf=lambda df: (df["row"] % 150 == 0) * 1)
    data = release_of(df, qi=[*TRAITS, "deaf"], output="typed").data
    assert "deaf" not in " ".join(release_of(df, qi=[*TRAITS, "deaf"]).notices)
    assert disagreeing(data, ["deaf"]) > 5


@pytest.mark.parametrize("qi", [TRAITS, OWN])
@pytest.mark.parametrize(("method", "output"), WAYS)
def test_all_or_none_of_the_columns_may_be_shared(qi, method, output):
    df = families().drop(columns=[*{*TRAITS, *OWN} - {*qi}])
    data = release_of(df, qi=qi, method=method, output=output).data
    assert data.groupby(qi, dropna=False).size().min() >= 3
    assert (disagreeing(data, qi) == 0) == (qi == TRAITS)


def test_the_lattice_may_leave_rows_out():
    df = families()
    data = release_of(df, 5, method="lattice", suppress=0.2, output="typed").data
    assert 0.8 * len(df) <= len(data) < len(df)
    assert data.groupby(TRAITS)["home"].nunique().min() >= 5
    assert disagreeing(data, TRAITS) == 0


def test_a_persons_own_weight_stays_their_classs():
    df = families().assign(w=lambda df: df["w"] + df["age"])
    data = release_of(df).data
    own = df["w"].to_numpy()[data["row"]]
    means = data.assign(own=own).groupby(TRAITS + OWN)["own"].transform("mean")
    assert data["w"].tolist() == pytest.approx(means.tolist())


@pytest.mark.parametrize("method", ["mondrian", "lattice", "mdav", "cells"])
def test_people_with_several_rows_are_counted_once(method):
    df = families(60).assign(who=lambda df: df["row"])
    twice = pd.concat([df, df], ignore_index=True)
    data = release_of(twice, 4, person="who", method=method, l=2).data
    assert data.groupby(TRAITS + OWN, dropna=False)["row"].nunique().min() >= 4
    assert disagreeing(data, TRAITS) == 0


@pytest.mark.parametrize("dtype", [object, "string", float, "Int64"])
def test_blank_ids_stay_blank_and_count_for_no_household(dtype):
    df = families()
    ids = df["home"].astype(str) if dtype in (object, "string") else df["home"]
    df["home"] = ids.astype(dtype).mask(df["row"] % 7 == 0)
    data = release_of(df).data
    assert data["home"].dtype == df["home"].dtype
    assert (data["home"].isna() == (data["row"] % 7 == 0)).all()
    assert data.groupby(TRAITS)["home"].nunique().min() >= 3


def test_the_report_and_the_warning_count_households_unique_by_make_up(tmp_path):
    df = families().drop(columns=["row", "ill"])
    release = df.priv.anonymize(3, weights="w", household="home", seed=0)
    rows = release.data[TRAITS + OWN].astype(str).agg("|".join, axis=1)
    make_up = rows.groupby(release.data["home"]).agg(lambda members: tuple(sorted(members)))
    unique = int((~make_up.duplicated(keep=False)).sum())
    assert release.after.unique_households == privnb.table.audit(release).unique_households
    assert release.after.unique_households == unique > 0
    assert f"{unique} of 120 households can be singled out" in str(release)
    assert release.household == "home"
    check_report(release, tmp_path)
    with pytest.warns(privnb.PrivnbWarning, match=f"{unique} of 120 households"):
        df.priv.kanon(3, weights="w", household="home")


def test_a_release_of_a_release_keeps_its_households():
    again = privnb.table.anonymize(release_of(families(), output="typed"), 6, TRAITS + OWN)
    assert again.household == "home"
    assert disagreeing(again.data, TRAITS) == 0


def test_tradeoff_measures_the_release_that_would_be_made():
    df, options = families(), {"household": "home", "weights": "w", "person": False}
    curve = df.priv.tradeoff([4], TRAITS + OWN, **options).curve
    assert curve["loss"].item() == df.priv.anonymize(4, TRAITS + OWN, **options).loss


def test_the_check_catches_housemates_who_disagree(monkeypatch):
    def by_person(problem, method, shared, finish):
        return method.recode(replace(problem, keys=replace(problem.keys, household=None)))

    monkeypatch.setattr(_search, "recode_households", by_person)
    df = families().assign(rooms=lambda df: df["rooms"].clip(upper=3))
    with pytest.raises(privnb.CheckFailed, match="housemates who disagree"):
        release_of(df)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"household": "house"}, "house"),
        ({"household": "home", "keep": "home"}, "Take it out of keep="),
        ({"household": "home", "qi": ["home", "age"]}, "both household and qi"),
        ({"household": "home", "weights": "home"}, "both weights and household"),
        ({"household": ["region", "home"]}, "ngroup"),
        ({"household": "home", "k": 121}, "Use k=120 or less"),
    ],
)
def test_bad_requests_get_the_cause_and_the_fix(options, message):
    with pytest.raises(privnb.PrivnbError, match=message):
        families().priv.anonymize(**{"k": 3, "qi": TRAITS + OWN, "person": False} | options)


def test_an_index_level_is_refused_with_the_line_to_type():
    with pytest.raises(privnb.InputError, match="reset_index"):
        families().set_index("home").priv.anonymize(3, household="home")


def test_no_household_of_the_real_survey_disagrees_about_its_dwelling():
    df = pd.read_csv(shared_file("data/tables/household_survey.csv")).rename(
        columns={"ori_hid": "home"}
    )
    dwelling = ["urbrur", "roof", "walls", "water", "electcon"]
    qi = [*dwelling, "relat", "sex", "age", "hhcivil"]
    release = df.priv.anonymize(5, qi, weights="household_weights", household="home")
    assert disagreeing(release.data, [*dwelling, "household_weights"]) == 0
    assert release.loss < 2 * df.priv.anonymize(5, qi).loss


@pytest.mark.parametrize("seed", range(4))
def test_blank_ids_are_no_household_to_mdav(seed):
    df = families(seed=seed)
    df["rooms"] = df["home"] * 37 % 101
    df["home"] = df["home"].mask(df["row"] % 7 == 0)
    data = release_of(df, 2, ["rooms"], method="mdav").data
    assert data.groupby("rooms")["home"].nunique().min() >= 2


@pytest.mark.parametrize("output", ["labels", "typed"])
def test_members_who_left_a_trait_blank_do_not_make_it_personal(output):
    df = families()
    df["region"] = df["region"].mask(df["age"] < 20)
    assert disagreeing(release_of(df, output=output).data, ["region"]) == 0


def test_what_only_the_head_answers_is_personal():
    df = families()
    df["rooms"] = df["rooms"].mask(df["home"].duplicated())
    assert "Housemates share 'region', and" in " ".join(release_of(df).notices)


def with_rent(id_name):
    df = families()[["home", *OWN, "rooms"]]
    df["rent"] = np.random.default_rng(0).integers(300, 3000, 120)[df["home"] - 9000]
    if id_name is None:
        return df.drop(columns="home")
    return df.rename(columns={"home": id_name}).sample(frac=1, random_state=0)


@pytest.mark.parametrize("id_name", ["household_id", None])
def test_a_column_that_would_join_households_is_not_released_unasked(id_name):
    df, options = with_rent(id_name), {"qi": OWN, "person": False}
    assert list(df.priv.kanon(3, **options)) == [*OWN, "rooms"]
    with pytest.raises(privnb.InputError, match=r"keep=\['rent'\]"):
        df.priv.kanon(3, sensitive="rent", **options)
    kept = df.priv.anonymize(3, sensitive="rent", keep="rent", **options)
    assert "Kept values of 'rent' join" in " ".join(kept.notices)
    assert "rent" in df.assign(rent=df["rent"] // 500).priv.kanon(3, sensitive="rent", **options)


def test_a_shared_column_stays_where_it_joins_nobody_new():
    options = {"qi": OWN, "sensitive": "rent", "person": False}
    assert "rent" in with_rent("hhid").priv.kanon(3, household="hhid", **options)
    assert "rent" in with_rent(None).sort_values("rent").priv.kanon(3, **options)


def test_a_release_of_households_can_be_pickled():
    release = families().priv.anonymize(3, [*TRAITS, *OWN], household="home")
    assert pickle.loads(pickle.dumps(release)).to_dict() == release.to_dict()

import re

import numpy as np
import pandas as pd
import pytest

import privnb
from tests.table.dask.frames import QI, counts, cut, table

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")

AGES = pd.DataFrame([(age, f"{age // 2 * 2}s", "*") for age in range(20, 90)])


def classes(release):
    return release.groupby(QI, dropna=False)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"qi": ["age", "illness"], "keep": ["email"]},
        {"qi": QI, "person": "who", "sensitive": "illness", "l": 2},
        {"qi": QI, "sensitive": "pay", "t": 0.2, "hierarchies": {"age": AGES}},
        {"qi": QI, "method": "lattice", "suppress": 0.1, "person": "who"},
        {"qi": [*QI, "illness"], "output": "typed"},
        {"qi": QI, "output": "typed", "method": "lattice", "suppress": 0.1, "weights": "weight"},
        {"qi": ["age", "job"], "weights": "weight", "person": "who"},
    ],
)
def test_a_release_holds_the_rows_of_the_pandas_release(options):
    df = table(600)
    release = cut(df, 0, 7, 300, 300).priv.kanon(4, **options)
    expected = df.priv.kanon(4, **options)
    computed = release.compute()
    assert list(computed) == list(expected)
    assert counts(computed) == counts(expected)
    assert computed.dtypes.equals(release.dtypes)


@pytest.mark.parametrize("ordered", [True, False])
def test_typed_output_keeps_categories_that_are_not_text(ordered):
    bands = pd.cut(np.arange(60) % 20, 4).set_ordered(ordered)
    df = pd.DataFrame({"band": bands, "score": np.arange(60), "level": bands})
    options = {"qi": ["band", "score"], "sensitive": "level", "output": "typed"}
    release = cut(df, 25).priv.kanon(3, **options).compute()
    for name in ("band", "level"):
        assert release[name].value_counts().to_dict() == df[name].value_counts().to_dict()


def test_a_column_that_joins_households_is_left_out():
    homes = np.arange(90) // 3
    df = pd.DataFrame({"hhid": homes, "age": np.arange(90) % 50, "rent": 400 + 7 * homes})
    assert list(cut(df, 40).priv.kanon(3, ["age"], person=False)) == ["age"]
    with pytest.raises(privnb.InputError, match="household='hhid'"):
        cut(df, 40).priv.kanon(3, ["age"], sensitive="rent", person=False)


def test_a_person_who_spans_partitions_is_one_person():
    visits = pd.DataFrame({"who": [*"aaaaabcdef"], "age": [91] * 5 + [30, 31, 32, 33, 34]})
    lazy = cut(visits.assign(whose=visits["who"]), 1, 2, 3, 4)
    release = lazy.priv.kanon(3, ["age"], person="who", keep=["whose"]).compute()
    assert release.groupby("age")["whose"].nunique().min() >= 3


@pytest.mark.parametrize(
    "options", [{}, {"person": "who"}, {"sensitive": "pay", "t": 0.1}, {"sensitive": "pay", "l": 5}]
)
def test_rows_too_varied_for_one_worker_are_released_in_blocks(cramped, options):
    df = table(2000, fine=True).assign(row=range(2000))
    lazy = [cut(df, *at).priv.kanon(5, QI, keep="row", **options) for at in ((9, 9, 900), (1500,))]
    release, other = (each.compute() for each in lazy)
    assert counts(release) == counts(other)
    assert lazy[0].npartitions == lazy[1].npartitions > 1

    source = df.loc[release["row"]]
    assert sorted(release["row"]) == [*range(2000)]
    whose = source["who" if "person" in options else "row"].to_numpy()
    assert classes(release.assign(whose=whose))["whose"].nunique().min() >= 5
    assert classes(release)["pay"].nunique().min() >= options.get("l", 1)
    shares = pd.crosstab(
        classes(release).ngroup().to_numpy(), release["pay"].to_numpy(), normalize=0
    )
    gaps = (shares - df["pay"].value_counts(normalize=True)).cumsum(axis=1).abs().sum(axis=1)
    assert gaps.max() / (df["pay"].nunique() - 1) <= options.get("t", 1) + 1e-9
    ends = release["age"].str.findall(r"\d+")
    assert source["age"].between(*(ends.str[at].astype(int).to_numpy() for at in (0, -1))).all()


@pytest.mark.parametrize("options", [{}, {"person": "who", "sensitive": "pay", "l": 2}])
def test_typed_blocks_keep_types_and_weighted_totals(cramped, options):
    df = table(2000, fine=True).rename(columns={"weight": "survey_weight"})
    df["grade"] = pd.Categorical.from_codes(np.arange(2000) % 2, ["low", "high", "UNUSED"], True)
    df["income"] = [1e9, *np.random.default_rng(0).normal(900, 50, 1999)]
    qi = [*QI, "illness", "grade", "income"]
    lazy = cut(df, 9, 9, 900).priv.kanon(5, qi, output="typed", **options)
    release = lazy.compute()

    assert release.dtypes.equals(lazy.dtypes)
    assert release.dtypes.astype(str).equals(df.dtypes[release.columns].astype(str))
    assert list(release["grade"].cat.categories) == ["low", "high"]
    assert release.groupby([*qi, "survey_weight"], dropna=False, observed=True).size().min() >= 5
    assert release["income"].max() < df["income"][1:].max()
    before, after = ((each["age"] * each["survey_weight"]).sum() for each in (df, release))
    assert after == pytest.approx(before, rel=0.01)
    assert release["survey_weight"].sum() == pytest.approx(df["survey_weight"].sum(), abs=10)


def test_a_bad_weight_in_any_partition_is_refused():
    df = table(100).assign(weight=[1] * 99 + [-1])
    with pytest.raises(privnb.InputError, match="above 0"):
        cut(df, 50).priv.kanon(2, QI, weights="weight")


def test_a_release_says_nothing_of_the_inputs_order_index_or_categories(cramped):
    df = table(3000).sort_values("age").assign(row=range(3000)).rename_axis("SECRET")
    df.attrs["SECRET"] = 1
    lazy = cut(df, 1000, 2000).priv.kanon(5, ["age", "job"], keep="row")
    release = lazy.compute()
    assert abs(np.corrcoef(release["row"], np.arange(3000))[0, 1]) < 0.12
    first = lazy.partitions[0].compute()
    assert set(first["row"] // 1000) == {0, 1, 2}
    assert first.index.equals(pd.RangeIndex(len(first)))
    assert (release.index.name, release.attrs) == (None, {})
    assert not any(isinstance(dtype, pd.CategoricalDtype) for dtype in release.dtypes)
    assert release.equals(lazy.compute())


def test_a_seed_repeats_the_shuffle():
    lazy = cut(table(200), 100)
    first, again, other = (lazy.priv.kanon(2, QI, seed=seed).compute() for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_an_identifier_that_only_late_partitions_show_is_dropped(monkeypatch):
    from privnb.table._dask import _source

    monkeypatch.setattr(_source, "_SAMPLE_ROWS", 100)
    df = table(1000).rename(columns={"email": "x"})
    df.loc[:499, "x"] = None
    assert "x" not in cut(df, 500).priv.kanon(2, QI).columns


def test_input_that_changes_after_the_check_is_not_released(tmp_path):
    import dask.dataframe as dd

    pd.DataFrame({"age": [30, 30, 40, 40]}).to_csv(tmp_path / "a.csv", index=False)
    release = dd.read_csv(tmp_path / "a.csv").priv.kanon(2)
    pd.DataFrame({"age": [30, 30, 30, 40]}).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(privnb.CheckFailed, match="no longer"):
        release.compute()


def test_a_faulty_search_is_caught_by_the_check(monkeypatch, cramped):
    from privnb.table._kanon._methods import _mondrian

    monkeypatch.setattr(_mondrian, "mondrian", lambda keys, *_: keys.classes())
    with pytest.raises(privnb.CheckFailed, match="under k=5"):
        cut(table(400), 200).priv.kanon(5, QI)


@pytest.mark.parametrize(
    ("call", "alternative"),
    [
        (lambda priv: priv.kanon(2, method="mdav"), "mondrian"),
        (lambda priv: priv.kanon(2, person="who", keep="who"), "out of keep="),
        (lambda priv: priv.kanon(2, ["agee"]), "Did you mean"),
        (lambda priv: priv.anonymize(2), "has audit, kanon"),
    ],
)
def test_what_dask_cannot_serve_is_refused_before_any_work(call, alternative):
    lazy = cut(table(10))
    with pytest.raises(privnb.InputError, match=alternative):
        call(lazy.map_partitions(lambda _: 1 / 0, meta=lazy._meta).priv)


def test_an_impossible_request_gives_the_one_that_would_work(cramped):
    with pytest.raises(privnb.Infeasible, match="k=50"):
        cut(table(50), 20).priv.kanon(51, QI)
    with pytest.raises(privnb.InputError, match="mondrian"):
        cut(table(2000, fine=True), 20).priv.kanon(2, QI, method="lattice")


@pytest.mark.parametrize("person", [False, "who"])
def test_blocks_show_no_rare_value_and_agree_on_which_are_rare(cramped, person):
    rng = np.random.default_rng(1)
    df = table(2000, fine=True)[["who", "born"]].assign(row=range(2000))
    df["job"] = [f"job {int(n)}" for n in 1 / (rng.random(2000) + 0.004)]
    df["income"] = rng.lognormal(10, 1, 2000).astype(int)
    qi = ["born", "job", "income"]

    release = cut(df, 9, 900).priv.kanon(5, qi, keep="row", person=person).compute()

    holders = df.groupby("job")[person or "row"].nunique()
    named = {job for label in release["job"] for job in re.findall(r"job \d+", label)}
    assert named <= set(holders.index[holders >= 5]) and release["job"].str.contains("rare").any()
    ends = [int(end) for label in release["income"] for end in re.findall(r"\d+", label)]
    assert all(end % 5 in (0, 4) and end < df["income"].max() for end in ends)
    found = privnb.table.linkage_attack(release, df, qi, person=False)
    assert found.unmatched == 0 and found.fewest_candidates >= 5


def test_ids_that_each_file_types_in_its_own_way_are_one_person():
    import dask
    import dask.dataframe as dd

    ids = [["00007", "x"], [7, 8], [7.0, None]]
    parts = [pd.DataFrame({"who": each, "age": [90, 30]}) for each in ids]
    parts.append(pd.DataFrame({"who": [*"abcd"], "age": [30, 50, 50, 50]}))
    with dask.config.set({"dataframe.convert-string": False}):
        lazy = dd.from_delayed([*map(dask.delayed, parts)], meta=parts[0][:0], verify_meta=False)

    assert lazy.priv.audit(person="who").k == 1
    assert "90" not in set(lazy.priv.kanon(3, person="who").compute()["age"].astype(str))

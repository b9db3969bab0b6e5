"""What a release loses, what its report says, and what is refused."""

import pickle
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.table._core._guarantee import Guarantee
from privnb.table._kanon._methods import _mdav
from privnb.table._verify import check_classes
from tests.support import check_report, expected, shared_file


@pytest.fixture(scope="module")
def adult():
    return pd.read_csv(shared_file("data/tables/adult.csv.gz"))


@pytest.fixture
def clinic():
    rng = np.random.default_rng(3)
    return pd.DataFrame(
        {
            "name": [f"Zebedee {i}" for i in range(300)],
            "age": [*rng.integers(20, 50, size=288), *range(71, 95, 2)],
            "town": rng.choice(["Xanadu", "Quirm", "Lancre"], size=300),
            "illness": rng.choice(["scrofula", "ague", "gout"], size=300, p=[0.7, 0.2, 0.1]),
        }
    )


def test_mondrian_on_adult_loses_little_and_says_truly_how_much(adult):
    qi = expected("tables")["adult_mondrian"]["qi"]
    release = adult.assign(row=range(len(adult))).priv.anonymize(10, qi, keep="row")

    raw = adult.iloc[release.data["row"]].reset_index(drop=True)
    by_class = raw.groupby([release.data[name] for name in qi])
    lost = {c: (by_class[c].transform("nunique") - 1) / (adult[c].nunique() - 1) for c in qi}
    ends = release.data["age"].str.findall(r"\d+")
    lost["age"] = (ends.str[-1].astype(int) - ends.str[0].astype(int)) / 73
    rare = adult["native-country"].map(adult["native-country"].value_counts()) < 10
    assert adult["native-country"][rare].nunique() == 1  # so (rare) covers one value
    assert by_class.size().min() >= 10
    assert release.loss_by_column.to_dict() == pytest.approx(pd.DataFrame(lost).mean().to_dict())
    assert release.loss == pytest.approx(release.loss_by_column.mean())
    assert release.loss <= 0.0445


def test_with_hierarchies_or_for_discernibility_mondrian_loses_less_than_arx(adult):
    qi = expected("tables")["adult_mondrian"]["qi"]
    files = {c: shared_file(f"data/tables/adult_hierarchy_{c}.csv") for c in qi if c != "age"}

    by_size = adult.priv.anonymize(10, qi, loss="discernibility")

    assert adult.priv.anonymize(10, qi, hierarchies=files).loss < 0.0776
    assert by_size.loss == (by_size.data.groupby(qi).size() ** 2).sum() < 438_422


def test_mondrian_cuts_for_as_long_as_it_can():
    frame = pd.DataFrame({"x": np.random.default_rng(0).lognormal(size=2000)})
    assert frame.priv.kanon(900, "x")["x"].nunique() == 2
    assert frame.priv.anonymize(7, "x").data["x"].value_counts().median() < 28


def test_labels_read_as_documented_and_an_unchanged_column_keeps_its_type():
    def labels(**columns):
        return {*pd.DataFrame(columns).priv.kanon(3, list(columns)).iloc[:, 0]}

    site = pd.DataFrame({"site": pd.array([1, 1, 2, 2], dtype="Int8")})
    assert site.priv.kanon(2, "site")["site"].dtype == "Int8"
    assert labels(job=["cook"] * 3 + [None]) == {"{cook, missing}"}
    assert labels(job=["*"] * 3 + ["(rare)"] * 3) == {'{"*"}', '{"(rare)"}'}
    assert labels(age=[50, 50, 50, None]) == {"[50, 50] or missing"}
    assert labels(age=[12, 17, 18, 31, 33, 38, 52, 57, 98]) == {"<= 19", "[30, 39]", ">= 50"}


def test_mdav_reaches_the_published_losses_and_keeps_the_means():
    for name, case in expected("tables")["mdav"]["sets"].items():
        raw = pd.read_csv(shared_file(f"data/tables/{name}.csv"))[case["columns"]]
        release = raw.assign(row=range(len(raw))).priv.anonymize(
            3, list(raw), keep="row", method="mdav"
        )
        means = release.data.set_index("row").sort_index()

        lost = 100 * (((means - raw) / raw.std(ddof=0)) ** 2).to_numpy().mean()
        assert release.variance_lost == pytest.approx(lost)
        assert lost <= case["loss"]["3"] + 0.01
        groups = raw.groupby([means[name] for name in raw])
        within = 100 * (((groups.transform("mean") - raw) / raw.std(ddof=0)) ** 2).to_numpy().mean()
        assert within < lost < 1.06 * within  # what hiding rare values costs
        assert means.mean().tolist() == pytest.approx(raw.mean().tolist())


def test_mdav_in_blocks_loses_little_more(monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3))).assign(same=0.1)
    whole = frame.priv.anonymize(4, method="mdav")
    monkeypatch.setattr(_mdav, "_MOST_AT_ONCE", 1000)
    monkeypatch.setattr(_mdav, "_LEAST_BLOCK", 400)

    blocked = frame.priv.anonymize(4, method="mdav")

    assert blocked.data.value_counts().between(4, 7).all() and set(blocked.data["same"]) == {0.1}
    assert whole.variance_lost != blocked.variance_lost < 1.2 * whole.variance_lost


def test_the_report_names_who_lost_rows_only_when_asked(clinic, tmp_path):
    release = clinic.priv.anonymize(10, sensitive="illness", method="lattice", suppress=0.05)

    check_report(release, tmp_path, ["Zebedee", "Xanadu", "Quirm", "Lancre", "scrofula", "[70,"])
    assert set(clinic.index[clinic["age"] > 70]) <= set(release.suppressed)
    old = release.lost_rows.query("column == 'age' and share == 1")
    assert old["lost"].sum() == 12 and "[70, 74]" in set(old["group"])
    assert release.distributions["age"].loc["[70, 74]"].tolist() == pytest.approx([2 / 300, 0])
    assert f"removed {len(release.suppressed)} rows" in release.methods
    assert release.dropped == ["name"] and list(release.levels) == ["age", "town"]
    assert pickle.loads(pickle.dumps(release)).loss == release.loss


def test_a_label_s_rows_are_spread_evenly_in_the_distribution_after():
    release = pd.DataFrame({"age": [1, 1, 1, 2], "job": [*"aaab"]}).priv.anonymize(4)
    for shares in release.distributions.values():
        assert shares.to_dict("list") == {"before": [0.75, 0.25], "after": [0.5, 0.5]}


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_a_saved_release_is_still_k_anonymous(clinic, tmp_path, extension):
    release = clinic.priv.anonymize(5, sensitive="illness")
    release.save(tmp_path / f"release.{extension}")
    back = privnb.read(tmp_path / f"release.{extension}")
    assert back.astype(str).to_numpy().tolist() == release.data.astype(str).to_numpy().tolist()


def test_kanon_says_in_one_warning_what_it_guessed(clinic):
    with pytest.warns(privnb.PrivnbWarning) as caught:
        release = pd.concat([clinic, clinic]).priv.kanon(5)
    assert len(caught) == 1 and caught[0].filename == __file__
    assert re.search("Took 'age'.*Counted people by 'name'", str(caught[0].message))
    assert list(release) == ["age", "town", "illness"]


def test_dates_held_as_text_are_pointed_out():
    births = pd.DataFrame({"born": ["5/1/1980", "2/3/1981", "9/7/1990", "30/11/1991"]})
    with pytest.warns(privnb.PrivnbWarning, match="Dates in 'born' are text"):
        births.priv.kanon(2, "born")


def test_a_table_priced_on_a_sample_of_its_keys_is_still_cut_finely():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": rng.random(40_000), "y": rng.random(40_000), "z": [*"abcd"] * 10_000}
    )
    release = frame.priv.anonymize(100, hierarchies={"z": [[z, "*"] for z in "abcd"]})
    assert release.loss_by_column["z"] < 0.01 and release.loss_by_column.max() < 0.15


def test_the_trade_off_gives_what_each_release_would(clinic, tmp_path):
    options = {"sensitive": "illness", "method": "lattice", "suppress": 0.05}
    report = clinic.priv.tradeoff([10, 2], **options)

    check_report(report, tmp_path, ["Zebedee", "Xanadu"])
    for point in report.curve.itertuples():
        release = clinic.priv.anonymize(point.k, **options)
        assert (point.loss, point.suppressed) == (release.loss, len(release.suppressed))
        assert point.marketer_risk == pytest.approx(release.after.marketer_risk)
    assert clinic[:12].priv.tradeoff().curve["k"].tolist() == [1, 2, 3, 5, 10]
    with pytest.raises(privnb.InputError, match="no option seed"):
        clinic.priv.tradeoff(seed=1)


@pytest.mark.parametrize("method", ["mondrian", "lattice", "mdav"])
@pytest.mark.parametrize(
    "demands",
    [
        {"k": 301},
        {"k": 4, "person": "town"},
        {"l": 4},
        {"l": 3, "diversity": "entropy"},
        {"l": 2, "diversity": "recursive", "c": 1},
    ],
)
def test_an_impossible_request_gives_one_that_works(clinic, method, demands):
    request = {"k": 2, "qi": "age", "sensitive": "illness", "method": method, **demands}
    with pytest.raises(privnb.Infeasible) as error:
        clinic.priv.anonymize(**request)
    name, value = re.search(r"Use (\w)=(\d+(?:\.\d+)?)", str(error.value)).groups()
    assert len(clinic.priv.anonymize(**{**request, name: float(value)}).data) == 300


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"k": 2.5}, "whole number"),
        ({"l": 2}, "sensitive="),
        ({"sensitive": "illness", "t": 1.5}, "at most 1"),
        ({"sensitive": "illness", "diversity": "entropy"}, "Give l"),
        ({"sensitive": "illness", "l": 2, "c": 2}, "go together"),
        ({"suppress": 5}, "5% is 0.05"),
        ({"method": "datafly"}, "Choose from"),
        ({"method": "mdav"}, "'town' and 'illness'. Use method='mondrian'"),
        ({"method": "mdav", "hierarchies": {"age": None}}, "no use for hierarchies"),
        ({"qi": "age", "hierarchies": {"town": None}}, "only quasi-identifiers"),
        ({"hierarchies": {"town": "absent.csv"}}, "Cannot read the hierarchy"),
        ({"qi": "age", "keep": "age"}, "both qi and keep"),
        ({"keep": ["age", "town", "illness"]}, "No column is left"),
    ],
)
def test_an_option_that_cannot_be_served_is_refused(clinic, options, fault):
    with pytest.raises(privnb.InputError, match=fault):
        clinic.priv.kanon(**{"k": 2, **options})


@pytest.mark.parametrize("verb", ["audit", "kanon", "tradeoff"])
@pytest.mark.parametrize(
    ("frame", "fault"),
    [
        (pd.DataFrame({"age": []}), "empty"),
        (pd.DataFrame([[1, 2]], columns=["age", "age"]), "more than one column"),
        (pd.DataFrame({"tags": [[f"secret {i}"] for i in range(30)]}), "'tags' holds lists"),
    ],
)
def test_an_unusable_table_is_refused_without_quoting_it(verb, frame, fault):
    with pytest.raises(privnb.InputError, match=fault) as error:
        getattr(frame.priv, verb)(*[1] * (verb == "kanon"))
    assert "secret" not in str(error.value)


@pytest.mark.parametrize("method", ["mondrian", "lattice"])
@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (["a\0b", "a\0c", "a\0d", "a\0e"], object),
        (["a\0b", "a\0c", "a\0d", "a\0e"], "string[python]"),
        (["\ud800", "\ud801", "\ud802", "\ud803"], object),
        ([10**400, 10**400 + 1, -(10**400), 7], object),
    ],
)
def test_values_that_pandas_or_a_float_would_confuse_stay_apart(values, dtype, method):
    frame = pd.DataFrame({"x": pd.Series(values, dtype=dtype)})
    release = frame.priv.anonymize(2, ["x"], method=method)
    assert release.before.uniques == 4 and repr(release)
    assert Counter(release.data["x"]) in ({"(rare)": 4}, {"*": 4})
    assert Counter(pd.concat([frame] * 2).priv.kanon(2, ["x"], person=False)["x"]) == Counter(
        values * 2
    )
    with pytest.raises(privnb.CheckFailed):
        check_classes(frame, ["x"], Guarantee(2), people=None, sensitive={})

    frame["age"] = 30
    assert len(frame.priv.anonymize(4, ["age"], sensitive="x", l=4, t=0, method=method).data) == 4
    assert len(frame.priv.anonymize(4, ["age"], person="x", method=method).data) == 4


def test_an_integer_beyond_any_float_is_refused_where_a_float_is_needed():
    frame = pd.DataFrame({"x": pd.Series([10**400, 1], dtype=object), "age": 30})
    with pytest.raises(privnb.InputError, match="finite number"):
        frame.priv.anonymize(2, ["x"], method="mdav")
    with pytest.raises(privnb.InputError, match="weights"):
        frame.priv.audit(["age"], weights="x")


@pytest.mark.parametrize("loss", ["gcp", "loss", "discernibility"])
def test_the_lattice_blurs_no_column_for_nothing(loss):
    frame = pd.DataFrame({"year": 2020, "city": [*"aabbcc"], "mayor": [*"xxyyzz"]})
    assert set(frame.priv.anonymize(2, method="lattice", loss=loss).levels.values()) == {0}

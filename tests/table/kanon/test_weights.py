"""A sampling weight is released as a number that says no more than its class does."""

import re

import numpy as np
import pandas as pd
import pytest

import privnb
from privnb.table._kanon import _search
from tests.support import check_report
from tests.table.kanon.test_typed import beside, staff

pytestmark = pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
QI = ["age", "pay"]


def survey(name="w", rows=400):
    """The well paid were sampled less often, so that weights matter."""
    frame = staff(rows)
    frame[name] = np.exp(frame["pay"] / 9_000) * np.random.default_rng(1).uniform(1, 9, rows)
    return frame


@pytest.mark.parametrize("output", ["labels", "typed"])
@pytest.mark.parametrize("method", ["mondrian", "lattice", "mdav", "cells"])
def test_a_weight_is_its_class_s_mean_and_the_audits_use_it(method, output, tmp_path):
    frame, options = survey(), {"weights": "w", "method": method, "output": output}
    if method == "cells":
        frame["pay"] = frame["pay"].round(-4)
    release, rows = beside(frame, 5, QI, suppress=0.05, **options)

    means = (
        frame["w"][rows.index].groupby([rows["age"], rows["pay"]], dropna=False).transform("mean")
    )
    assert rows["w"].tolist() == pytest.approx(means.tolist())
    assert release.weights == "w" and "'w' was averaged" in release.methods
    for audit, table in ((release.before, frame), (release.after, rows)):
        expected = table.priv.audit(QI, weights="w", person=False).population_risk
        assert audit.weights == "w" and audit.population_risk == pytest.approx(expected)
    assert privnb.table.audit(release).weighted_people == release.after.weighted_people
    assert privnb.table.anonymize(release, 10, ["age"]).weights == "w"
    if method == "mondrian":
        check_report(release, tmp_path)


@pytest.mark.parametrize("options", [{}, {"method": "mdav", "output": "labels"}])
def test_weighted_means_are_kept(options):
    frame = survey()
    rows = beside(frame, 10, QI, weights="w", **options)[1]
    for name in QI:
        before, after = (np.average(each[name], weights=each["w"]) for each in (frame, rows))
        assert after == pytest.approx(before, rel=5e-4)


def test_weighted_shares_are_kept():
    frame = staff(3000).assign(job=np.arange(3000) % 40)
    frame = frame.assign(job=frame["job"].astype(str), w=np.where(frame["job"] < 4, 20.0, 1.0))
    rows = beside(frame, 5, ["age", "pay", "hours", "job"], weights="w")[1]
    assert (rows["job"] != frame["job"]).mean() > 0.3
    before, after = (each.groupby("job")["w"].sum() / each["w"].sum() for each in (frame, rows))
    assert (before - after).abs().max() < 0.01


@pytest.mark.parametrize("dtype", ["int32", "Int64", "int64[pyarrow]", "float32"])
def test_typed_weights_keep_their_type_and_total(dtype):
    frame = survey()
    frame["w"] = frame["w"].round().astype(dtype)
    weights = beside(frame, 5, QI, weights="w")[1]["w"]
    assert weights.dtype == frame["w"].dtype
    assert weights.sum() == pytest.approx(frame["w"].sum())


@pytest.mark.parametrize("bad", [np.nan, -3.0, "heavy"])
def test_an_unusable_weight_is_refused_as_an_audit_refuses_it(bad):
    frame = survey()
    frame["w"] = [bad, *frame["w"][1:]]
    errors = []
    for call in (lambda **o: frame.priv.kanon(5, **o), frame.priv.audit):
        with pytest.raises(privnb.InputError, match="'w'") as error:
            call(weights="w")
        errors.append(str(error.value))
    assert errors[0] == errors[1]


@pytest.mark.parametrize("role", ["qi", "sensitive", "keep", "person"])
def test_a_weight_has_no_other_role(role):
    with pytest.raises(privnb.InputError, match=f"Take it out of {role}="):
        survey().priv.kanon(5, weights="w", **{role: "w"})


@pytest.mark.parametrize(
    "name", ["sampling_weight", "fnlwgt", "WTMEC2YR", "PERWT", "hh_wt", "perweight", "WTFA_A"]
)
@pytest.mark.parametrize("qi", [None, QI])
def test_a_plain_sampling_weight_is_found(name, qi):
    frame = survey(name)
    release = frame.priv.anonymize(5, qi)
    assert release.weights == name and "`weights=False`" in " ".join(release.notices)
    assert release.data[name].sum() == pytest.approx(frame[name].sum())
    assert release.data[name].value_counts().min() >= 5
    assert frame.priv.anonymize(5, qi, weights=False).weights is None
    assert frame.priv.anonymize(5, qi, keep=name).weights is None


def test_a_bare_weight_is_a_survey_s_only_if_its_values_say_so():
    def found(name, values, **others):
        frame = staff(300)[QI].assign(**{name: values}, **others)
        return frame.priv.anonymize(5, person=False).weights

    kilos, homes = np.random.default_rng(0).normal(75, 12, 300), np.arange(300) // 3
    assert found("weight", kilos / kilos.mean()) == "weight"
    assert found("weight", 30 * kilos[homes], household_id=homes) == "weight"
    assert found("weight", kilos, household_id=homes) is None
    for name in ("weight", "birth_weight", "final_weight", "wt", "weight_kg"):
        assert found(name, 40 * kilos) is None


def test_weights_that_cannot_be_taken_do_not_pass_as_they_are():
    two = survey("WTINT2YR").assign(WTMEC2YR=lambda rows: rows["WTINT2YR"] * (rows["age"] > 25))
    release = two.priv.anonymize(5, QI)
    assert release.weights == "WTINT2YR" and "WTMEC2YR" in release.dropped
    release = two.drop(columns="WTINT2YR").priv.anonymize(5, QI)
    assert release.weights is None and "WTMEC2YR" in release.dropped
    assert "`weights='WTMEC2YR'`" in " ".join(release.notices)


@pytest.mark.parametrize("qi", [None, QI])
def test_the_person_s_weight_is_taken_and_the_others_are_left_out(qi):
    frame = survey("repwt1")[[*QI, "repwt1"]].assign(hh_weight=lambda rows: rows["repwt1"] + 1)
    for constant, taken in ((100, "sampling_weight"), (1, "hh_weight")):
        release = frame.assign(sampling_weight=constant).priv.anonymize(5, qi)
        assert release.weights == taken and list(release.data) == [*QI, taken]
        assert "others may know" not in release.methods and "Identifiers" not in release.methods


def test_distributions_are_weighted():
    frame = staff().assign(w=lambda rows: np.where(rows["job"] == "vet", 30.0, 2.0))
    release, rows = beside(frame, 5, QI, sensitive="job", weights="w")
    for column, table in (("before", frame), ("after", rows)):
        shares = table.groupby("job")["w"].sum() / table["w"].sum()
        assert release.distributions["job"][column].to_dict() == pytest.approx(shares.to_dict())


def test_an_estimate_that_averaging_moves_is_named_with_a_way_to_keep_it():
    frame = staff().assign(w=lambda rows: np.where(rows["union"], 20.5, 90.5))
    release = beside(frame, 5, QI, weights="w")[0]
    assert "weighted estimates of 'union' by up to" in release.methods
    assert "add 'w' to `qi=`" in " ".join(release.notices)
    rows = beside(frame, 5, [*QI, "w"], weights=False)[1]
    before, after = (np.average(each["union"], weights=each["w"]) for each in (frame, rows))
    assert after == pytest.approx(before, abs=0.003)


@pytest.mark.parametrize(("factor", "fault"), [(None, "differ within"), (2.0, "total")])
def test_the_check_withholds_faulty_weights(monkeypatch, factor, fault):
    honest = _search.class_weights

    def faulty(keys, *rest):
        return pd.Series(keys.weights) if factor is None else factor * honest(keys, *rest)

    monkeypatch.setattr(_search, "class_weights", faulty)
    with pytest.raises(privnb.CheckFailed, match=fault):
        survey().priv.kanon(5, QI, weights="w")


def test_the_line_that_an_audit_suggests_keeps_the_weights_as_numbers():
    df = survey("perweight")
    line = re.search(r"df\.priv\.anonymize\(.*?\]\)", " ".join(df.priv.audit()._summary().advice))[
        0
    ]
    assert eval(line).data["perweight"].sum() == pytest.approx(df["perweight"].sum(), rel=1e-3)

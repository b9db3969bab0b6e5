import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.metrics import roc_auc_score

import privnb
from privnb.table._compare._prediction import auc_of
from tests.support import check_report
from tests.table.compare.tables import shuffled, survey

RAW = survey(1_000).drop(columns=["w", "wage"])


def noise(classes):
    rng = np.random.default_rng(0)
    return (
        pd.DataFrame(rng.normal(size=(800, 5))).add_prefix("x").assign(y=np.arange(800) % classes)
    )


def jittered(table):
    moves = np.random.default_rng(1).normal(0, 0.1, (len(table), 5))
    return (table.drop(columns="y") + moves).assign(y=table["y"])


@pytest.mark.parametrize("classes", [2, 4])
def test_the_auc_is_scikit_learns_with_ties_and_weights(classes):
    rng = np.random.default_rng(0)
    truth, weights = rng.integers(classes, size=300), rng.random(300)
    counts = rng.integers(1, 4, (300, classes)) + np.eye(classes)[truth]
    chances = counts / counts.sum(axis=1, keepdims=True)

    each = [roc_auc_score(truth == c, chances[:, c], sample_weight=weights) for c in range(classes)]
    assert auc_of(chances, truth, weights)[0] == pytest.approx(np.mean(each))


@pytest.mark.parametrize(
    ("release", "classes"),
    [
        (lambda table: table, 2),
        (jittered, 2),
        (jittered, 3),
        (lambda table: table.sample(frac=1, replace=True, random_state=0), 3),
        (lambda table: table.assign(x0=table["x0"].mask(table["x1"] > 0)), 2),
    ],
)
def test_remembering_the_tested_rows_earns_a_release_nothing(release, classes):
    raw = noise(classes)

    found = raw.priv.compare(shuffled(release(raw)), target="y")

    assert found.auc == pytest.approx({"raw": 0.5, "released": 0.5}, abs=0.06)
    assert found.changed is False


def test_a_persons_other_rows_are_held_out_too():
    visits = noise(2)[:200].rename_axis("patient_id").reset_index().loc[np.arange(800) % 200]

    found = visits.priv.compare(shuffled(visits.drop(columns="patient_id")), target="y")

    assert max(found.auc.values()) < 0.62


def test_a_lost_link_lowers_the_auc_and_the_headline_says_so(tmp_path):
    found = RAW.priv.compare(RAW.assign(age=shuffled(RAW)["age"]), target="union")

    assert found.auc["raw"] > 0.68 > 0.6 > found.auc["released"]
    assert "the AUC falls" in repr(found)
    check_report(found, tmp_path)


def test_it_says_whether_the_tested_rows_are_known_to_be_unseen():
    def notes(released, **options):
        return " ".join(RAW[:300].priv.compare(released, target="union", **options).notices)

    assert "held out of both" in notes(shuffled(RAW[:300]))
    assert "could not be tested" in notes(RAW[300:600])
    assert "tested on the holdout" in notes(RAW[300:600], holdout=RAW[600:])


def test_a_rare_outcome_in_a_large_table_reaches_the_best_possible_auc():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120_000, 2)), columns=["a", "b"])
    table["ill"] = rng.random(len(table)) < expit(1.5 * table["a"] - 6)
    raw, holdout = table[:60_000], table[60_000:]

    found = raw.priv.compare(raw.assign(ill=False), target="ill", holdout=holdout)

    assert found.auc["raw"] == pytest.approx(roc_auc_score(holdout["ill"], holdout["a"]), abs=0.015)
    assert (found.auc["released"], found.changed) == (pytest.approx(0.5), True)
    assert min(found.accuracy.values()) > 0.99


@pytest.mark.parametrize(
    ("raw", "options", "message"),
    [
        (RAW, {"target": "hours"}, "formula='hours ~ .'"),
        (RAW, {"target": "unoin"}, "Did you mean 'union'"),
        (RAW[:15], {"target": "union"}, "two values"),
        (RAW[["union"]], {"target": "union"}, "nothing to learn"),
        (RAW, {"holdout": RAW}, "Name its target"),
        (RAW, {"target": "union", "holdout": RAW[["union"]]}, "the holdout lacks"),
        (RAW, {"target": "union", "holdout": RAW.assign(union=0)}, "only one value"),
    ],
)
def test_a_bad_target_gets_the_cause_and_the_fix(raw, options, message):
    with pytest.raises(privnb.InputError, match=message):
        raw.priv.compare(raw, **options)


def test_a_predictor_that_the_release_dropped_is_costed(tmp_path):
    released = RAW.drop(columns="age")

    found = RAW.priv.compare(released, target="union")

    assert found.auc["raw"] > 0.68 > 0.6 > found.auc["released"]
    assert "in a release without 'age'" in repr(found)
    assert "lacks 'age'" in repr(RAW.priv.compare(released)).splitlines()[0]
    assert privnb.dp.audit_synthetic(RAW, released, target="union").auc["real"] > 0.68
    check_report(found, tmp_path)


def test_a_changed_target_is_scored_as_a_holdout_would_score_it():
    flipped = RAW["union"] ^ (np.random.default_rng(0).random(len(RAW)) < 0.15)
    released = shuffled(RAW.assign(union=flipped))

    found, exact = (
        RAW.priv.compare(released, target="union", holdout=each).auc
        for each in (None, survey(4_000, seed=5))
    )

    assert found["raw"] - found["released"] == pytest.approx(
        exact["raw"] - exact["released"], abs=0.025
    )


def test_copies_of_a_crowds_row_do_not_vouch_for_the_release():
    raw = noise(2)
    raw["y"] = (raw["x0"] + np.random.default_rng(2).logistic(size=800) > 0).astype(int)
    crowd = KMeans(160, n_init=1, random_state=0).fit_predict(raw.drop(columns="y"))
    released = raw.groupby(crowd).transform("mean")
    released["y"] = raw["y"].groupby(crowd).transform("first")

    assert raw.priv.compare(released, target="y").changed is not False
